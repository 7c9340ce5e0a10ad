/*
 * scheduler.c
 *		Keeps each flow with rows in one of four queues, and picks among them.
 *
 *	reserved	within its guarantee: ahead of everything else
 *	due			in the order of the configured scheduler
 *	behind		overloaded: in spare time, and in turns at its share
 *	gathering	waiting a moment for a batch worth running
 *
 * Turns are kept on a clock that runs with real time, and jumps ahead when a
 * flow runs in spare time, so that spare time is never held against it later.
 */
#include "core/scheduler.h"

#define GATHER_SHARE 0.05
#define LONGEST_GATHER_US 50000.0
#define PROMPT_GATHER_US 8000.0

/* Rates a second: rows start to gather at GATHER_FROM_*, and wait longest at GATHER_FULLY_*. */
#define GATHER_FROM_ROWS 1000.0
#define GATHER_FULLY_ROWS 5000.0
#define GATHER_FROM_BATCHES 1000.0
#define GATHER_FULLY_BATCHES 3000.0

static double
ramp(double value, double from, double to)
{
	return fmin(1, fmax(0, (value - from) / (to - from)));
}

/* The least time from the start of one batch to the start of the next. */
static double
gather_us(const Engine *engine, const Flow *flow)
{
	double rows_per_s = rate_per_us(&flow->recent_rate, engine->now_us) * 1e6;
	double batches_per_s = rate_per_us(&engine->batch_rate, engine->now_us) * 1e6;
	double longest_us = fmin(flow->spec.prompt ? PROMPT_GATHER_US : LONGEST_GATHER_US,
							 GATHER_SHARE * (double) flow->spec.deadline_us);

	if (budget_exists(&flow->budget))
		longest_us = fmin(longest_us, (double) flow->budget.terms.period_us);
	return longest_us * fmax(ramp(rows_per_s, GATHER_FROM_ROWS, GATHER_FULLY_ROWS),
							 ramp(batches_per_s, GATHER_FROM_BATCHES, GATHER_FULLY_BATCHES));
}

static bool
is_gathering(const Engine *engine, const Flow *flow)
{
	/* The second test ends the wait if the clock has been set back. */
	return engine->now_us < flow->gather_until_us && engine->now_us >= flow->grant.at_us &&
		   flow_backlog_us(flow) < (double) (flow->gather_until_us - flow->grant.at_us);
}

static void
place_unreserved(Engine *engine, Flow *flow)
{
	SchedulerKind kind = engine->config.scheduler;

	if (flow->plan.measure_first)
		flow_queue_put(&engine->due, &flow->turn, INT64_MIN, flow_due_us(flow));
	else if (kind == SCHEDULER_FIFO)
		flow_queue_put(&engine->due, &flow->turn, flow_oldest_us(flow), 0);
	else if (kind == SCHEDULER_RDM)
		flow_queue_put(&engine->due, &flow->turn, flow->spec.deadline_us, flow_oldest_us(flow));
	else if (!flow->plan.behind)
		flow_queue_put(&engine->due, &flow->turn, flow_due_us(flow), flow_oldest_us(flow));
	else
	{
		if (flow->turn.queue != &engine->behind && flow->next_turn_us < engine->turn_clock_us)
			flow->next_turn_us = engine->turn_clock_us;
		flow_queue_put(&engine->behind, &flow->turn, flow->next_turn_us, flow_due_us(flow));
	}
}

static void
place_guaranteed(Engine *engine, Flow *flow)
{
	int64_t rows_at_us;
	int64_t time_at_us;

	budget_refill(&flow->budget, engine->now_us, flow->backlog.rows);
	rows_at_us = budget_rows_at_us(&flow->budget, flow->backlog.rows);
	time_at_us = budget_time_at_us(&flow->budget);
	if (rows_at_us <= engine->now_us && time_at_us <= engine->now_us)
	{
		int64_t delay_us = flow->budget.terms.delay_us;

		flow_queue_put(&engine->reserved, &flow->turn,
					   delay_us > 0 ? flow_oldest_us(flow) + delay_us : flow_due_us(flow), 0);
		return;
	}

	flow_queue_put(&engine->timers, &flow->timer,
				   rows_at_us > engine->now_us ? rows_at_us : time_at_us, 0);
	if (flow->budget.terms.paced && rows_at_us > engine->now_us)
		flow_queue_leave(&flow->turn);
	else
		place_unreserved(engine, flow);
}

void
scheduler_place(Engine *engine, Flow *flow)
{
	flow_queue_leave(&flow->timer);
	if (flow->backlog.rows == 0)
		flow_queue_leave(&flow->turn);
	else if (flow->blocked_until_us > engine->now_us)
	{
		flow_queue_leave(&flow->turn);
		flow_queue_put(&engine->timers, &flow->timer, flow->blocked_until_us, 0);
	}
	else if (is_gathering(engine, flow))
		flow_queue_put(&engine->gathering, &flow->turn, flow->gather_until_us, 0);
	else if (budget_exists(&flow->budget))
		place_guaranteed(engine, flow);
	else
		place_unreserved(engine, flow);
}

/* A wait that ends at a time on the old clock would otherwise last the whole step longer. */
static void
set_clock_back(Engine *engine, int64_t now_us)
{
	int64_t step_us = engine->now_us - now_us;

	engine->now_us = now_us;
	for (int i = 0; i < engine->active_count; i++)
	{
		Flow *flow = engine->active[i];

		if (flow->blocked_until_us > now_us && flow->blocked_until_us != TIME_NEVER)
			flow->blocked_until_us -= step_us;
		scheduler_place(engine, flow);
	}
}

void
scheduler_advance(Engine *engine, int64_t now_us, bool hurry)
{
	const QueueEntry *entry;

	/* A small step may be only a stale reading, and is not worth a look at every flow. */
	if (now_us < engine->now_us - (int64_t) LONGEST_GATHER_US)
		set_clock_back(engine, now_us);
	if (now_us > engine->now_us)
		engine->turn_clock_us += now_us - engine->now_us;
	engine->now_us = now_us;

	while ((entry = flow_queue_first(&engine->timers)) != NULL && entry->key <= now_us)
		scheduler_place(engine, entry->flow);
	while ((entry = flow_queue_first(&engine->gathering)) != NULL &&
		   (hurry || entry->key <= now_us))
	{
		entry->flow->gather_until_us = INT64_MIN;
		scheduler_place(engine, entry->flow);
	}
}

Flow *
scheduler_pick(const Engine *engine)
{
	const QueueEntry *reserved = flow_queue_first(&engine->reserved);
	const QueueEntry *due = flow_queue_first(&engine->due);
	const QueueEntry *behind = flow_queue_first(&engine->behind);
	const Flow *flow;

	if (reserved != NULL)
		return reserved->flow;
	if (behind == NULL)
		return due != NULL ? due->flow : NULL;
	if (due == NULL)
		return behind->flow;

	/* A turn waits if even its smallest batch would make another flow late. */
	flow = behind->flow;
	if (behind->key <= engine->turn_clock_us &&
		engine->plan.spare_us > 2 * flow->cost.fixed_us + flow->cost.per_row_us)
		return behind->flow;
	return due->flow;
}

int64_t
scheduler_wake_us(const Engine *engine)
{
	const QueueEntry *timer = flow_queue_first(&engine->timers);
	const QueueEntry *gathering = flow_queue_first(&engine->gathering);
	int64_t wake_us = timer != NULL ? timer->key : TIME_NEVER;

	return gathering != NULL && gathering->key < wake_us ? gathering->key : wake_us;
}

void
scheduler_charge(Engine *engine, Flow *flow, const BatchReport *report)
{
	double spent_us = fmax(0, (double) (report->ended_us - report->started_us));

	if (flow->grant.by_share)
	{
		/* Turns that were missed are made up for, but only the latest. */
		int64_t earliest_us = engine->turn_clock_us - (int64_t) LONGEST_GATHER_US;

		if (flow->next_turn_us > engine->turn_clock_us)
			engine->turn_clock_us = flow->next_turn_us;
		if (flow->next_turn_us < earliest_us)
			flow->next_turn_us = earliest_us;
		flow->next_turn_us += (int64_t) (spent_us / flow->plan.turn_share);
		engine->plan.spare_us -= spent_us;
	}

	rate_add(&engine->batch_rate, report->ended_us, 1);
	flow->gather_until_us = INT64_MIN;
	if (report->taken >= flow->grant.backlog_rows)
		flow->gather_until_us = flow->grant.at_us + (int64_t) gather_us(engine, flow);
}
