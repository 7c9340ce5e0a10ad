/*
 * gaps.c
 *		Remembers where a join's windows may lack rows, so that no absence is false.
 *
 * The table is read whole, so it is kept small.  It has a row for each dead letter or erased row in
 * reach and for each crash.  Shedding's spans are rounded outwards, and one is added only if it has
 * a lower chance than those that cover it.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "catalog/time_catalog.h"
#include "join/gap_rows.h"
#include "join/gap_table.h"
#include "join/gaps.h"
#include "join/window.h"
#include "rewrite/inspect.h"
#include "shmem/events.h"
#include "stream/columns.h"

#define SPANS_PER_WINDOW 16

bool
gaps_are_kept(const QueryDef *def)
{
	return def->holds_rows && window_serves_pattern(def);
}

static TimestampTz
latest_seen(const QueryDef *def, Oid stream)
{
	StreamTime stored;

	if (gap_time_rule(def, stream) == NULL)
		return clock_wall(clock_now());
	return stream_time_get(stream, &stored) ? stored.latest : DT_NOBEGIN;
}

void
gaps_note_forgotten(const QueryDef *def, int read_index)
{
	TimestampTz last = DT_NOBEGIN;
	ListCell *cell;

	foreach (cell, def->sources)
		last = Max(last, latest_seen(def, lfirst_oid(cell)));
	gap_table_add(
		def, (Gap){.read_index = read_index, .cause = GAP_LOST, .first = DT_NOBEGIN, .last = last});
}

/* Nothing says what times the lost rows had, except that a live stream's are not in the future. */
static void
note_crash(const QueryDef *def, List *windows)
{
	ListCell *cell;

	foreach (cell, windows)
	{
		const Window *window = lfirst(cell);
		const TimeRule *rule = gap_time_rule(def, window->stream);

		if (get_rel_persistence(window->stream) == RELPERSISTENCE_PERMANENT)
			continue;
		gap_table_add(def,
					  (Gap){.read_index = window->number,
							.cause = rule ? GAP_JUST_LOST : GAP_LOST,
							.first = get_rel_persistence(window->table) == RELPERSISTENCE_PERMANENT
										 ? query_time_get(def->id).watermark
										 : DT_NOBEGIN,
							.last = rule && rule->by_data ? DT_NOEND : clock_wall(clock_now())});
		event_record("absences_withheld", window->stream,
					 "query \"%s\" reports no absence that rows lost in a crash could explain",
					 def->name);
	}
	crash_state_set(def, CRASH_UNBOUNDED);
}

/* Rows are out of order by at most the grace, so those that follow show where the lost ones end. */
static void
bound_loss(const QueryDef *def, Gap *gap, Batch *batch)
{
	const TimeRule *rule = gap_time_rule(def, batch->stream);
	RowReader reader = gap_row_reader(def, batch->stream, NIL, 0);
	TupleTableSlot *row = batch_rewind(batch);
	TimestampTz earliest = DT_NOEND;

	while (batch_next(batch, row))
		earliest = Min(earliest, time_of_row(reader.time, row));
	ExecDropSingleTupleTableSlot(row);

	TimestampTz seen = latest_seen(def, batch->stream);

	gap_table_remove(def, gap);
	gap->cause = GAP_LOST;
	gap->last = Min(gap->last, Max(seen, earliest + (rule ? rule->grace_us : 0)));
	gap_table_add(def, *gap);
}

/* Returns whether there is still a GAP_JUST_LOST, of another stream. */
static bool
bound_losses(const QueryDef *def, List *windows, Batch *batch)
{
	bool unbounded = false;
	ListCell *cell;

	foreach (cell, gap_table_load(def))
	{
		Gap *gap = lfirst(cell);

		if (gap->cause != GAP_JUST_LOST)
			continue;
		if (((Window *) list_nth(windows, gap->read_index))->stream == batch->stream)
			bound_loss(def, gap, batch);
		else
			unbounded = true;
	}
	return unbounded;
}

void
gaps_check_crash(const QueryDef *def, Batch *batch)
{
	/* During a restore this raises an error, until the tables have their rows. */
	List *windows = window_list(def);

	if (crash_state_get(def) == CRASH_UNNOTED)
		note_crash(def, windows);
	if (batch == NULL || batch->nrows == 0 || batch->replayed)
		return;
	if (crash_state_get(def) == CRASH_UNBOUNDED && !bound_losses(def, windows, batch))
		crash_state_set(def, CRASH_NONE);
}

static bool
covers(const Gap *outer, const Gap *inner)
{
	return outer->cause == GAP_SHED && inner->cause == GAP_SHED &&
		   outer->read_index == inner->read_index && outer->key_columns == inner->key_columns &&
		   outer->first <= inner->first && outer->last >= inner->last &&
		   outer->chance <= inner->chance;
}

static void
add_shed_gap(const QueryDef *def, Gap gap)
{
	List *gaps = gap_table_load(def);
	ListCell *cell;

	foreach (cell, gaps)
		if (covers(lfirst(cell), &gap))
			return;
	foreach (cell, gaps)
		if (covers(&gap, lfirst(cell)))
			gap_table_remove(def, lfirst(cell));
	gap_table_add(def, gap);
}

static TimestampTz
round_down(TimestampTz time, int64 step_us)
{
	return time - (time % step_us + step_us) % step_us;
}

void
gaps_note_shed(const QueryDef *def, const Batch *batch)
{
	if (batch->nlosses == 0)
		return;

	uint32 key_columns = gap_columns_hash(stream_catalog_get(batch->stream)->shed.shed_key);
	int64 step_us = Max(def->window_us / SPANS_PER_WINDOW, 1);
	bool by_event_time = gap_time_rule(def, batch->stream) != NULL;
	ListCell *cell;

	foreach (cell, window_list(def))
	{
		const Window *window = lfirst(cell);

		for (int i = 0; window->stream == batch->stream && i < batch->nlosses; i++)
		{
			const LossSpan *loss = &batch->losses[i];
			const TimestampTz *span = by_event_time ? loss->times : loss->arrivals;

			if (span[0] != DT_NOBEGIN)
				add_shed_gap(def, (Gap){.read_index = window->number,
										.cause = GAP_SHED,
										.first = round_down(span[0], step_us),
										.last = round_down(span[1], step_us) + step_us - 1,
										.chance = loss->chance,
										.key_columns = key_columns});
		}
	}
}

/* The gaps that the batch's rows leave if they fail: those at these positions, or all for NULL. */
static List *
gaps_of_rows(const QueryDef *def, const JoinSides *sides, Batch *batch, const Bitmapset *positions)
{
	List *gaps = NIL;
	ListCell *cell;

	foreach (cell, window_list(def))
	{
		const Window *window = lfirst(cell);

		if (window->stream != batch->stream || (sides && !sides->of[1 - window->number].held))
			continue;

		List *names = gap_paired_names(sides, window->number);
		RowReader reader = gap_row_reader(def, batch->stream, names, 0);
		TupleTableSlot *row = batch_rewind(batch);

		while (batch_next(batch, row))
		{
			TimestampTz time = time_of_row(reader.time, row);

			if (time == DT_NOBEGIN ||
				(positions && !bms_is_member(batch_row_position(row), positions)))
				continue;

			Gap gap = {.read_index = window->number,
					   .cause = GAP_FAILED,
					   .first = time,
					   .last = time,
					   .chance = 0,
					   .key_columns = gap_columns_hash(names),
					   .key_hash = gap_row_key(&reader, row)};

			gaps = lappend(gaps, memcpy(palloc(sizeof(gap)), &gap, sizeof(gap)));
		}
		ExecDropSingleTupleTableSlot(row);
	}
	return gaps;
}

void
gaps_note_failed(const QueryDef *def, const JoinSides *sides, Batch *batch, const Bitmapset *failed)
{
	ListCell *cell;

	Assert(!bms_is_empty(failed));
	foreach (cell, gaps_of_rows(def, sides, batch, failed))
		gap_table_add(def, *(Gap *) lfirst(cell));
}

/* A waiting row does not show its arrival, which is only known to be after the watermark. */
void
gaps_note_erased_from_stream(const QueryDef *def, const JoinSides *sides, Oid stream,
							 TupleTableSlot *row)
{
	for (int side = 0; side < 2; side++)
	{
		if (sides->of[side].stream != stream || !sides->of[1 - side].held)
			continue;

		List *names = gap_paired_names(sides, side);
		RowReader reader = gap_row_reader(def, stream, names, 0);
		bool timed = reader.time.attno != 0;
		TimestampTz last = timed ? time_of_row(reader.time, row) : clock_wall(clock_now());

		if (last != DT_NOBEGIN)
			gap_table_add(def, (Gap){.read_index = side,
									 .cause = GAP_FAILED,
									 .first = timed ? last : query_time_get(def->id).watermark,
									 .last = last,
									 .chance = 0,
									 .key_columns = gap_columns_hash(names),
									 .key_hash = gap_row_key(&reader, row)});
	}
}

/* The name of the window's column that has this one of the stream's unchanged, or NULL. */
static char *
name_in_window(const Read *read, Relation window, AttrNumber attno)
{
	ListCell *cell;

	foreach (cell, read->columns)
	{
		const Node *value = without_relabel(lfirst(cell));

		if (IsA(value, Var) && ((const Var *) value)->varattno == attno)
			return get_attname(RelationGetRelid(window),
							   window_column(read, foreach_current_index(cell))->varattno, false);
	}
	return NULL;
}

void
gaps_note_erased_from_window(const QueryDef *def, const JoinSides *sides, const Read *read,
							 Relation window, TupleTableSlot *row)
{
	int side = read->index;
	List *names = NIL;
	bool null;
	TimestampTz time =
		DatumGetTimestampTz(slot_getattr(row, window_time_column(read)->varattno, &null));

	if (null || !sides->of[1 - side].held)
		return;
	for (int i = 0; i < sides->npaired; i++)
	{
		names = lappend(names, name_in_window(read, window, sides->of[side].paired[i]));
		if (llast(names) == NULL)
		{
			gap_table_add(
				def, (Gap){.read_index = side, .cause = GAP_LOST, .first = time, .last = time});
			return;
		}
	}

	RowReader reader = {.key = row_key(window, names, "a join")};

	gap_table_add(def, (Gap){.read_index = side,
							 .cause = GAP_FAILED,
							 .first = time,
							 .last = time,
							 .chance = 0,
							 .key_columns = gap_columns_hash(gap_paired_names(sides, side)),
							 .key_hash = gap_row_key(&reader, row)});
}

void
gaps_note_retried(const QueryDef *def, const JoinSides *sides, Batch *batch)
{
	List *gaps = gap_table_load(def);
	ListCell *row_cell;
	ListCell *cell;

	foreach (row_cell, gaps ? gaps_of_rows(def, sides, batch, NULL) : NIL)
	{
		const Gap *filled = lfirst(row_cell);

		CHECK_FOR_INTERRUPTS();
		foreach (cell, gaps)
		{
			Gap *gap = lfirst(cell);

			if (gap->cause != GAP_FAILED || gap->first != filled->first ||
				gap->read_index != filled->read_index ||
				(gap->key_columns == filled->key_columns && gap->key_hash != filled->key_hash))
				continue;
			gap_table_remove(def, gap);
			gaps = list_delete_cell(gaps, cell);
			break;
		}
	}
}

void
gaps_trim(const QueryDef *def, TimestampTz before)
{
	ListCell *cell;

	foreach (cell, gap_table_load(def))
		if (((Gap *) lfirst(cell))->last < before && ((Gap *) lfirst(cell))->cause != GAP_JUST_LOST)
			gap_table_remove(def, lfirst(cell));
}
