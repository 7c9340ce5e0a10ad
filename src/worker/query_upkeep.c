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
#include "stream/frontier.h"
#include "worker/agenda.h"
#include "worker/guard.h"
#include "worker/open_stream.h"
#include "worker/query_upkeep.h"
#include "worker/release_pace.h"
#include "worker/worker.h"

/* A batch may store rows that fall due sooner than any before. */
#define LOOK_AFTER_BATCH_US INT64CONST(250000)

#define LOOK_AFTER_MOVE_US INT64CONST(20000)

/* Work is overdue by the clock while a watermark is held up, and is looked at ever less often. */
#define LEAST_POLL_US INT64CONST(5000)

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
	TimestampTz due_watermark;
	uint64 moves_acted_on;
	Release release;
} Step;

static void
follow_watermark(Step *step)
{
	const QueryDef *def = step->query->def;
	StreamSlot *slot = slot_acquire(step->live->stream);
	uint64 moves = slot->watermark.moves;

	slot_release(slot);

	TimestampTz frontier = frontier_of(def);
	TimestampTz due = release_and_advance(def, frontier, &step->allowance, &step->release);
	TimestampTz again_at = step->started;

	if (!release_is_settled(&step->release))
		return;
	step->due_watermark = due;
	if (step->release.rows_are_due && step->release.most_rows == 0 && def->failure == NULL)
		again_at += LOOK_AFTER_BATCH_US;
	else if (due > frontier)
	{
		int64 overdue_us = due == DT_NOEND ? 0 : clock_wall(step->started) - due;

		step->moves_acted_on = moves;
		again_at =
			Max(clock_steady(due),
				step->started + Max(LEAST_POLL_US, Min(overdue_us / 4, LOOK_AFTER_BATCH_US)));
	}
	step->again_at = Min(step->again_at, again_at);
}

static void
publish_acted_on(const LiveStream *live, StreamSlot *slot)
{
	uint64 least = slot->watermark.moves;
	ListCell *cell;

	foreach (cell, live->queries)
		if (query_follows_watermark(((LiveQuery *) lfirst(cell))->def))
			least = Min(least, ((LiveQuery *) lfirst(cell))->moves_acted_on);
	if (!live->advances_unread)
		slot->watermark.moves_acted_on = Max(slot->watermark.moves_acted_on, least);
}

/* Each of a query's streams has a LiveQuery for it, and any of them may move its watermark. */
static void
note_acted_on(const Step *step)
{
	const QueryDef *def = step->query->def;
	ListCell *source;
	ListCell *cell;

	foreach (source, def->sources)
	{
		LiveStream *live = live_stream_find(lfirst_oid(source));

		foreach (cell, live ? live->queries : NIL)
			if (((LiveQuery *) lfirst(cell))->def->id == def->id)
				((LiveQuery *) lfirst(cell))->due_watermark = step->due_watermark;
	}
	step->query->moves_acted_on = step->moves_acted_on;
	worker_note_commit();

	StreamSlot *slot = slot_acquire(step->live->stream);

	publish_acted_on(step->live, slot);
	slot_release(slot);
}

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
	if (query_follows_watermark(def))
		follow_watermark(step);
	table_close(stream, NoLock);
	return release_is_settled(&step->release);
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

	if (!guard->timed_out && failing_rows_start_over(&step->release.attempt, guard->error))
	{
		query->upkeep_at = step->started;
		return;
	}
	if (step->release.rows > 0 || guard->over_cpu_limit)
	{
		note_trouble(query, step->started, guard->error ? error_text(guard->error) : NULL);
		query->upkeep_at =
			clock_now() + release_rolled_back(step->live, query, &step->release, guard);
		query->upkeep_failures += guard->error != NULL;
		return;
	}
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
	Step step = {
		.live = live,
		.query = query,
		.allowance = {.entries = entries,
					  .until = until,
					  .longest_pause_us = engine_longest_us(this_worker.engine, live->flow)},
		.started = clock_now(),
		.again_at = DT_NOEND,
		.due_watermark = DT_NOEND,
		.moves_acted_on = query->moves_acted_on};
	Guard guard = guard_for(live->stream);

	guard.timeout_us = Max(live->def->qos.batch_timeout_us, USECS_PER_SEC);
	if (query->def->holds_rows)
		step.release = release_plan(live, query, &step.allowance, &guard);

	bool committed = guard_run(&guard, transaction, &step);

	crash_watch_leave();
	if (!committed)
	{
		put_off(&step, &guard);
		return;
	}
	release_committed(query, &step.release, step.started, !step.release.rows_are_due);
	query->upkeep_at = step.again_at;
	if (query_follows_watermark(query->def))
		note_acted_on(&step);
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

static void
bring_forward(LiveStream *live, LiveQuery *query, TimestampTz at)
{
	if (query->upkeep_failures > 0)
		return;
	query->upkeep_at = Min(query->upkeep_at, at);
	agenda_due_by(live, TASK_QUERIES, query->upkeep_at);
}

void
query_upkeep_after_batch(LiveStream *live, TimestampTz now)
{
	ListCell *cell;

	foreach (cell, live->queries)
	{
		LiveQuery *query = lfirst(cell);

		if (query->has_upkeep || query->def->holds_rows)
			bring_forward(live, query,
						  query->upkeep_at == DT_NOEND ? now : now + LOOK_AFTER_BATCH_US);
	}
}

void
query_upkeep_after_move(LiveStream *live, StreamSlot *slot, TimestampTz now)
{
	ListCell *cell;

	foreach (cell, live->queries)
	{
		LiveQuery *query = lfirst(cell);

		if (query_follows_watermark(query->def))
			bring_forward(live, query,
						  query->due_watermark <= slot->watermark.at ? now
																	 : now + LOOK_AFTER_MOVE_US);
	}
	publish_acted_on(live, slot);
}

TimestampTz
query_upkeep_after_drift(LiveStream *live, TimestampTz watermark, TimestampTz now)
{
	TimestampTz next = DT_NOEND;
	ListCell *cell;

	foreach (cell, live->queries)
	{
		LiveQuery *query = lfirst(cell);

		if (!query->def->by_event_time || !query_follows_watermark(query->def))
			continue;
		if (query->due_watermark <= watermark)
			bring_forward(live, query, now);
		else
			next = Min(next, query->due_watermark);
	}
	return next;
}
