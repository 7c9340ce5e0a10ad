/*
 * window_rows.c
 *		Numbers the rows that enter a join's windows, and removes those that have left.
 *
 * Only the holder of the batch lock writes a window, so the latest snapshot shows all of it,
 * and a row can be deleted without waiting for anyone.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "commands/vacuum.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/hsearch.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "compat.h"
#include "query/join.h"
#include "query/window.h"
#include "query/window_rows.h"
#include "state/slot.h"

#define TRIM_MAX_ROWS 20000
#define TRIM_PERIOD_US (100 * INT64CONST(1000))
#define TRIM_BLOCKED_PERIOD_US USECS_PER_SEC

/* A vacuum cannot be interrupted for an urgent batch, so larger tables are left to autovacuum. */
#define VACUUM_MAX_BYTES (INT64CONST(64) * 1024 * 1024)
#define VACUUM_MIN_DEAD_BYTES (INT64CONST(128) * 1024)

/* What this process remembers of a window.  Losing it costs only time. */
typedef struct WindowHints
{
	int64 first_live_position; /* spares the trim a walk over dead index entries */
	int64 dead_bytes;
} WindowHints;

typedef struct QueryHints
{
	int32 id;
	WindowHints windows[MAX_JOIN_READS];
} QueryHints;

typedef struct WindowScan
{
	Relation table;
	Relation index;
	Snapshot snapshot;
	IndexScanDesc scan;
	TupleTableSlot *slot;
} WindowScan;

static HTAB *hints_by_query;

static WindowHints *
hints_of(const QueryDef *def, const Window *window)
{
	bool found;

	if (hints_by_query == NULL)
	{
		HASHCTL control = {.keysize = sizeof(int32), .entrysize = sizeof(QueryHints)};

		hints_by_query = hash_create("dsqos window hints", 16, &control, HASH_ELEM | HASH_BLOBS);
	}

	QueryHints *hints = hash_search(hints_by_query, &def->id, HASH_ENTER, &found);

	if (!found)
		memset(hints->windows, 0, sizeof(hints->windows));
	return &hints->windows[window->read_index];
}

void
window_rows_forget(int32 id)
{
	if (hints_by_query != NULL)
		hash_search(hints_by_query, &id, HASH_REMOVE, NULL);
}

/* Scans the rows from first_position on, by position. */
static WindowScan
scan_begin(const Window *window, int64 first_position)
{
	WindowScan scan;
	ScanKeyData key;

	scan.table = table_open(window->table, RowExclusiveLock);
	scan.index = index_open(window->position_index, AccessShareLock);
	scan.snapshot = RegisterSnapshot(GetLatestSnapshot());
	scan.slot = table_slot_create(scan.table, NULL);
	scan.scan = index_scan_begin(scan.table, scan.index, scan.snapshot, 1);
	ScanKeyInit(&key, 1, BTGreaterEqualStrategyNumber, F_INT8GE, Int64GetDatum(first_position));
	index_rescan(scan.scan, &key, 1, NULL, 0);
	return scan;
}

static bool
scan_next(WindowScan *scan, ScanDirection direction)
{
	CHECK_FOR_INTERRUPTS();
	return index_getnext_slot(scan->scan, direction, scan->slot);
}

static int64
scan_value(WindowScan *scan, int attno)
{
	bool isnull;

	return DatumGetInt64(slot_getattr(scan->slot, attno, &isnull));
}

static void
scan_delete(WindowScan *scan, WindowHints *hints)
{
	HeapTuple tuple = ExecFetchSlotHeapTuple(scan->slot, false, NULL);

	hints->dead_bytes += tuple->t_len + (HeapTupleHasExternal(tuple) ? BLCKSZ / 4 : 0);
	simple_heap_delete(scan->table, &scan->slot->tts_tid);
}

static void
scan_end(WindowScan *scan)
{
	ExecDropSingleTupleTableSlot(scan->slot);
	index_endscan(scan->scan);
	UnregisterSnapshot(scan->snapshot);
	index_close(scan->index, NoLock);
	table_close(scan->table, NoLock);
}

static int64
last_stored_position(List *windows)
{
	int64 last = 0;
	ListCell *cell;

	foreach (cell, windows)
	{
		WindowScan scan = scan_begin(lfirst(cell), last);

		if (scan_next(&scan, BackwardScanDirection))
			last = scan_value(&scan, WINDOW_POSITION_ATTNO);
		scan_end(&scan);
	}
	return last;
}

/*
 * A window of time can run empty.  Its positions then go on from the clock, because starting
 * again at 1 would put the live rows behind all the dead ones in the index.
 */
int64
window_rows_last_position(const QueryDef *def, List *windows)
{
	int64 last = last_stored_position(windows);

	return last == 0 && def->window_us > 0 ? GetCurrentTimestamp() : last;
}

Batch *
window_rows_number(Batch *batch, int64 last_position)
{
	int natts = batch->desc->natts;
	TupleDesc desc = CreateTemplateTupleDesc(natts + 1);

	for (int attno = 1; attno <= natts; attno++)
		TupleDescCopyEntry(desc, (AttrNumber) attno, batch->desc, (AttrNumber) attno);
	TupleDescInitEntry(desc, (AttrNumber) (natts + 1), "position", INT8OID, -1, 0);

	Batch *numbered = batch_create(batch->stream, desc);
	TupleTableSlot *slot = MakeSingleTupleTableSlot(batch->desc, &TTSOpsMinimalTuple);
	Datum *values = palloc(sizeof(Datum) * desc->natts);
	bool *nulls = palloc0(sizeof(bool) * desc->natts);

	tuplestore_select_read_pointer(batch->rows, 0);
	tuplestore_rescan(batch->rows);
	while (tuplestore_gettupleslot(batch->rows, true, false, slot))
	{
		slot_getallattrs(slot);
		memcpy(values, slot->tts_values, sizeof(Datum) * natts);
		memcpy(nulls, slot->tts_isnull, sizeof(bool) * natts);
		values[natts] = Int64GetDatum(last_position + ++numbered->nrows);
		tuplestore_putvalues(numbered->rows, desc, values, nulls);
	}
	tuplestore_rescan(batch->rows);
	ExecDropSingleTupleTableSlot(slot);
	return numbered;
}

/* Rows that a filter kept out still count, so the last position must be on record. */
static void
insert_marker(const Window *window, int64 position)
{
	Relation table = table_open(window->table, RowExclusiveLock);
	TupleTableSlot *slot = table_slot_create(table, NULL);
	EState *estate = CreateExecutorState();
	ResultRelInfo *target = makeNode(ResultRelInfo);

	ExecStoreAllNullTuple(slot);
	slot->tts_values[WINDOW_POSITION_ATTNO - 1] = Int64GetDatum(position);
	slot->tts_isnull[WINDOW_POSITION_ATTNO - 1] = false;
	slot->tts_values[WINDOW_ARRIVAL_ATTNO - 1] = TimestampTzGetDatum(GetCurrentTimestamp());
	slot->tts_isnull[WINDOW_ARRIVAL_ATTNO - 1] = false;

	InitResultRelInfo(target, table, 0, NULL, 0);
	ExecOpenIndices(target, false);
	ExecSimpleRelationInsert(target, estate, slot);
	ExecCloseIndices(target);
	FreeExecutorState(estate);
	ExecDropSingleTupleTableSlot(slot);
	table_close(table, NoLock);
}

static void
delete_positions(const QueryDef *def, const Window *window, int64 first, int64 last)
{
	WindowHints *hints = hints_of(def, window);
	WindowScan scan = scan_begin(window, first);

	while (scan_next(&scan, ForwardScanDirection) &&
		   scan_value(&scan, WINDOW_POSITION_ATTNO) <= last)
		scan_delete(&scan, hints);
	scan_end(&scan);
}

void
window_rows_advance(const QueryDef *def, List *windows, int64 last_position, int64 nrows)
{
	int64 first_kept = last_position - def->window_rows + 1;
	ListCell *cell;

	if (last_stored_position(windows) < last_position + nrows)
		insert_marker(linitial(windows), last_position + nrows);
	foreach (cell, windows)
		delete_positions(def, lfirst(cell), first_kept, first_kept + nrows - 1);
	CommandCounterIncrement();
}

void
window_rows_shrink(const QueryDef *def)
{
	List *windows = window_list(def);
	ListCell *cell;
	ListCell *other;

	foreach (cell, windows)
	{
		List *of_stream = NIL;

		foreach (other, windows)
			if (((Window *) lfirst(other))->stream == ((Window *) lfirst(cell))->stream)
				of_stream = lappend(of_stream, lfirst(other));
		delete_positions(def, lfirst(cell), 0, last_stored_position(of_stream) - def->window_rows);
	}
	CommandCounterIncrement();
}

static void
vacuum_table(Oid table)
{
	VacuumParams params = {.options = VACOPT_VACUUM,
						   .freeze_min_age = -1,
						   .freeze_table_age = -1,
						   .multixact_freeze_min_age = -1,
						   .multixact_freeze_table_age = -1,
						   .log_min_duration = -1,
						   .index_cleanup = VACOPTVALUE_ENABLED,
						   .truncate = VACOPTVALUE_DISABLED,
						   .nworkers = -1};

	/* Whoever has the lock is most likely autovacuum, doing the same. */
	if (!OidIsValid(table) || !ConditionalLockRelationOid(table, ShareUpdateExclusiveLock))
		return;

	Relation relation = table_open(table, NoLock);
	Oid toast = relation->rd_rel->reltoastrelid;

	if ((int64) RelationGetNumberOfBlocks(relation) * BLCKSZ <= VACUUM_MAX_BYTES)
		table_relation_vacuum(relation, &params, NULL);
	table_close(relation, NoLock);
	vacuum_table(toast);
}

/*
 * Autovacuum comes once a minute, by when a short window would be mostly dead rows.  Waiting
 * for a fixed share of the table to die keeps the cost per row constant.
 */
static void
vacuum_if_due(const Window *window, WindowHints *hints)
{
	if (hints->dead_bytes < VACUUM_MIN_DEAD_BYTES)
		return;

	Relation table = table_open(window->table, AccessShareLock);
	int64 table_bytes = (int64) RelationGetNumberOfBlocks(table) * BLCKSZ;

	table_close(table, NoLock);
	if (hints->dead_bytes < table_bytes / 4)
		return;
	hints->dead_bytes = 0;
	PushActiveSnapshot(GetTransactionSnapshot());
	vacuum_table(window->table);
	PopActiveSnapshot();
}

/* No row that could meet one of window's has arrived before this and is still waiting. */
static TimestampTz
partners_complete_through(List *windows, const Window *window, TimestampTz now)
{
	TimestampTz through = now;
	ListCell *cell;

	foreach (cell, windows)
		if (lfirst(cell) != window)
		{
			TimestampTz partner = slot_complete_through(((Window *) lfirst(cell))->stream);

			through = Min(through, partner);
		}
	return through;
}

/* Deletes the oldest rows while they are out of reach, and returns when to look again. */
static TimestampTz
trim_by_time(const QueryDef *def, const Window *window, TimestampTz through, TimestampTz now)
{
	WindowHints *hints = hints_of(def, window);
	WindowScan scan = scan_begin(window, hints->first_live_position);
	TimestampTz next = hints->first_live_position > 0 ? now + TRIM_PERIOD_US : DT_NOEND;

	/* The deletions may yet roll back, so the hint stops short of them. */
	hints->first_live_position = 0;
	for (int deleted = 0; scan_next(&scan, ForwardScanDirection); deleted++)
	{
		TimestampTz leaves = scan_value(&scan, WINDOW_ARRIVAL_ATTNO) + def->window_us;

		if (deleted == 0)
			hints->first_live_position = scan_value(&scan, WINDOW_POSITION_ATTNO);
		if (leaves >= through)
		{
			bool blocked = leaves < now - TRIM_BLOCKED_PERIOD_US;

			next = Max(leaves, now + (blocked ? TRIM_BLOCKED_PERIOD_US : TRIM_PERIOD_US));
			break;
		}
		next = deleted < TRIM_MAX_ROWS ? now + TRIM_PERIOD_US : now;
		if (deleted == TRIM_MAX_ROWS)
			break;
		scan_delete(&scan, hints);
	}
	scan_end(&scan);
	return next;
}

TimestampTz
window_rows_upkeep(const QueryDef *def, TimestampTz now)
{
	List *windows = window_list(def);
	TimestampTz next = DT_NOEND;
	ListCell *cell;

	foreach (cell, windows)
	{
		Window *window = lfirst(cell);

		vacuum_if_due(window, hints_of(def, window));

		/* A failed query's rows wait as dead letters, and will need their partners. */
		if (def->window_us > 0 && def->failure_state == NULL)
		{
			TimestampTz through = partners_complete_through(windows, window, now);
			TimestampTz again = trim_by_time(def, window, through, now);

			next = Min(next, again);
		}
	}
	CommandCounterIncrement();
	return next;
}
