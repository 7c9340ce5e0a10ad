/*
 * stragglers.c
 *		Sets aside the rows that come after their result is final.
 */
#include "postgres.h"

#include "access/table.h"
#include "executor/executor.h"
#include "utils/memutils.h"

#include "base/identity.h"
#include "base/settings.h"
#include "catalog/time_catalog.h"
#include "shmem/query_counters.h"
#include "stream/columns.h"
#include "stream/frontier.h"
#include "stream/letter_json.h"
#include "stream/stragglers.h"

struct Judge
{
	const QueryDef *def;
	Batch *batch;
	TimeColumn column;    /* none if the query goes by arrival */
	TimestampTz acted_on; /* see QueryTime */
	TimestampTz others;   /* frontier_of_others() */
	Bitmapset *positions; /* of the stragglers */
	int64 joined;         /* those that have no position */
	TimestampTz joined_arrival;
	int64 joined_delay_us;
};

int64 stragglers_counted;

static Judge *current;

Judge *
judge_create(const QueryDef *def, Batch *batch)
{
	Judge *judge = palloc(sizeof(Judge));

	*judge = (Judge){.def = def,
					 .batch = batch,
					 .acted_on = query_time_get(def->id).watermark,
					 .others = frontier_of_others(def, batch->stream)};
	if (def->by_event_time)
	{
		Relation stream = table_open(batch->stream, AccessShareLock);

		judge->column = time_column(stream, &stream_catalog_get(batch->stream)->time);
		table_close(stream, NoLock);
	}
	return judge;
}

void
judge_delay_results(Judge *judge, int64 delay_us)
{
	judge->joined_delay_us = delay_us;
}

Judge *
judge_use(Judge *judge)
{
	Judge *previous = current;

	current = judge;
	return previous;
}

static TimestampTz
own_watermark_at(List *steps, TimestampTz arrival)
{
	int low = 0;
	int high = list_length(steps) - 1;

	while (low < high)
	{
		int middle = (low + high + 1) / 2;

		if (((WatermarkStep *) list_nth(steps, middle))->arrival <= arrival)
			low = middle;
		else
			high = middle - 1;
	}
	return ((WatermarkStep *) list_nth(steps, low))->watermark;
}

static TimestampTz
watermark_for(const Judge *judge, TimestampTz arrival)
{
	const Batch *batch = judge->batch;

	if (batch->replayed)
		return judge->acted_on;
	if (batch->released)
		return DT_NOBEGIN;

	TimestampTz own = judge->def->by_event_time && batch->watermarks != NIL
						  ? own_watermark_at(batch->watermarks, arrival)
						  : arrival;

	return Max(judge->acted_on, Min(own, judge->others));
}

bool
judge_is_on_time(TimestampTz final_at, TimestampTz arrival, int32 position)
{
	Judge *judge = current;

	if (judge == NULL || position < 0 || position > judge->batch->last_position)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("dsqos.is_on_time() is not for use in SQL"));
	if (!TIMESTAMP_NOT_FINITE(final_at) &&
		final_at + (position == 0 ? judge->joined_delay_us : 0) > watermark_for(judge, arrival))
		return true;

	MemoryContext previous = MemoryContextSwitchTo(GetMemoryChunkContext(judge));

	if (position > 0)
		judge->positions = bms_add_member(judge->positions, position);
	else
	{
		judge->joined++;
		judge->joined_arrival = arrival;
	}
	MemoryContextSwitchTo(previous);
	return false;
}

Batch *
judge_sift(void)
{
	Judge *judge = current;
	Batch *whole = judge->batch;
	TupleTableSlot *row = batch_rewind(whole);
	Batch *rest = whole;

	while (batch_next(whole, row))
	{
		TimestampTz time = time_of_row(judge->column, row);

		/* A row at the watermark is not behind it. */
		judge_is_on_time(time == DT_NOBEGIN ? time : time + 1, batch_row_arrival(row),
						 batch_row_position(row));
	}
	if (!bms_is_empty(judge->positions))
	{
		rest = batch_create_part(whole);
		rest->last_position = whole->last_position;
		ExecDropSingleTupleTableSlot(row);
		for (row = batch_rewind(whole); batch_next(whole, row);)
			if (!bms_is_member(batch_row_position(row), judge->positions))
				batch_add_row(rest, row, batch_row_position(row));
	}
	ExecDropSingleTupleTableSlot(row);
	return rest;
}

/* A straggler that max_stragglers would remove in this same batch is numbered, but not stored. */
static void
keep(const Judge *judge, QueryTime *time, TupleTableSlot *row)
{
	Straggler straggler = {.query_id = judge->def->id,
						   .number = time->next_straggler++,
						   .stream = judge->batch->stream,
						   .at = DT_NOBEGIN};

	if (straggler.number < time->first_straggler)
		return;
	straggler.watermark =
		watermark_for(judge, row ? batch_row_arrival(row) : judge->joined_arrival);
	if (row)
	{
		slot_getallattrs(row);
		straggler.at = time_of_row(judge->column, row);
		straggler.payload = dead_letter_payload(row);
	}
	stragglers_insert(&straggler);
}

void
judge_finish(Judge *judge)
{
	int64 count = bms_num_members(judge->positions) + judge->joined;

	if (count == 0)
		return;

	Identity caller = identity_enter(judge->def->owner, dead_letter_settings());
	QueryTime time = query_time_get(judge->def->id);
	int64 first = Max(time.first_straggler, time.next_straggler + count - settings.max_stragglers);
	TupleTableSlot *row = batch_rewind(judge->batch);

	stragglers_delete(judge->def->id, time.first_straggler, first);
	time.first_straggler = first;
	while (batch_next(judge->batch, row))
		if (bms_is_member(batch_row_position(row), judge->positions))
			keep(judge, &time, row);
	for (int64 i = 0; i < judge->joined; i++)
		keep(judge, &time, NULL);
	ExecDropSingleTupleTableSlot(row);
	query_time_put(&time);
	identity_leave(caller);

	/* The worker adds up its own once its batch has committed. */
	if (judge->batch->replayed)
		query_counters_add(judge->def->id, &(QueryCounters){.stragglers = count});
	else
		stragglers_counted += count;
}
