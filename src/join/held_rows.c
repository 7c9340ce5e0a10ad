/*
 * held_rows.c
 *		Rows that wait for a query's watermark to pass them.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "common/int.h"
#include "executor/executor.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "catalog/store.h"
#include "catalog/sweep.h"
#include "catalog/time_catalog.h"
#include "join/held_rows.h"
#include "shmem/commit_note.h"

/* The dead index entries that one call passes, at most. */
#define MOST_DEAD_ENTRIES 4096

typedef struct Held
{
	Relation table;
	Relation index;
	Relation stream;
	int *places; /* see held_find_places() */
} Held;

static Held
open_held(const QueryDef *def, Oid stream)
{
	Held held = {.table = table_open(held_table(def, stream), RowExclusiveLock),
				 .stream = table_open(stream, AccessShareLock)};

	held.index = store_open_index(def, held_index_suffix(def, stream));
	held.places = held_find_places(held.table, held.stream);
	return held;
}

static void
close_held(Held *held)
{
	index_close(held->index, NoLock);
	table_close(held->table, NoLock);
	table_close(held->stream, NoLock);
}

/* Only rows of one time are ordered by it, so the clock will do in place of a stored counter. */
static int64
reserve_positions(int64 count)
{
	static int64 next;
	int64 first = Max(next, clock_wall(clock_now()));

	next = first + count;
	return first;
}

static TimeColumn
time_column_of(const QueryDef *def, const Held *held)
{
	if (!def->by_event_time)
		return (TimeColumn){0};
	return time_column(held->stream, &stream_catalog_get(RelationGetRelid(held->stream))->time);
}

static TimestampTz
due_time(TimestampTz time, int64 delay_us)
{
	TimestampTz due;

	if (time == DT_NOBEGIN)
		return time;
	return pg_add_s64_overflow(time, delay_us, &due) ? DT_NOEND : due;
}

static void
copy_columns(const Held *held, TupleTableSlot *row, Datum *values, bool *nulls)
{
	memset(nulls, true, RelationGetNumberOfAttributes(held->table));
	memset(nulls, false, HELD_OWN_COLUMNS);
	values[HELD_WEIGHT] = row->tts_values[BATCH_WEIGHT_ATTNO(row->tts_tupleDescriptor) - 1];
	values[HELD_ARRIVAL] = TimestampTzGetDatum(batch_row_arrival(row));
	for (int i = 0; i < RelationGetNumberOfAttributes(held->stream); i++)
		if (held->places[i] >= 0)
		{
			values[held->places[i]] = row->tts_values[i];
			nulls[held->places[i]] = row->tts_isnull[i];
		}
}

/* No row is due before the watermark that was last acted on, which a sweep may have reached. */
static void
add_rows(const QueryDef *def, Batch *batch, int64 delay_us, const RowKey *key)
{
	if (batch->nrows == 0)
		return;

	Held held = open_held(def, batch->stream);
	TupleDesc desc = RelationGetDescr(held.table);
	IndexInfo *index_info = BuildIndexInfo(held.index);
	TimeColumn column = time_column_of(def, &held);
	TimestampTz acted_on = query_time_get(def->id).watermark;
	int64 position = reserve_positions(batch->nrows);
	Datum *values = palloc0(sizeof(Datum) * desc->natts);
	bool *nulls = palloc(desc->natts);
	TupleTableSlot *row = batch_rewind(batch);

	while (batch_next(batch, row))
	{
		slot_getallattrs(row);
		copy_columns(&held, row, values, nulls);

		TimestampTz time = time_of_row(column, row);

		values[HELD_DUE] = TimestampTzGetDatum(Max(acted_on, due_time(time, delay_us)));
		values[HELD_POSITION] = Int64GetDatum(position++);
		nulls[HELD_TIE] = key == NULL;
		if (key)
			values[HELD_TIE] = UInt64GetDatum(
				row_key_hash(key, &((MinimalTupleTableSlot *) row)->minhdr, batch->desc, 0));

		HeapTuple tuple = heap_form_tuple(desc, values, nulls);

		simple_heap_insert(held.table, tuple);
		index_insert(held.index, values, nulls, &tuple->t_self, held.table, UNIQUE_CHECK_NO, false,
					 index_info);
		heap_freetuple(tuple);
	}
	ExecDropSingleTupleTableSlot(row);
	close_held(&held);
	store_rows_written += batch->nrows;

	/* The worker learns of its own batches' rows only. */
	if (batch->replayed)
		commit_note_add(batch->stream, NOTE_CHANGED | NOTE_START);
}

void
held_add(const QueryDef *def, Batch *batch, int64 delay_us)
{
	add_rows(def, batch, delay_us, NULL);
}

void
held_add_tied(const QueryDef *def, Batch *batch, const RowKey *key)
{
	add_rows(def, batch, 0, key);
}

/* Returns whether the row's due time had to change.  The index is left as it was. */
static bool
reschedule_row(const Held *held, TimeColumn column, HeapTuple row, int64 delay_us)
{
	TupleDesc desc = RelationGetDescr(held->table);
	int attno = (column.attno ? held->places[column.attno - 1] : HELD_ARRIVAL) + 1;
	bool null;
	Datum value = heap_getattr(row, attno, desc, &null);
	TimestampTz time =
		column.attno ? time_of_value(column, value, null) : DatumGetTimestampTz(value);
	int due_attno = HELD_DUE + 1;

	if (time == DT_NOBEGIN ||
		due_time(time, delay_us) == DatumGetTimestampTz(heap_getattr(row, due_attno, desc, &null)))
		return false;

	Datum due = TimestampTzGetDatum(due_time(time, delay_us));
	HeapTuple moved = heap_modify_tuple_by_cols(row, desc, 1, &due_attno, &due, &(bool){false});

	simple_heap_delete(held->table, &row->t_self);
	simple_heap_insert(held->table, moved);
	heap_freetuple(moved);
	return true;
}

/* A sweep keeps its place by the index, so it starts a new one from the beginning. */
void
held_reschedule(const QueryDef *def, Oid stream, int64 delay_us)
{
	Held held = open_held(def, stream);
	Oid index = RelationGetRelid(held.index);
	TimeColumn column = time_column_of(def, &held);
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	TableScanDesc scan = table_beginscan(held.table, snapshot, 0, NULL);
	bool changed = false;
	HeapTuple row;

	while ((row = heap_getnext(scan, ForwardScanDirection)) != NULL)
		changed |= reschedule_row(&held, column, row, delay_us);
	table_endscan(scan);
	UnregisterSnapshot(snapshot);
	close_held(&held);
	if (!changed)
		return;
	CommandCounterIncrement();
	store_drop_relations(list_make1_oid(index));
	held_create_index(def, stream);
}

/* Finds the next live row that is due.  If there is none, *due is when to look again. */
static TupleTableSlot *
next_due_row(Sweep *sweep, TimestampTz frontier, int *dead_entries, TimestampTz *due)
{
	while (sweep_next(sweep))
	{
		*due = DatumGetTimestampTz(sweep_key(sweep).value);
		if (*due >= frontier)
			return NULL;

		TupleTableSlot *row = sweep_row(sweep);

		if (row != NULL || (dead_entries && ++*dead_entries > MOST_DEAD_ENTRIES))
			return row;
	}
	*due = DT_NOEND;
	return NULL;
}

static Sweep *
begin_sweep(const Held *held, Allowance *unbounded)
{
	*unbounded = ALLOWANCE_UNLIMITED;
	return sweep_begin(held->table, held->index, 0, NULL, NULL, sweep_place_of(held->index),
					   unbounded);
}

TimestampTz
held_first_due(const QueryDef *def, Oid stream, TimestampTz frontier, Allowance *allowance)
{
	if (!OidIsValid(held_table(def, stream)))
		return DT_NOEND;

	Held held = open_held(def, stream);
	Allowance passed;
	Sweep *sweep = begin_sweep(&held, &passed);
	int dead_entries = 0;
	TimestampTz due;

	next_due_row(sweep, frontier, &dead_entries, &due);
	sweep_end(sweep);
	close_held(&held);
	allowance_spend(allowance, passed.spent);
	return due;
}

static void
move_to_batch(const Held *held, TupleTableSlot *row, Batch *batch, Datum *values, bool *nulls)
{
	for (int i = 0; i < RelationGetNumberOfAttributes(held->stream); i++)
	{
		nulls[i] = held->places[i] < 0 || row->tts_isnull[held->places[i]];
		values[i] = nulls[i] ? 0 : row->tts_values[held->places[i]];
	}
	batch_add_values(batch, values, nulls, DatumGetFloat8(row->tts_values[HELD_WEIGHT]),
					 DatumGetTimestampTz(row->tts_values[HELD_ARRIVAL]));
	simple_heap_delete(held->table, &row->tts_tid);
}

Batch *
held_take(const QueryDef *def, Oid stream, TimestampTz frontier, int64 most_rows,
		  Allowance *allowance)
{
	Held held = open_held(def, stream);
	Batch *batch = batch_create(stream, batch_describe(held.stream));
	Datum *values = palloc(sizeof(Datum) * batch->desc->natts);
	bool *nulls = palloc(batch->desc->natts);
	Allowance passed;
	Sweep *sweep = begin_sweep(&held, &passed);
	NullableDatum last_tie = {.isnull = true};
	TimestampTz last_due = DT_NOBEGIN;
	int dead_entries = 0;
	TimestampTz due;
	TupleTableSlot *row;

	batch->released = true;
	while ((row = next_due_row(sweep, frontier, last_tie.isnull ? &dead_entries : NULL, &due)))
	{
		slot_getallattrs(row);
		if (!last_tie.isnull && due == last_due && row->tts_values[HELD_TIE] == last_tie.value)
			batch->tied = bms_add_member(batch->tied, batch->last_position + 1);
		else if (batch->nrows >= most_rows || batch->bytes >= BATCH_MAX_BYTES)
			break;
		last_due = due;
		last_tie = (NullableDatum){row->tts_values[HELD_TIE], row->tts_isnull[HELD_TIE]};
		move_to_batch(&held, row, batch, values, nulls);
	}
	sweep_end(sweep);
	close_held(&held);
	CommandCounterIncrement();
	allowance_spend(allowance, passed.spent);
	return batch;
}
