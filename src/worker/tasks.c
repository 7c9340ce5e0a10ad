/*
 * tasks.c
 *		The upkeep of a stream's own table and definition, one step at a time.
 *
 * A step holds the stream's batch lock, and gives up if it cannot have a lock at once.
 */
#include "postgres.h"

#include "access/table.h"
#include "common/pg_prng.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lock.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "stream/dedup.h"
#include "worker/agenda.h"
#include "worker/news.h"
#include "worker/open_stream.h"
#include "worker/reload.h"
#include "worker/tasks.h"
#include "worker/watermarks.h"

#define RECLAIM_STEP_PAGES 256
#define SNAPSHOT_POLL_US (100 * MS)

/* With no arrival for this long, a stream's producers are taken to have stopped. */
#define QUIET_US (500 * MS)

/* After a recount, the next waits RECOUNT_REST times as long as it took; a sweep, SWEEP_REST. */
#define RECOUNT_REST 5
#define SWEEP_REST 2000
#define SWEEP_GAP_US (10000 * MS)
#define SWEEP_GAP_PER_STREAM_US (200 * MS)

/* While a backlog drains and nothing arrives, nobody needs the space, so batches come first. */
static void
plan_reclaim(LiveStream *live, int64 backlog_rows, TimestampTz now)
{
	if (space_has_work(&live->space, false) && live->task_at[TASK_RECLAIM] == DT_NOEND &&
		(backlog_rows == 0 || now - live->last_arrival < QUIET_US))
		agenda_set(live, TASK_RECLAIM, now);
}

void
tasks_after_batch(LiveStream *live, int64 pages, int64 backlog_rows, TimestampTz now)
{
	live->reclaim_pages = 2 * pages;
	if (live->def->dedup.key != NIL)
		agenda_due_by(live, TASK_DEDUP, now + live->def->dedup.within_us);
	plan_reclaim(live, backlog_rows, now);
}

TimestampTz
task_next_sweep_at(TimestampTz now, int64 took_us)
{
	int64 gap_us = Max(SWEEP_GAP_US, live_stream_count() * SWEEP_GAP_PER_STREAM_US);

	return now + Max(gap_us, took_us * SWEEP_REST) +
		   (int64) pg_prng_uint64_range(&pg_global_prng_state, 0, gap_us);
}

static void
do_recount(TaskStep *step, Relation stream)
{
	LiveStream *live = step->live;
	bool done = recount_step(&live->recount, stream, &live->space, live->queue_unknown);
	TimestampTz now = clock_now();
	int64 took_us = (now - step->started) * (1 + live->recount.next / RECOUNT_STEP_PAGES);

	if (live->recount.changed_queue)
		news_redescribe(live);
	if (!done)
	{
		if (step->task == TASK_RECOUNT)
			step->again_at = now;
		agenda_due_by(live, TASK_RECOUNT, now);
		return;
	}
	recount_reset(&live->recount);
	live->queue_unknown = false;
	live->recount_not_before = now + Max(MS, took_us * RECOUNT_REST);
	plan_reclaim(live, 0, now);
	if (step->task == TASK_SWEEP)
		step->again_at = task_next_sweep_at(now, took_us);
	else
		agenda_set(live, TASK_SWEEP, task_next_sweep_at(now, took_us));
}

/* A recount stops the stream's batches, so a sweep leaves a busy or a large one alone. */
static void
do_sweep(TaskStep *step, Relation stream)
{
	RunQueue queue = slot_queue(step->live->stream);

	step->again_at = task_next_sweep_at(step->started, 0);
	if (step->live->hold != STREAM_IS_RUNNING ||
		(queue.head.position == queue.tail.position &&
		 RelationGetNumberOfBlocks(stream) <= RECOUNT_STEP_PAGES))
		do_recount(step, stream);
}

static void
do_reclaim(TaskStep *step, Relation stream)
{
	LiveStream *live = step->live;
	bool quiet = step->started - live->last_arrival >= QUIET_US;
	Reclaim outcome =
		space_reclaim(&live->space, stream, Max(RECLAIM_STEP_PAGES, live->reclaim_pages), quiet);
	StreamSlot *slot = slot_acquire(live->stream);
	int64 held_us;

	if (outcome != RECLAIM_OLD_SNAPSHOT)
		slot->snapshot_held_since = 0;
	else if (slot->snapshot_held_since == 0)
		slot->snapshot_held_since = step->started;
	held_us = step->started - slot->snapshot_held_since;
	live_stream_publish(live, slot);
	slot_release(slot);

	if (outcome == RECLAIM_OLD_SNAPSHOT && held_us >= SNAPSHOT_POLL_US)
		space_provide(&live->space, stream);

	/* Most snapshots are a producer's, and gone in a moment. */
	if (outcome != RECLAIM_PROGRESS)
		step->again_at = step->started + Min(Max(held_us, 2 * MS), SNAPSHOT_POLL_US);
	else if (space_has_work(&live->space, quiet))
		step->again_at = clock_now();
	else
		agenda_due_by(live, TASK_SHRINK, step->started + QUIET_US);
}

/* Waiting rows may need old keys, so while any wait, only dedup_end() removes keys. */
static void
do_dedup(TaskStep *step)
{
	LiveStream *live = step->live;
	RunQueue queue = slot_queue(live->stream);

	if (live->def->dedup.key == NIL)
		return;
	if (live->queue_unknown || queue.head.position != queue.tail.position)
		step->again_at = step->started + QUIET_US;
	else
		step->again_at =
			clock_steady(dedup_trim(live->def, &live->dedup_place, clock_wall(step->started)));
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

/* Dead pages at the table's end would stop space_shrink(), so TASK_RECLAIM comes first. */
static void
do_shrink(TaskStep *step, Relation stream)
{
	LiveStream *live = step->live;

	if (step->started - live->last_arrival < QUIET_US)
		step->again_at = live->last_arrival + QUIET_US;
	else if (!space_may_shrink(stream))
		return;
	else if (space_dead_pages(&live->space) > 0)
		agenda_due_by(live, TASK_RECLAIM, step->started);
	else if (others_hold(stream))
		step->again_at = step->started + QUIET_US;
	else if (space_shrink(&live->space, stream))
		step->again_at = clock_now() + 20 * MS;
}

bool
task_step(void *argument)
{
	TaskStep *step = argument;
	Relation stream;
	bool stale;

	if (step->task == TASK_RELOAD)
	{
		ReloadOutcome outcome = reload_stream(step->live);

		step->locked = outcome == RELOAD_LOCKED;
		step->gone = outcome == RELOAD_NO_STREAM;
		return true;
	}

	stream = open_stream(step->live, &stale);
	step->locked = stream == NULL;
	if (stream == NULL)
		return true;
	if (step->task == TASK_RECOUNT)
		do_recount(step, stream);
	else if (step->task == TASK_RECLAIM)
		do_reclaim(step, stream);
	else if (step->task == TASK_WATERMARK)
		step->again_at = watermarks_step(step->live, step->started);
	else if (step->task == TASK_DEDUP)
		do_dedup(step);
	else if (step->task == TASK_SHRINK)
		do_shrink(step, stream);
	else
		do_sweep(step, stream);
	table_close(stream, NoLock);
	return true;
}
