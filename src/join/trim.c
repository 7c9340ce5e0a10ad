/*
 * trim.c
 *		Removes the rows that have left a join's windows.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "commands/vacuum.h"
#include "executor/executor.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "catalog/query_cache.h"
#include "compat.h"
#include "join/join.h"
#include "join/timeline.h"
#include "join/trim.h"
#include "join/window_scan.h"
#include "shmem/slot.h"

/* One trim may delete so many rows more than have entered since the last, so it keeps up. */
#define TRIM_EXTRA_ROWS 20000
#define TRIM_PERIOD_US (100 * INT64CONST(1000))
#define TRIM_BLOCKED_PERIOD_US USECS_PER_SEC

/* A vacuum cannot be interrupted for an urgent batch, so larger tables are left to autovacuum. */
#define VACUUM_MAX_BYTES (INT64CONST(64) * 1024 * 1024)
#define VACUUM_MIN_DEAD_BYTES (INT64CONST(128) * 1024)

/* What this process remembers of a window.  Losing it costs only time. */
typedef struct WindowHints
{
	Oid table;
	int64 first_live_position; /* spares the trim a walk over dead index entries */
	int64 dead_bytes;
	int64 entered_rows; /* since the last trim, at most */
} WindowHints;

/* An entry has one for each Window, by its number. */
static const QueryCache window_hints = {sizeof(WindowHints) * 2 * MAX_JOIN_READS};

static WindowHints *
hints_of(const QueryDef *def, const Window *window)
{
	WindowHints *hints = (WindowHints *) query_cache_enter(&window_hints, def->id) + window->number;

	Assert(window->number < 2 * MAX_JOIN_READS);
	if (hints->table != window->table)
		*hints = (WindowHints){.table = window->table};
	return hints;
}

void
trim_note_entered(const QueryDef *def, List *windows, int64 rows)
{
	ListCell *cell;

	foreach (cell, windows)
		hints_of(def, lfirst(cell))->entered_rows += rows;
}

static int64
take_trim_allowance(WindowHints *hints)
{
	int64 rows = hints->entered_rows + TRIM_EXTRA_ROWS;

	hints->entered_rows = 0;
	return rows;
}

static void
scan_delete(WindowScan *scan, WindowHints *hints)
{
	HeapTuple tuple = ExecFetchSlotHeapTuple(scan->slot, false, NULL);

	hints->dead_bytes += tuple->t_len + (HeapTupleHasExternal(tuple) ? BLCKSZ / 4 : 0);
	simple_heap_delete(scan->table, &scan->slot->tts_tid);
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
	WindowScan scan = window_scan_from(window, hints->first_live_position);
	int64 most_rows = take_trim_allowance(hints);
	TimestampTz next = hints->first_live_position > 0 ? now + TRIM_PERIOD_US : DT_NOEND;

	/* The deletions may yet roll back, so the hint stops short of them. */
	hints->first_live_position = 0;
	for (int64 deleted = 0; window_scan_next(&scan, ForwardScanDirection); deleted++)
	{
		TimestampTz leaves = window_scan_arrival(&scan) + def->window_us;

		if (deleted == 0)
			hints->first_live_position = window_scan_position(&scan);
		if (leaves >= through)
		{
			bool blocked = leaves < now - TRIM_BLOCKED_PERIOD_US;

			next = Max(leaves, now + (blocked ? TRIM_BLOCKED_PERIOD_US : TRIM_PERIOD_US));
			break;
		}
		next = deleted < most_rows ? now + TRIM_PERIOD_US : now;
		if (deleted == most_rows)
			break;
		scan_delete(&scan, hints);
	}
	window_scan_end(&scan);
	return next;
}

/* Deletes the rows up to a position, and returns when to look again. */
static TimestampTz
trim_by_position(const QueryDef *def, const Window *window, int64 last, TimestampTz now)
{
	WindowHints *hints = hints_of(def, window);
	WindowScan scan = window_scan_from(window, hints->first_live_position);
	int64 most_rows = take_trim_allowance(hints);
	int64 deleted = 0;

	while (deleted < most_rows && window_scan_next(&scan, ForwardScanDirection))
	{
		if (deleted == 0)
			hints->first_live_position = window_scan_position(&scan);
		if (window_scan_position(&scan) > last)
			break;
		scan_delete(&scan, hints);
		deleted++;
	}
	window_scan_end(&scan);
	return deleted == most_rows ? now : deleted > 0 ? now + TRIM_PERIOD_US : DT_NOEND;
}

/* Trims a stream's timeline and windows to what the other streams' next rows can meet. */
static TimestampTz
trim_source(const QueryDef *def, const Window *timeline, List *windows, TimestampTz now)
{
	TimestampTz through = DT_NOEND;
	ListCell *cell;

	foreach (cell, def->sources)
		if (lfirst_oid(cell) != timeline->stream)
		{
			TimestampTz partner = slot_complete_through(lfirst_oid(cell));

			through = Min(through, partner);
		}

	int64 last = timeline_taken_before(timeline, through) - def->window_rows;
	TimestampTz next = trim_by_position(def, timeline, last, now);

	foreach (cell, windows)
		if (((Window *) lfirst(cell))->stream == timeline->stream)
		{
			TimestampTz again = trim_by_position(def, lfirst(cell), last, now);

			next = Min(next, again);
		}
	return next;
}

TimestampTz
trim_upkeep(const QueryDef *def, TimestampTz now)
{
	List *windows = window_list(def);
	List *timelines = window_timelines(def);
	TimestampTz next = DT_NOEND;
	ListCell *cell;

	foreach (cell, list_concat_copy(windows, timelines))
		vacuum_if_due(lfirst(cell), hints_of(def, lfirst(cell)));

	/* A failed query's rows wait as dead letters, and will need their partners. */
	if (def->failure_state != NULL)
		return next;
	foreach (cell, def->window_us > 0 ? windows : timelines)
	{
		Window *window = lfirst(cell);
		TimestampTz again =
			def->window_us > 0
				? trim_by_time(def, window, partners_complete_through(windows, window, now), now)
				: trim_source(def, window, windows, now);

		next = Min(next, again);
	}
	CommandCounterIncrement();
	return next;
}
