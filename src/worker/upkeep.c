/*
 * upkeep.c
 *		Schedules and does each stream's work besides its batches.
 *
 * Each task is a short transaction that waits for no lock.  One that cannot be done
 * is put off, for longer each time, and the stream's other tasks go on.
 */
#include "postgres.h"

#include "access/table.h"
#include "base/clock.h"
#include "common/pg_prng.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lock.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "query/query.h"
#include "worker/balance.h"
#include "worker/guard.h"
#include "worker/reload.h"
#include "worker/upkeep.h"
#include "worker/worker.h"

#define MS INT64CONST(1000)

#define TURN_US (5 * MS)
#define UPKEEP_AFTER_BATCH_US (250 * MS)
#define RECLAIM_STEP_PAGES 256
#define SNAPSHOT_POLL_US (100 * MS)

/* With no arrival for this long, a stream's producers are taken to have stopped. */
#define QUIET_US (500 * MS)

/* Recounts take no more than a part in so many of a stream's time, and sweeps far less. */
#define RECOUNT_REST 5
#define SWEEP_REST 2000
#define SWEEP_GAP_US (10000 * MS)
#define SWEEP_GAP_PER_STREAM_US (200 * MS)

typedef struct Job
{
	LiveStream *live;
	UpkeepTask task;
	TimestampTz started;
	TimestampTz again_at; /* if it succeeds */
	bool locked;
	bool gone;
} Job;

static int
compare_times(const pairingheap_node *a, const pairingheap_node *b, void *argument)
{
	return timestamp_cmp_internal(
		pairingheap_const_container(LiveStream, by_task, b)->next_task_at,
		pairingheap_const_container(LiveStream, by_task, a)->next_task_at);
}

static pairingheap agenda = {.ph_compare = compare_times};

static UpkeepTask
first_task(const LiveStream *live)
{
	int first = 0;

	for (int task = 1; task < UPKEEP_TASKS; task++)
		if (live->task_at[task] < live->task_at[first])
			first = task;
	return (UpkeepTask) first;
}

void
upkeep_cancel(LiveStream *live)
{
	if (live->next_task_at != DT_NOEND)
		pairingheap_remove(&agenda, &live->by_task);
	live->next_task_at = DT_NOEND;
}

static void
set_time(LiveStream *live, UpkeepTask task, TimestampTz at)
{
	live->task_at[task] = at;
	upkeep_cancel(live);
	live->next_task_at = live->task_at[first_task(live)];
	if (live->next_task_at != DT_NOEND)
		pairingheap_add(&agenda, &live->by_task);
}

void
upkeep_by(LiveStream *live, UpkeepTask task, TimestampTz at)
{
	if (at < live->task_at[task])
		set_time(live, task, at);
}

TimestampTz
upkeep_next_at(void)
{
	if (pairingheap_is_empty(&agenda))
		return DT_NOEND;
	return pairingheap_container(LiveStream, by_task, pairingheap_first(&agenda))->next_task_at;
}

/* While a backlog drains and nothing arrives, nobody needs the space, so the rows go first. */
static void
plan_reclaim(LiveStream *live, int64 backlog_rows, TimestampTz now)
{
	if (space_has_work(&live->space, false) && live->task_at[TASK_RECLAIM] == DT_NOEND &&
		(backlog_rows == 0 || now - live->last_arrival < QUIET_US))
		set_time(live, TASK_RECLAIM, now);
}

void
upkeep_after_batch(LiveStream *live, int64 pages, int64 backlog_rows, TimestampTz now)
{
	ListCell *cell;

	live->reclaim_pages = 2 * pages;
	plan_reclaim(live, backlog_rows, now);
	foreach (cell, live->queries)
	{
		LiveQuery *query = lfirst(cell);

		if (!query->has_upkeep)
			continue;
		query->upkeep_at =
			query->upkeep_at == DT_NOEND ? now : Min(query->upkeep_at, now + UPKEEP_AFTER_BATCH_US);
		upkeep_by(live, TASK_QUERIES, query->upkeep_at);
	}
}

static TimestampTz
next_sweep_at(TimestampTz now, int64 took_us)
{
	int64 gap_us = Max(SWEEP_GAP_US, live_stream_count() * SWEEP_GAP_PER_STREAM_US);

	return now + Max(gap_us, took_us * SWEEP_REST) +
		   (int64) pg_prng_uint64_range(&pg_global_prng_state, 0, gap_us);
}

static void
do_recount(Job *job, Relation stream)
{
	LiveStream *live = job->live;
	bool done = recount_step(&live->recount, stream, &live->space, live->queue_unknown);
	TimestampTz now = clock_now();
	int64 took_us = (now - job->started) * (1 + live->recount.next / RECOUNT_STEP_PAGES);

	if (live->recount.changed_queue)
		live_stream_redescribe(live);
	if (!done)
	{
		if (job->task == TASK_RECOUNT)
			job->again_at = now;
		upkeep_by(live, TASK_RECOUNT, now);
		return;
	}
	recount_reset(&live->recount);
	live->queue_unknown = false;
	live->recount_not_before = now + Max(MS, took_us * RECOUNT_REST);
	plan_reclaim(live, 0, now);
	if (job->task == TASK_SWEEP)
		job->again_at = next_sweep_at(now, took_us);
	else
		set_time(live, TASK_SWEEP, next_sweep_at(now, took_us));
}

/* A recount stops the stream's batches, so a sweep leaves a busy or a large one alone. */
static void
do_sweep(Job *job, Relation stream)
{
	RunQueue queue = slot_queue(job->live->stream);

	job->again_at = next_sweep_at(job->started, 0);
	if (job->live->hold != STREAM_IS_RUNNING ||
		(queue.head.position == queue.tail.position &&
		 RelationGetNumberOfBlocks(stream) <= RECOUNT_STEP_PAGES))
		do_recount(job, stream);
}

static LiveQuery *
first_for_upkeep(const LiveStream *live)
{
	LiveQuery *first = live->queries ? linitial(live->queries) : NULL;
	ListCell *cell;

	foreach (cell, live->queries)
		if (first && ((LiveQuery *) lfirst(cell))->upkeep_at < first->upkeep_at)
			first = lfirst(cell);
	return first;
}

/* Does one query's, so that another's failure does not undo it. */
static void
do_upkeep(Job *job)
{
	LiveQuery *first = first_for_upkeep(job->live);

	if (first && first->upkeep_at <= job->started)
	{
		first->upkeep_at = job->started + UPKEEP_AFTER_BATCH_US; /* stands if it fails */
		first->has_upkeep = query_needs_upkeep(first->def);
		first->upkeep_at = first->has_upkeep ? query_upkeep(first->def, job->started) : DT_NOEND;
	}
	first = first_for_upkeep(job->live);
	if (first)
		job->again_at = Min(job->again_at, first->upkeep_at);
}

static void
do_reclaim(Job *job, Relation stream)
{
	LiveStream *live = job->live;
	bool quiet = job->started - live->last_arrival >= QUIET_US;
	Reclaim outcome =
		space_reclaim(&live->space, stream, Max(RECLAIM_STEP_PAGES, live->reclaim_pages), quiet);
	StreamSlot *slot = slot_acquire(live->stream);
	int64 held_us;

	if (outcome != RECLAIM_OLD_SNAPSHOT)
		slot->snapshot_held_since = 0;
	else if (slot->snapshot_held_since == 0)
		slot->snapshot_held_since = job->started;
	held_us = job->started - slot->snapshot_held_since;
	live_stream_publish(live, slot);
	slot_release(slot);

	if (outcome == RECLAIM_OLD_SNAPSHOT && held_us >= SNAPSHOT_POLL_US)
		space_provide(&live->space, stream);

	/* Most snapshots are a producer's, and gone in a moment. */
	if (outcome != RECLAIM_PROGRESS)
		job->again_at = job->started + Min(Max(held_us, 2 * MS), SNAPSHOT_POLL_US);
	else if (space_has_work(&live->space, quiet))
		job->again_at = clock_now();
	else
		upkeep_by(live, TASK_SHRINK, job->started + QUIET_US);
}

/* Even a failed try for the exclusive lock takes a transaction ID, and a dump can last hours. */
static bool
others_hold(Relation stream)
{
	LOCKTAG tag;
	int holders;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, RelationGetRelid(stream));
	(void) GetLockConflicts(&tag, AccessExclusiveLock, &holders);
	return holders > 0;
}

/* The last few dead pages may be the table's last, so they are reclaimed first. */
static void
do_shrink(Job *job, Relation stream)
{
	LiveStream *live = job->live;

	if (job->started - live->last_arrival < QUIET_US)
		job->again_at = live->last_arrival + QUIET_US;
	else if (!space_is_large(stream))
		return;
	else if (space_dead_pages(&live->space) > 0)
		upkeep_by(live, TASK_RECLAIM, job->started);
	else if (others_hold(stream))
		job->again_at = job->started + QUIET_US;
	else if (space_shrink(&live->space, stream))
		job->again_at = clock_now() + 20 * MS;
}

static bool
do_job(void *argument)
{
	Job *job = argument;
	Relation stream;
	bool stale;

	if (job->task == TASK_RELOAD)
	{
		ReloadOutcome outcome = reload_stream(job->live);

		job->locked = outcome == RELOAD_LOCKED;
		job->gone = outcome == RELOAD_NO_STREAM;
		return true;
	}

	stream = live_stream_open(job->live, &stale);
	job->locked = stream == NULL;
	if (stream == NULL)
		return true;
	if (job->task == TASK_RECOUNT)
		do_recount(job, stream);
	else if (job->task == TASK_QUERIES)
		do_upkeep(job);
	else if (job->task == TASK_RECLAIM)
		do_reclaim(job, stream);
	else if (job->task == TASK_SHRINK)
		do_shrink(job, stream);
	else
		do_sweep(job, stream);
	table_close(stream, NoLock);
	return true;
}

static void
put_off(const Job *job, const Guard *guard)
{
	LiveStream *live = job->live;
	bool lock = guard->error == NULL || guard->error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE;
	int64 wait_us = (MS / 2) << Min(live->task_failures, 16);

	live->task_failures++;
	if (guard->error == NULL)
		wait_us = Min(wait_us, 100 * MS);
	else if (lock)
		wait_us = Min(wait_us, 1000 * MS) + 200 * MS;
	else
	{
		wait_us += guard->timed_out ? 4 * guard->timeout_us : 1000 * MS;
		guard_log(guard, "look after a stream");
	}
	if (guard->error && (job->task == TASK_RECOUNT || job->task == TASK_SWEEP))
		recount_reset(&live->recount);
	set_time(live, job->task, clock_now() + wait_us);
}

static void
run_task(LiveStream *live, TimestampTz now)
{
	Job job = {.live = live, .task = first_task(live), .started = now, .again_at = DT_NOEND};
	Guard guard = guard_for(live->stream);
	bool done;

	if (job.task == TASK_QUERIES)
		guard.timeout_us = Max(live->def->qos.batch_timeout_us, 1000 * MS);
	done = guard_run(&guard, do_job, &job) && !job.locked;
	if (job.gone)
	{
		live_stream_forget(live);
		return;
	}

	if (done)
	{
		live->task_failures = 0;
		set_time(live, job.task, job.again_at);
	}
	else
		put_off(&job, &guard);
	if (done && job.task == TASK_RELOAD)
	{
		upkeep_by(live, TASK_QUERIES, now);
		upkeep_by(live, TASK_SWEEP, next_sweep_at(now, 0));
		if (balance_follow_joins(live))
			return;
	}
	live_stream_look(live->stream);
	live_stream_update_readiness(live);
}

void
upkeep_run(TimestampTz now)
{
	TimestampTz started = now;
	TimestampTz until;

	if (upkeep_next_at() > now)
		return;
	until = now + Min(TURN_US, engine_slack_us(this_worker.engine, now));
	do
	{
		run_task(pairingheap_container(LiveStream, by_task, pairingheap_first(&agenda)), now);
		now = clock_now();
	} while (upkeep_next_at() <= started && now < until);
	engine_overhead(this_worker.engine, now - started);
}
