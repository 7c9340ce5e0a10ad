/*
 * upkeep.c
 *		Runs the agenda's due tasks between batches.
 *
 * Each task is a short transaction that waits for no lock.  One that cannot be done
 * is put off, for longer each time, and the stream's other tasks go on.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "base/clock.h"
#include "worker/agenda.h"
#include "worker/balance.h"
#include "worker/guard.h"
#include "worker/news.h"
#include "worker/ownership.h"
#include "worker/query_upkeep.h"
#include "worker/tasks.h"
#include "worker/upkeep.h"
#include "worker/worker.h"

#define TURN_US (5 * MS)

/* However busy the streams are, a turn may last this share of the time since the last one. */
#define LEAST_SHARE 0.1

static void
put_off(const TaskStep *step, const Guard *guard)
{
	LiveStream *live = step->live;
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
	if (guard->error && (step->task == TASK_RECOUNT || step->task == TASK_SWEEP))
		recount_reset(&live->recount);
	if (guard->error && step->task == TASK_DEDUP)
		live->dedup_place = (KeyPlace){DT_NOBEGIN, PG_INT64_MIN};
	agenda_set(live, step->task, clock_now() + wait_us);
}

static void
run_task(LiveStream *live, TimestampTz now, TimestampTz until)
{
	TaskStep step = {
		.live = live, .task = agenda_first_task(live), .started = now, .again_at = DT_NOEND};
	Guard guard = guard_for(live->stream);
	bool done;

	if (step.task == TASK_QUERIES)
	{
		query_upkeep_run(live, until);
		news_look_at(live->stream);
		return;
	}
	done = guard_run(&guard, task_step, &step) && !step.locked;
	if (step.gone)
	{
		ownership_forget(live);
		return;
	}

	if (done)
	{
		worker_note_commit();
		live->task_failures = 0;
		agenda_set(live, step.task, step.again_at);
	}
	else
		put_off(&step, &guard);
	if (done && step.task == TASK_RELOAD)
	{
		agenda_due_by(live, TASK_QUERIES, now);
		if (live->def->dedup.key != NIL)
			agenda_due_by(live, TASK_DEDUP, now);
		agenda_due_by(live, TASK_SWEEP, task_next_sweep_at(now, 0));
		if (balance_follow_joins(live))
			return;
	}
	news_look_at(live->stream);
	live_stream_update_readiness(live);
}

void
upkeep_run(TimestampTz now)
{
	static TimestampTz last_ended;
	TimestampTz started = now;
	TimestampTz until;

	if (agenda_next_at() > now)
		return;
	until = now + Min(TURN_US, Max(engine_slack_us(this_worker.engine, now),
								   (int64) (LEAST_SHARE * (double) (now - last_ended))));
	do
	{
		run_task(agenda_first_stream(), now, until);
		now = clock_now();
	} while (agenda_next_at() <= started && now < until);
	last_ended = now;
	engine_overhead(this_worker.engine, now - started);
}
