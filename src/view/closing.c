/*
 * closing.c
 *		Closes the groups and sessions that the watermark has passed.
 *
 * A result is final from the moment that the watermark passes it, because later rows are
 * stragglers.  Closing is the work that follows: the change streams are told, once, and the values
 * that count(DISTINCT) has kept are replaced by their number, and the inputs of a percentile by its
 * result, in as many steps as that needs.
 *
 * Open rows are found by the column "closes".  A session's stays as it is while the session grows,
 * so that its updates touch no index, and is put off when it comes due too early.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "catalog/query_cache.h"
#include "view/aggregate.h"
#include "view/changes.h"
#include "view/closing.h"
#include "view/expiry.h"
#include "view/group_inputs.h"
#include "view/on_time.h"
#include "view/outcomes.h"
#include "view/results_search.h"
#include "view/row_identity.h"
#include "view/value_set.h"

typedef struct Closing
{
	SweepPlace place;
	ItemPointerData group; /* whose values are being counted */
	SweepPlace values;
	SetPlaces sets;
} Closing;

static void
release_closing(void *entry)
{
	sweep_forget(&((Closing *) entry)->place);
	sweep_forget(&((Closing *) entry)->values);
	set_places_forget(&((Closing *) entry)->sets);
}

static const QueryCache closings = {sizeof(Closing), release_closing};

static void
add_to_count(TupleTableSlot *row, int position, int64 more)
{
	int64 before = row->tts_isnull[position] ? 0 : DatumGetInt64(row->tts_values[position]);

	row_put(row, position, (NullableDatum){.value = Int64GetDatum(before + more)});
}

/* Adds a stored value to the counts in sums, unless it belongs to another kind of aggregate. */
static bool
count_value(const Results *results, const TupleTableSlot *value, TupleTableSlot *sums)
{
	const ViewLayout *layout = results->layout;
	int mark = 0;

	for (int i = 0; i < layout->ncolumns; i++)
	{
		const ViewColumn *column = &layout->columns[i];

		if (column->role == COLUMN_MARK)
			mark = i;
		if (column->role != COLUMN_COUNTED || value->tts_isnull[results->columns[mark]])
			continue;

		/* A row of fields counts even if they are null. */
		bool is_row = aggregate_argument_fields(
						  linitial_node(TargetEntry, column->aggregate->args)->expr) != NIL;

		add_to_count(sums, results->columns[i],
					 is_row || !value->tts_isnull[results->columns[mark + 1]]);
		return true;
	}
	return false;
}

static bool
frees_values(const ViewLayout *layout)
{
	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].role == COLUMN_COUNTED)
			return true;
	return layout->nsets > 0 || group_inputs_can_be_freed(layout);
}

/*
 * Returns whether it has finished, and then the counts are in closed.  If not, they go in a row of
 * their own: a new version of the group's row could land behind the place that closing has reached.
 */
static bool
free_values(Results *results, Closing *closing, TupleTableSlot *group, TupleTableSlot *closed,
			Allowance *allowance)
{
	TupleTableSlot *sums = results_row_of_group(results, group, PART_DISTINCT);
	bool resumes =
		ItemPointerIsValid(&closing->group) && ItemPointerEquals(&closing->group, &group->tts_tid);
	bool concluded = outcomes_store(results, group, resumes);
	bool freed = false;

	if (!resumes)
	{
		sweep_forget(&closing->values);
		set_places_forget(&closing->sets);
	}
	closing->group = group->tts_tid;

	Sweep *sweep = results_sweep_values(results, group, &closing->values, allowance);

	while (sweep_next(sweep))
	{
		TupleTableSlot *value = sweep_row(sweep);

		if (value == NULL || !results_same_keys(results, group, value))
			continue;
		if (concluded && group_inputs_are_in(results, value))
			results_delete(results, value);
		else if (count_value(results, value, sums))
		{
			results_delete(results, value);
			freed = true;
		}
	}

	bool finished = sweep_end(sweep) && value_sets_clear(results, group, &closing->sets, allowance);

	row_put(sums, results->touched, (NullableDatum){.isnull = true});
	if (!finished && freed)
		results_insert(results, sums);
	for (int i = 0; finished && i < results->layout->ncolumns; i++)
		if (results->layout->columns[i].role == COLUMN_COUNTED)
			row_put(closed, results->columns[i], row_get(sums, results->columns[i]));
	if (finished)
		ItemPointerSetInvalid(&closing->group);
	ExecDropSingleTupleTableSlot(sums);
	return finished;
}

/* Returns false if the allowance ran out first. */
static bool
visit(Results *results, Closing *closing, TupleTableSlot *row, TupleTableSlot *next,
	  TimestampTz frontier, Allowance *allowance)
{
	TimestampTz closes = closing_time(results, row);

	row_put_all(next, row);
	row_put(next, results->closes,
			(NullableDatum){TimestampTzGetDatum(closes), closes <= frontier});
	if (closes <= frontier)
	{
		if (frees_values(results->layout) && !free_values(results, closing, row, next, allowance))
			return false;
		changes_note_close(results, row);
		row_put(next, results->touched,
				(NullableDatum){.value = TimestampTzGetDatum(clock_wall(clock_now()))});
	}
	results_replace(results, row, next);
	return true;
}

static bool
has_outlived_retain(const Results *results, TupleTableSlot *row, TimestampTz frontier)
{
	return row->tts_isnull[results->closes] && expiry_has_passed(results, row) &&
		   results_expiry(results, row) <= frontier;
}

static Sweep *
sweep_open_rows(Results *results, Closing *closing, Allowance *allowance)
{
	return sweep_begin(results->table, results->closes_index, 0, NULL, NULL, &closing->place,
					   allowance);
}

/* The first "closes" that has not been passed. */
static TimestampTz
next_due(Results *results)
{
	Allowance one = {.entries = 1, .until = DT_NOEND};
	Sweep *sweep = sweep_open_rows(
		results, query_cache_enter_part(&closings, results->def->id, results->def->part), &one);
	TimestampTz due = sweep_next(sweep) ? DatumGetTimestampTz(sweep_key(sweep).value) : DT_NOEND;

	sweep_end(sweep);
	return due;
}

/* The sweep works on a copy of each page, so it does not see the sessions that it puts off. */
TimestampTz
closing_step(Results *results, TimestampTz frontier, Allowance *allowance, ItemPointer outlived)
{
	Closing *closing = query_cache_enter_part(&closings, results->def->id, results->def->part);
	Sweep *sweep = sweep_open_rows(results, closing, allowance);
	TupleTableSlot *next = results_make_row(results, &TTSOpsVirtual);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos closing", ALLOCSET_DEFAULT_SIZES);
	bool going = true;

	ItemPointerSetInvalid(outlived);
	while (going && sweep_next(sweep) && DatumGetTimestampTz(sweep_key(sweep).value) <= frontier)
	{
		TupleTableSlot *row = sweep_row(sweep);
		MemoryContext previous = MemoryContextSwitchTo(scratch);

		going = row == NULL || visit(results, closing, row, next, frontier, allowance);
		if (row && going && has_outlived_retain(results, next, frontier))
		{
			*outlived = next->tts_tid;
			going = false;
		}
		ExecClearTuple(next);
		MemoryContextSwitchTo(previous);
		MemoryContextReset(scratch);
	}
	sweep_end(sweep);
	MemoryContextDelete(scratch);
	return next_due(results);
}
