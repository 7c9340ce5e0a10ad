/*
 * timeline.c
 *		The order in which the rows of joined streams arrived, which decides a window of rows.
 *
 * Two rows meet if the later one arrived before window_rows more rows had followed the earlier
 * one.  Several rows meet if each two of them do.
 *
 * A batch stays at the head of its queue until it has committed, and is recorded after its
 * last run.  So at any time a row is in the table or in the queue, and not in both.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "join/timeline.h"
#include "join/window_scan.h"
#include "shmem/commit_note.h"
#include "shmem/slot.h"

#define FIRST_READ_ROWS 64

/* Rows that arrived together, by the last one's position.  It is a row of the table too. */
typedef struct Entry
{
	int64 position;
	TimestampTz at;
} Entry;

typedef struct Timeline
{
	const Window *stored;
	Entry last_taken;
	bool runs_batch;

	/* The start of the queue, read as far as it has been needed */
	MemoryContext context;
	Entry *waiting;
	int64 nwaiting;
	int64 capacity;
	Entry last_read;
	bool read_all;

	/* The table's latest answers, for each edge: a batch's rows mostly ask the same. */
	Entry found_by_time[2];
	Entry found_by_position[2];
	int64 sought_position[2];
} Timeline;

struct Timelines
{
	int64 window_rows;
	int64 batch_rows;
	int count;
	Timeline sources[FLEXIBLE_ARRAY_MEMBER];
};

static Timelines *in_use;

static void
open_timeline(Timeline *timeline, const Window *stored)
{
	WindowScan scan = window_scan_from(stored, 0);
	Entry last = {0, DT_NOBEGIN};

	if (window_scan_next(&scan, BackwardScanDirection))
		last = (Entry){window_scan_position(&scan), window_scan_arrival(&scan)};
	window_scan_end(&scan);
	*timeline = (Timeline){
		.stored = stored, .last_taken = last, .last_read = last, .context = CurrentMemoryContext};
}

/* Times never fall along a timeline, even if the clock does. */
static void
append(Timeline *timeline, int64 rows, TimestampTz at)
{
	if (timeline->nwaiting == timeline->capacity)
	{
		timeline->capacity = Max(8, 2 * timeline->capacity);

		Size bytes = sizeof(Entry) * timeline->capacity;

		timeline->waiting = timeline->waiting ? repalloc_huge(timeline->waiting, bytes)
											  : MemoryContextAlloc(timeline->context, bytes);
	}
	if (timeline->nwaiting == 0 || at > timeline->last_read.at)
		timeline->nwaiting++;
	timeline->last_read.position += rows;
	timeline->last_read.at = Max(at, timeline->last_read.at);
	timeline->waiting[timeline->nwaiting - 1] = timeline->last_read;
}

static int64
rows_read(const Timeline *timeline)
{
	return timeline->last_read.position - timeline->last_taken.position;
}

/* Starts from the head, since a cursor is good only while the slot is locked. */
static void
read_queue(Timeline *timeline, int64 rows)
{
	const OwnTake *take = commit_note_last_take(timeline->stored->stream);
	StreamSlot *slot = take ? NULL : slot_find(timeline->stored->stream, false);

	timeline->nwaiting = 0;
	timeline->last_read = timeline->last_taken;
	if (take && take->waiting > 0)
		append(timeline, Min(take->waiting, rows), clock_wall(take->arrival));
	for (RunCursor at = slot ? slot->queue.head : (RunCursor){0};
		 slot && at.position < slot->queue.tail.position && rows_read(timeline) < rows;
		 run_advance(&at))
		if (run_at(at)->rows > 0)
			append(timeline, Min(run_at(at)->rows, rows - rows_read(timeline)),
				   clock_wall(run_at(at)->at));
	if (slot)
		slot_release(slot);
	timeline->read_all = rows_read(timeline) < rows;
}

static void
read_further(Timeline *timeline)
{
	read_queue(timeline, Max(FIRST_READ_ROWS, 4 * rows_read(timeline)));
}

/* How many of the entries read come before both the position and the time. */
static int64
entries_before(const Timeline *timeline, int64 position, TimestampTz at)
{
	int64 low = 0;

	for (int64 high = timeline->nwaiting; low < high;)
	{
		int64 middle = low + (high - low) / 2;

		if (timeline->waiting[middle].position < position && timeline->waiting[middle].at < at)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Moves what has been read or appended to the table. */
static void
record(Timeline *timeline)
{
	Relation table = table_open(timeline->stored->table, RowExclusiveLock);
	TupleTableSlot *slot = table_slot_create(table, NULL);
	EState *estate = CreateExecutorState();
	ResultRelInfo *target = makeNode(ResultRelInfo);

	InitResultRelInfo(target, table, 0, NULL, 0);
	ExecOpenIndices(target, false);
	for (int64 i = 0; i < timeline->nwaiting; i++)
	{
		ExecStoreAllNullTuple(slot);
		slot->tts_values[WINDOW_POSITION_ATTNO - 1] = Int64GetDatum(timeline->waiting[i].position);
		slot->tts_values[WINDOW_ARRIVAL_ATTNO - 1] = TimestampTzGetDatum(timeline->waiting[i].at);
		slot->tts_isnull[WINDOW_POSITION_ATTNO - 1] = false;
		slot->tts_isnull[WINDOW_ARRIVAL_ATTNO - 1] = false;
		ExecSimpleRelationInsert(target, estate, slot);
	}
	ExecCloseIndices(target);
	FreeExecutorState(estate);
	ExecDropSingleTupleTableSlot(slot);
	table_close(table, NoLock);
	CommandCounterIncrement();
	timeline->last_taken = timeline->last_read;
	timeline->nwaiting = 0;
}

int64
timeline_record_taken(const Window *stored, int64 rows)
{
	Timeline timeline;

	open_timeline(&timeline, stored);
	read_queue(&timeline, rows);

	int64 entries = timeline.nwaiting;

	record(&timeline);
	return entries;
}

/* Replayed rows get positions before those of the waiting rows, so their times must be too. */
static void
record_replayed(Timeline *timeline, Batch *batch)
{
	TimestampTz latest = slot_complete_through(batch->stream);
	TupleTableSlot *row = batch_rewind(batch);

	while (batch_next(batch, row))
		append(timeline, 1, Min(latest, batch_row_arrival(row)));
	ExecDropSingleTupleTableSlot(row);
	record(timeline);
}

void
timeline_recover(const Window *stored, List *windows)
{
	Timeline timeline;

	open_timeline(&timeline, stored);
	for (;;)
	{
		Entry next = {PG_INT64_MAX, DT_NOEND};
		ListCell *cell;

		foreach (cell, windows)
		{
			WindowScan scan = window_scan_from(lfirst(cell), timeline.last_read.position + 1);

			if (window_scan_next(&scan, ForwardScanDirection) &&
				window_scan_position(&scan) < next.position)
				next = (Entry){window_scan_position(&scan), window_scan_arrival(&scan)};
			window_scan_end(&scan);
		}
		if (next.position == PG_INT64_MAX)
			break;
		append(&timeline, next.position - timeline.last_read.position, next.at);
	}
	record(&timeline);
}

int64
timeline_taken_before(const Window *stored, TimestampTz end)
{
	WindowScan scan = window_scan_before(stored, end);
	int64 position =
		window_scan_next(&scan, BackwardScanDirection) ? window_scan_position(&scan) : 0;

	window_scan_end(&scan);
	return position;
}

Timelines *
timelines_open(const QueryDef *def, Batch *batch, int64 *last_position)
{
	List *tables = window_timelines(def);
	Timelines *timelines =
		palloc(offsetof(Timelines, sources) + sizeof(Timeline) * list_length(tables));
	ListCell *cell;

	timelines->window_rows = def->window_rows;
	timelines->batch_rows = batch->replayed ? 0 : batch->last_position;
	timelines->count = list_length(tables);
	foreach (cell, tables)
	{
		Timeline *timeline = &timelines->sources[foreach_current_index(cell)];

		open_timeline(timeline, lfirst(cell));
		if (timeline->stored->stream != batch->stream)
			continue;
		timeline->runs_batch = true;
		*last_position = timeline->last_taken.position;
		if (batch->replayed && batch->nrows > 0)
			record_replayed(timeline, batch);
	}
	return timelines;
}

Timelines *
timelines_use(Timelines *timelines)
{
	Timelines *previous = in_use;

	in_use = timelines;
	return previous;
}

static TimestampTz
taken_arrival(Timeline *timeline, int64 position, bool edge)
{
	Entry *found = &timeline->found_by_position[edge];

	if (position < timeline->sought_position[edge] || position > found->position)
	{
		WindowScan scan = window_scan_from(timeline->stored, position);

		*found = window_scan_next(&scan, ForwardScanDirection)
					 ? (Entry){window_scan_position(&scan), window_scan_arrival(&scan)}
					 : timeline->last_taken;
		window_scan_end(&scan);
		timeline->sought_position[edge] = position;
	}
	return found->at;
}

/* DT_NOEND if the row has yet to arrive.  It may also be that if it arrived after horizon. */
static TimestampTz
arrival_of(Timeline *timeline, int64 position, TimestampTz horizon, bool edge)
{
	if (position <= timeline->last_taken.position)
		return taken_arrival(timeline, position, edge);
	while (position > timeline->last_read.position)
	{
		if (timeline->read_all || timeline->last_read.at > horizon)
			return DT_NOEND;
		read_further(timeline);
	}
	return timeline->waiting[entries_before(timeline, position, DT_NOEND)].at;
}

/* Counting stops a whole window past the last row that can be in one. */
static int64
last_position_before(Timeline *timeline, TimestampTz end, bool edge)
{
	Entry *found = &timeline->found_by_time[edge];

	if (end <= timeline->last_taken.at)
	{
		if (found->at != end)
			*found = (Entry){timeline_taken_before(timeline->stored, end), end};
		return found->position;
	}
	while (timeline->last_read.at < end && !timeline->read_all &&
		   rows_read(timeline) < in_use->batch_rows + in_use->window_rows)
		read_further(timeline);

	int64 entries = entries_before(timeline, PG_INT64_MAX, end);

	return entries > 0 ? timeline->waiting[entries - 1].position : timeline->last_taken.position;
}

int64
timelines_edge(int own, int64 position, int other, bool last)
{
	if (in_use == NULL || own < 0 || own >= in_use->count || other < 0 || other >= in_use->count ||
		position < 1 || position > PG_INT64_MAX - in_use->window_rows)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("dsqos.window_edge() is internal to joins of streams"),
				errhint("Give the query a window_rows, and it is called as needed."));

	Timeline *partner = &in_use->sources[other];
	TimestampTz horizon = last && !partner->runs_batch ? partner->last_taken.at : DT_NOEND;
	TimestampTz at = arrival_of(&in_use->sources[own],
								last ? position + in_use->window_rows : position, horizon, last);

	if (at == DT_NOEND)
		return PG_INT64_MAX;

	/* Within one microsecond, the earlier source comes first. */
	int64 before = last_position_before(partner, at + (other < own), last);

	return last ? before : before - in_use->window_rows + 1;
}
