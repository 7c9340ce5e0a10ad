/*
 * query_upkeep.c
 *		Schedules the upkeep of a stream's queries, and charges it to the stream's rows.
 *
 * Upkeep that is due runs from the agenda, in the time that the streams can spare.  If that is
 * not enough, each batch first does upkeep in proportion to what it is about to store.  The engine
 * counts that time as the cost of the batch's rows, so it sheds or delays the stream that causes
 * the work, and upkeep keeps up at any load.
 */
#include "postgres.h"

#include "access/table.h"

#include "base/subtransaction.h"
#include "query/query.h"
#include "shmem/blob.h"
#include "shmem/events.h"
#include "shmem/query_counters.h"
#include "worker/agenda.h"
#include "worker/guard.h"
#include "worker/open_stream.h"
#include "worker/query_upkeep.h"
#include "worker/worker.h"

/* A batch may store rows that fall due sooner than any before. */
#define LOOK_AFTER_BATCH_US INT64CONST(250000)

/* Upkeep that is behind visits this many entries for each row stored, so it catches up. */
#define ENTRIES_PER_STORED_ROW 2

/* An open transaction that has one of the locks is usually gone in a moment. */
#define FIRST_RETRY_US INT64CONST(1000)
#define LONGEST_LOCK_RETRY_US INT64CONST(250000)

typedef struct Step
{
	LiveStream *live;
	LiveQuery *query;
	Allowance allowance;
	TimestampTz started;
	TimestampTz again_at;
} Step;

static bool
transaction(void *argument)
{
	Step *step = argument;
	const QueryDef *def = step->query->def;
	bool stale;
	Relation stream = open_stream(step->live, &stale);

	if (stream == NULL)
		return false;
	step->query->has_upkeep = query_needs_upkeep(def);
	if (step->query->has_upkeep)
	{
		TimestampTz wall = clock_wall(step->started);
		TimestampTz next = query_upkeep(def, wall, &step->allowance);

		step->again_at = next <= wall ? step->started : clock_steady(next);
	}
	table_close(stream, NoLock);
	return true;
}

/* Tells dsqos.health().  error is NULL if the upkeep is only behind. */
static void
note_trouble(LiveQuery *query, TimestampTz now, const char *error)
{
	if (query->behind_since != 0 && error == NULL && query->upkeep_failures == 0)
		return;
	if (query->behind_since == 0)
		query->behind_since = now;

	UpkeepTrouble trouble = {.since = query->behind_since};

	copy_clipped(trouble.error, sizeof(trouble.error), error ? error : "");
	blob_put(BLOB_QUERY_UPKEEP, (uint32) query->def->id, &trouble, sizeof(trouble));
}

static void
put_off(const Step *step, const Guard *guard)
{
	LiveQuery *query = step->query;
	int64 wait_us = Min(FIRST_RETRY_US << Min(query->upkeep_failures, 16), LONGEST_LOCK_RETRY_US);

	note_trouble(query, step->started,
				 guard->error ? error_text(guard->error)
							  : "another transaction has locked its stream");
	query->upkeep_failures++;
	if (guard->error && guard->error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE)
		wait_us += 10 * guard->lock_wait_us;
	else if (guard->error)
	{
		wait_us = guard->timed_out ? 8 * guard->timeout_us
								   : USECS_PER_SEC << Min(query->upkeep_failures - 1, 4);
		guard_log(guard, psprintf("remove the old rows of query \"%s\"", query->def->name));
	}
	query->upkeep_at = clock_now() + wait_us;
}

/* Each step is a transaction of its own, so that one query's failure holds up no other. */
static void
take_step(LiveStream *live, LiveQuery *query, int64 entries, TimestampTz until)
{
	Step step = {live,
				 query,
				 {.entries = entries,
				  .until = until,
				  .longest_pause_us = engine_longest_us(this_worker.engine, live->flow)},
				 clock_now(),
				 DT_NOEND};
	Guard guard = guard_for(live->stream);

	guard.timeout_us = Max(live->def->qos.batch_timeout_us, USECS_PER_SEC);
	if (!guard_run(&guard, transaction, &step))
	{
		put_off(&step, &guard);
		return;
	}
	query->upkeep_at = step.again_at;
	if (step.again_at <= step.started)
		note_trouble(query, step.started, NULL);
	else
	{
		blob_forget(BLOB_QUERY_UPKEEP, (uint32) query->def->id);
		query->behind_since = 0;
	}
	query->upkeep_failures = 0;
}

static LiveQuery *
first_due(const LiveStream *live)
{
	LiveQuery *first = NULL;
	ListCell *cell;

	foreach (cell, live->queries)
		if (first == NULL || ((LiveQuery *) lfirst(cell))->upkeep_at < first->upkeep_at)
			first = lfirst(cell);
	return first;
}

static void
plan_next(LiveStream *live)
{
	agenda_set(live, TASK_QUERIES, live->queries ? first_due(live)->upkeep_at : DT_NOEND);
}

void
query_upkeep_run(LiveStream *live, TimestampTz until)
{
	LiveQuery *query = first_due(live);

	if (query && query->upkeep_at <= clock_now())
		take_step(live, query, PG_INT64_MAX, until);
	plan_next(live);
}

void
query_upkeep_pay(LiveStream *live, const Decision *decision)
{
	TimestampTz now = clock_now();
	ListCell *cell;

	if (live->task_at[TASK_QUERIES] > now)
		return;
	foreach (cell, live->queries)
	{
		LiveQuery *query = lfirst(cell);
		double stored = query->stored_per_row * decision->keep * (double) decision->rows;

		if (query->upkeep_at <= now && stored >= ALLOWANCE_STRIDE)
			take_step(live, query, (int64) (ENTRIES_PER_STORED_ROW * stored),
					  now + decision->longest_us);
	}
	plan_next(live);
}

void
query_upkeep_after_batch(LiveStream *live, TimestampTz now)
{
	ListCell *cell;

	foreach (cell, live->queries)
	{
		LiveQuery *query = lfirst(cell);

		if (!query->has_upkeep || query->upkeep_failures > 0)
			continue;
		query->upkeep_at =
			query->upkeep_at == DT_NOEND ? now : Min(query->upkeep_at, now + LOOK_AFTER_BATCH_US);
		agenda_due_by(live, TASK_QUERIES, query->upkeep_at);
	}
}
