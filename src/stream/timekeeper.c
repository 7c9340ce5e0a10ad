/*
 * timekeeper.c
 *		Moves a stream's watermark along with the rows that a batch takes, before any is shed.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/memutils.h"

#include "base/clock.h"
#include "catalog/time_catalog.h"
#include "stream/timekeeper.h"

/* Clocks differ by less than this, unless one is wrong. */
#define FAR_AHEAD_US (5 * USECS_PER_MINUTE)

Timekeeper *
timekeeper_begin(Relation stream, const StreamDef *def, const Watermark *watermark)
{
	Timekeeper *keeper = palloc(sizeof(Timekeeper));

	Assert(watermark->loaded);
	*keeper = (Timekeeper){&def->time,
						   time_column(stream, &def->time),
						   OidIsValid(def->changes_of),
						   *watermark,
						   *watermark,
						   0};
	return keeper;
}

static void
note_step(Batch *batch, WatermarkStep step)
{
	if (batch->watermarks != NIL &&
		((WatermarkStep *) llast(batch->watermarks))->watermark == step.watermark)
		return;

	MemoryContext previous = MemoryContextSwitchTo(GetMemoryChunkContext(batch));

	batch->watermarks =
		lappend(batch->watermarks, memcpy(palloc(sizeof(step)), &step, sizeof(step)));
	MemoryContextSwitchTo(previous);
}

void
timekeeper_meet(Timekeeper *keeper, Batch *batch, HeapTupleData *tuples, int count, TupleDesc desc,
				TimestampTz arrival)
{
	Watermark *watermark = &keeper->watermark;
	TimestampTz wall = clock_wall(arrival);
	TimestampTz far_ahead = wall + Max(FAR_AHEAD_US, keeper->rule->grace_us);
	TimestampTz latest = DT_NOBEGIN;

	if (count == 0)
		return;
	watermark_pass(watermark, keeper->rule->grace_us, arrival);
	watermark->last_arrival = arrival;
	watermark->started = true;
	note_step(batch, (WatermarkStep){wall, watermark->at});

	for (int i = 0; i < count && keeper->column.attno; i++)
	{
		bool null;
		Datum value = heap_getattr(&tuples[i], keeper->column.attno, desc, &null);
		TimestampTz time = time_of_value(keeper->column, value, null);

		latest = Max(latest, time);
		keeper->future_rows += time > far_ahead;
	}
	if (!keeper->follows_view)
		watermark->latest =
			Max(watermark->latest, keeper->rule->by_data ? latest : Min(latest, wall));
}

void
timekeeper_end(Timekeeper *keeper, Oid stream, TimestampTz next_arrival)
{
	Watermark *watermark = &keeper->watermark;

	watermark_pass(watermark, keeper->rule->grace_us, next_arrival);
	if (watermark->at != keeper->before.at || watermark->latest != keeper->before.latest ||
		watermark->started != keeper->before.started)
		stream_time_put(&(StreamTime){stream, watermark->at, watermark->latest});
}
