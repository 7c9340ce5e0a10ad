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
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/rel.h"

#include "catalog/letter_catalog.h"
#include "catalog/query_cache.h"
#include "catalog/sweep.h"
#include "join/gaps.h"
#include "join/timeline.h"
#include "join/trim.h"
#include "join/window_scan.h"
#include "shmem/slot.h"

#define TRIM_PERIOD_US (100 * INT64CONST(1000))
#define TRIM_BLOCKED_PERIOD_US USECS_PER_SEC

#define VACUUM_MIN_DEAD_BYTES (INT64CONST(128) * 1024)
#define VACUUM_FIRST_US_PER_PAGE 40.0

/* What this process remembers of a window.  Losing it costs only time. */
typedef struct Trimming
{
	Oid table;
	SweepPlace place;
	int64 passed_position;
	int64 dead_bytes;
	double vacuum_us_per_page;
} Trimming;

/* A query's entry has one for each Window, by its number. */
#define TRIMMINGS (2 * MAX_JOIN_READS)

static void
release_trimmings(void *entry)
{
	for (int i = 0; i < TRIMMINGS; i++)
		sweep_forget(&((Trimming *) entry)[i].place);
}

static const QueryCache trimmings = {sizeof(Trimming) * TRIMMINGS, release_trimmings};

static Trimming *
trimming_of(const QueryDef *def, const Window *window)
{
	Trimming *trimming = (Trimming *) query_cache_enter(&trimmings, def->id) + window->number;

	Assert(window->number < TRIMMINGS);
	if (trimming->table != window->table)
	{
		sweep_forget(&trimming->place);
		*trimming =
			(Trimming){.table = window->table, .vacuum_us_per_page = VACUUM_FIRST_US_PER_PAGE};
	}
	return trimming;
}

/* A window of time can run empty, and no new row may be put behind the place of its trimming. */
int64
trim_last_position(const QueryDef *def, List *windows)
{
	int64 last = 0;
	ListCell *cell;

	foreach (cell, windows)
	{
		int64 indexed = window_last_indexed(lfirst(cell));

		last = Max(last, Max(indexed, trimming_of(def, lfirst(cell))->passed_position));
	}
	return last;
}

/* A vacuum cannot pause for an urgent batch, so one that would take too long is autovacuum's. */
static void
vacuum_table(Oid table, Trimming *trimming, int64 most_us)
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
	double pages = RelationGetNumberOfBlocks(relation);
	TimestampTz started = clock_now();

	if (pages * trimming->vacuum_us_per_page <= (double) most_us)
		table_relation_vacuum(relation, &params, NULL);
	if (pages * BLCKSZ >= VACUUM_MIN_DEAD_BYTES)
		trimming->vacuum_us_per_page =
			Max(0.9 * trimming->vacuum_us_per_page, (double) (clock_now() - started) / pages);
	table_close(relation, NoLock);
	vacuum_table(toast, trimming, most_us);
}

/*
 * Autovacuum comes once a minute, by when a short window would be mostly dead rows.  Waiting
 * for a fixed share of the table to die keeps the cost per row constant.
 */
static void
vacuum_if_due(const Window *window, Trimming *trimming, const Allowance *allowance)
{
	if (trimming->dead_bytes < VACUUM_MIN_DEAD_BYTES)
		return;

	Relation table = table_open(window->table, AccessShareLock);
	int64 table_bytes = (int64) RelationGetNumberOfBlocks(table) * BLCKSZ;

	table_close(table, NoLock);
	if (trimming->dead_bytes < table_bytes / 4)
		return;
	trimming->dead_bytes = 0;
	vacuum_table(window->table, trimming, allowance->longest_pause_us);
}

/* No row that could meet one of window's has arrived before this and is still waiting. */
static TimestampTz
partners_complete_through(const QueryDef *def, List *windows, const Window *window, TimestampTz now)
{
	TimestampTz through = now;
	ListCell *cell;

	foreach (cell, windows)
		if (lfirst(cell) != window || window_serves_pattern(def))
		{
			TimestampTz partner = slot_complete_through(((Window *) lfirst(cell))->stream);

			through = Min(through, partner);
		}
	return through;
}

static void
delete_row(Relation table, TupleTableSlot *row, Trimming *trimming)
{
	HeapTuple tuple = ExecFetchSlotHeapTuple(row, false, NULL);

	trimming->dead_bytes += tuple->t_len + (HeapTupleHasExternal(tuple) ? BLCKSZ / 4 : 0);
	simple_heap_delete(table, &row->tts_tid);
}

/* A pattern asks whether a row that is still in reach has had a match, as far back again. */
static int64
reach_us(const QueryDef *def)
{
	return window_serves_pattern(def) ? 2 * def->window_us : def->window_us;
}

/*
 * Deletes the oldest rows that are up to a position and arrived before a time.  Returns when the
 * first row that stays arrived, DT_NOEND if none does, or DT_NOBEGIN if the allowance ran out.
 */
static TimestampTz
trim_window(const QueryDef *def, const Window *window, int64 last_position, TimestampTz before,
			Allowance *allowance)
{
	Trimming *trimming = trimming_of(def, window);
	Relation table = table_open(window->table, RowExclusiveLock);
	Relation index = index_open(window->position_index, AccessShareLock);
	Sweep *sweep = sweep_begin(table, index, 0, NULL, NULL, &trimming->place, allowance);
	TimestampTz staying = DT_NOBEGIN;
	bool is_null;

	while (sweep_next(sweep))
	{
		int64 position = DatumGetInt64(sweep_key(sweep).value);
		TupleTableSlot *row = sweep_row(sweep);
		TimestampTz arrival =
			row ? DatumGetTimestampTz(slot_getattr(row, WINDOW_ARRIVAL_ATTNO, &is_null))
				: DT_NOBEGIN;

		if (position > last_position || arrival >= before)
		{
			staying = row ? arrival : DT_NOEND;
			break;
		}
		trimming->passed_position = Max(trimming->passed_position, position);
		if (row != NULL)
			delete_row(table, row, trimming);
	}
	if (sweep_end(sweep))
		staying = DT_NOEND;
	index_close(index, NoLock);
	table_close(table, NoLock);
	return staying;
}

/* Deletes the rows that are out of reach, and returns when to look again. */
static TimestampTz
trim_by_time(const QueryDef *def, const Window *window, List *windows, TimestampTz now,
			 Allowance *allowance)
{
	TimestampTz before = partners_complete_through(def, windows, window, now) - reach_us(def);
	TimestampTz staying = trim_window(def, window, PG_INT64_MAX, before, allowance);

	if (TIMESTAMP_NOT_FINITE(staying))
		return Max(staying, now);

	TimestampTz leaves = staying + reach_us(def);
	bool blocked = leaves < now - TRIM_BLOCKED_PERIOD_US;

	return Max(leaves, now + (blocked ? TRIM_BLOCKED_PERIOD_US : TRIM_PERIOD_US));
}

/* Trims a stream's timeline and windows to what the other streams' next rows can meet. */
static TimestampTz
trim_source(const QueryDef *def, const Window *timeline, List *windows, TimestampTz now,
			Allowance *allowance)
{
	TimestampTz through = DT_NOEND;
	bool finished = true;
	ListCell *cell;

	foreach (cell, def->sources)
		if (lfirst_oid(cell) != timeline->stream)
		{
			TimestampTz partner = slot_complete_through(lfirst_oid(cell));

			through = Min(through, partner);
		}

	int64 last = timeline_taken_before(timeline, through) - def->window_rows;

	foreach (cell, lappend(list_copy(windows), unconstify(Window *, timeline)))
		if (((Window *) lfirst(cell))->stream == timeline->stream)
			finished &= trim_window(def, lfirst(cell), last, DT_NOEND, allowance) != DT_NOBEGIN;
	return finished ? DT_NOEND : now;
}

TimestampTz
trim_upkeep(const QueryDef *def, TimestampTz now, Allowance *allowance)
{
	List *windows = window_list(def);
	List *timelines = window_timelines(def);
	TimestampTz next = DT_NOEND;
	ListCell *cell;

	foreach (cell, list_concat_copy(windows, timelines))
		vacuum_if_due(lfirst(cell), trimming_of(def, lfirst(cell)), allowance);

	/* A failed query's rows wait as dead letters, and will need their partners. */
	if (def->failure_state != NULL || window_follows_watermark(def))
		return next;
	foreach (cell, def->window_us > 0 ? windows : timelines)
	{
		TimestampTz again = (def->window_us > 0 ? trim_by_time : trim_source)(
			def, lfirst(cell), windows, now, allowance);

		next = Min(next, again);
	}
	CommandCounterIncrement();

	/* The next call may vacuum what this one has deleted. */
	return allowance->spent > 0 ? Min(next, now + TRIM_PERIOD_US) : next;
}

/* Returns the time of the first row that stays, DT_NOEND if none does, or DT_NOBEGIN if unknown. */
static TimestampTz
trim_before(const QueryDef *def, const Window *window, TimestampTz before, Allowance *allowance)
{
	Trimming *trimming = trimming_of(def, window);
	Relation table = table_open(window->table, RowExclusiveLock);
	Relation index = index_open(window->time_index, AccessShareLock);
	Sweep *sweep = sweep_begin(table, index, 0, NULL, NULL, &trimming->place, allowance);
	TimestampTz staying = DT_NOBEGIN;

	while (staying == DT_NOBEGIN && sweep_next(sweep))
	{
		TimestampTz time = DatumGetTimestampTz(sweep_key(sweep).value);
		TupleTableSlot *row = time < before ? sweep_row(sweep) : NULL;

		if (time >= before)
			staying = time;
		if (row != NULL)
			delete_row(table, row, trimming);
	}
	if (sweep_end(sweep))
		staying = DT_NOEND;
	index_close(index, NoLock);
	table_close(table, NoLock);
	return staying;
}

/* A released row that is retried would find no match where its partners had gone. */
static bool
letters_need_partners(const QueryDef *def)
{
	ListCell *cell;

	foreach (cell, def->holds_rows ? def->sources : NIL)
		if (letter_catalog_has_released(lfirst_oid(cell), def->id))
			return true;
	return def->failure_state != NULL;
}

TimestampTz
trim_advance(const QueryDef *def, TimestampTz frontier, Allowance *allowance)
{
	TimestampTz first = DT_NOEND;
	ListCell *cell;

	if (gaps_are_kept(def))
		gaps_check_crash(def, NULL);
	if (frontier == DT_NOBEGIN || letters_need_partners(def))
		return DT_NOEND;
	foreach (cell, window_list(def))
	{
		TimestampTz staying = trim_before(def, lfirst(cell), frontier - reach_us(def), allowance);

		first = Min(first, staying);
	}
	CommandCounterIncrement();
	if (gaps_are_kept(def))
		gaps_trim(def, frontier - reach_us(def));
	if (TIMESTAMP_NOT_FINITE(first))
		return Max(first, frontier);
	return Max(first + reach_us(def) + 1, frontier + TRIM_PERIOD_US);
}
