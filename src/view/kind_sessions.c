/*
 * kind_sessions.c
 *		A view of groups that are split into sessions.
 *
 * Time is cut into spans of one gap.  Rows of one span are less than a gap apart, so the statement
 * groups by span too, and yields pieces of sessions.  Each piece is merged with the stored
 * sessions that it comes within a gap of.
 *
 * A session's last key is one of its spans.  Sessions share no span, so that key orders them,
 * and it stays the same as a session grows at either end.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"

#include "rewrite/expression.h"
#include "rewrite/reads.h"
#include "view/aggregate.h"
#include "view/changes.h"
#include "view/distinct_values.h"
#include "view/kind_groups.h"
#include "view/kind_sessions.h"
#include "view/on_time.h"
#include "view/refuse.h"
#include "view/results_search.h"
#include "view/row_identity.h"
#include "view/tid_cache.h"
#include "view/tombstone.h"

/* A session's own columns follow layout->session_key. */
typedef enum SessionColumn
{
	SESSION_SPAN,
	SESSION_FIRST,
	SESSION_LAST
} SessionColumn;

static void
split(Splitter *splitter, Query *read)
{
	ViewLayout *layout = &splitter->shape->layout;
	Expr *time = row_time_call(layout->by_event_time);
	List *binning =
		list_make3(interval_constant(splitter->def->session_gap_us), time, timestamptz_constant(0));

	/* Adding them first keeps them together, even if the SELECT has the same. */
	layout->session_key =
		splitter_add_hidden(splitter, function_call(F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ,
													TIMESTAMPTZOID, binning));
	splitter_add_hidden(
		splitter, (Expr *) aggregate_call(F_MIN_TIMESTAMPTZ, TIMESTAMPTZOID, list_make1(time)));
	splitter_add_hidden(
		splitter, (Expr *) aggregate_call(F_MAX_TIMESTAMPTZ, TIMESTAMPTZOID, list_make1(time)));
	groups_split(splitter, read);
}

static int
position_of(const Merge *merge, SessionColumn column)
{
	return merge->results->columns[merge->layout->session_key + column];
}

static TimestampTz
time_of(const Merge *merge, TupleTableSlot *session, SessionColumn column)
{
	slot_getallattrs(session);
	return DatumGetTimestampTz(session->tts_values[position_of(merge, column)]);
}

static bool
touches_found(const Merge *merge)
{
	TupleTableSlot *found = merge->results->found;
	int64 gap_us = merge->results->def->session_gap_us;

	return time_of(merge, merge->row, SESSION_FIRST) - gap_us <
			   time_of(merge, found, SESSION_LAST) &&
		   time_of(merge, found, SESSION_FIRST) - gap_us < time_of(merge, merge->row, SESSION_LAST);
}

/* Under an old snapshot the index leads through every dead version, and most rows extend the last
 * session. */
static bool
find_remembered(Merge *merge, uint64 hash)
{
	Results *results = merge->results;
	ItemPointerData hint;

	return tid_cache_get(hash, &hint) && results_fetch(results, &hint) &&
		   results_same_but_session(results, merge->row, results->found) &&
		   DatumGetInt16(results->found->tts_values[results->part]) == PART_RESULT &&
		   time_of(merge, results->found, SESSION_FIRST) <=
			   time_of(merge, merge->row, SESSION_FIRST) &&
		   touches_found(merge);
}

/* Finds the first stored session that merge->row touches. */
static bool
find_first_touched(Merge *merge)
{
	Results *results = merge->results;
	Datum *span = &merge->row->tts_values[position_of(merge, SESSION_SPAN)];
	TimestampTz own_span = DatumGetTimestampTz(*span);
	bool found;

	/* The last session under an earlier span comes before any under this one. */
	*span = TimestampTzGetDatum(own_span - 1);
	found =
		(results_find_session(results, merge->row, BackwardScanDirection) &&
		 touches_found(merge)) ||
		(results_find_session(results, merge->row, ForwardScanDirection) && touches_found(merge));
	*span = TimestampTzGetDatum(own_span);
	return found;
}

/* States are combined in the order of time, as far as that is known. */
static void
absorb_found(Merge *merge)
{
	TupleTableSlot *found = merge->results->found;

	merge_combine(merge, found,
				  time_of(merge, found, SESSION_FIRST) <= time_of(merge, merge->row, SESSION_LAST));
}

/* merge->row may point into results->found, which the next search replaces. */
static void
keep_values(Merge *merge)
{
	TupleTableSlot *row = merge->row;

	for (int i = 0; i < row->tts_nvalid; i++)
		if (!row->tts_isnull[i])
			row->tts_values[i] =
				datumCopy(row->tts_values[i], TupleDescAttr(row->tts_tupleDescriptor, i)->attbyval,
						  TupleDescAttr(row->tts_tupleDescriptor, i)->attlen);
}

static void
absorb_later_sessions(Merge *merge)
{
	Results *results = merge->results;
	TupleTableSlot *later = merge->kind_state;

	while (results_find_session(results, merge->row, ForwardScanDirection) && touches_found(merge))
	{
		NullableDatum span = row_get(merge->row, position_of(merge, SESSION_SPAN));
		NullableDatum closes = row_get(merge->row, results->closes);

		absorb_found(merge);
		row_put(merge->row, position_of(merge, SESSION_SPAN), span);
		row_put(merge->row, results->closes, closes);
		keep_values(merge);
		ExecCopySlot(later, results->found);
		results_delete(results, results->found);
		changes_note_delete(results, results->found);
		if (merge->layout->has_marks)
			distinct_values_move(results, later, time_of(merge, merge->row, SESSION_SPAN));
	}
}

static void
merge_piece(Merge *merge, const TupleTableSlot *input)
{
	Results *results = merge->results;

	merge_make_row(merge, input);

	uint64 hash = results_hash(results, merge->row);

	if (find_remembered(merge, hash) || find_first_touched(merge))
	{
		ItemPointerData place = results->found->tts_tid;
		bool extends =
			time_of(merge, merge->row, SESSION_LAST) > time_of(merge, results->found, SESSION_LAST);

		absorb_found(merge);
		if (closing_is_due(results, results->found))
			merge_open_row(merge);
		if (extends)
		{
			keep_values(merge);
			absorb_later_sessions(merge);
			if (!results_fetch(results, &place))
				elog(ERROR, "a session of view \"%s\" has vanished", results->def->name);
		}
		results_replace(results, results->found, merge->row);
		changes_note_update(results, results->found, merge->row);
	}
	else
	{
		results_insert(results, merge->row);
		changes_note_insert(results, merge->row);
	}
	merge->written++;
	tid_cache_put(hash, &merge->row->tts_tid);

	TimestampTz span = time_of(merge, merge->row, SESSION_SPAN);

	if (merge->layout->has_marks)
		distinct_values_write(merge, input, &span);
}

static void
begin_merge(Merge *merge)
{
	merge->kind_state = results_make_row(merge->results, &TTSOpsVirtual);
}

static bool
regroups(const ViewLayout *layout)
{
	return layout->has_marks;
}

#define SESSION_METHODS                                                                            \
	.holds = "sessions", .keyed = true, .aggregated = true, .split = split,                        \
	.merge_row = merge_piece, .reduce = groups_reduce,                                             \
	.adjust_plan = groups_stop_at_partial_states, .merge_begin = begin_merge, .regroups = regroups

static const ViewKind view_of_sessions = {SESSION_METHODS};

const ViewKind view_of_distinct_sessions = {SESSION_METHODS,
											.remove_dependents = tombstone_remove_values};

const ViewKind *
sessions_in_place_of(const QueryDef *def, const ViewKind *kind)
{
	if (!kind->aggregated)
		view_refuse("A session is a group of rows.",
					"Group by what a session belongs to, and select aggregates such as min(at).",
					"have session_gap without GROUP BY or an aggregate");
	if (def->close_column)
		view_refuse("A session closes by its own last time.", "Give only one of them.",
					"have both session_gap and close_column");
	return &view_of_sessions;
}
