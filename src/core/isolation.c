/*
 * isolation.c
 *		Finds the flows that cause an overload, and what is left for them.
 *
 * Under plain EDF the overdue rows of one flow sort first for ever.  Such a flow
 * is taken out of the order before that happens.  It then gets the time that the
 * others leave, and turns of its own so that it is never starved.
 */
#include "core/isolation.h"

#include "core/demand.h"
#include "core/sizing.h"

#define ROUNDS 8

/* A flow with this share of another's work is about as heavy. */
#define LIKE_WEIGHT 0.85

/* The share of the worker that the flows which are behind divide, on top of any CATCH_UP. */
#define BASE_SHARE 0.05

/* A flow whose load would fit gets this multiple of it, so that it catches up. */
#define CATCH_UP 1.4

static double
recent_load(const Engine *engine, const Flow *flow)
{
	return rate_per_us(&flow->recent_rate, engine->now_us) * flow->plan.row_us;
}

/* Rows that are late already would go first, and hold up whatever arrives next. */
static void
set_aside_late(Engine *engine)
{
	for (int i = 0; i < engine->plan.count && engine->plan.demands[i].left_us <= 0; i++)
	{
		const Demand *demand = &engine->plan.demands[i];
		Flow *flow = demand->flow;

		if (demand->rows * flow->plan.row_us > sizing_longest_us(engine, flow) / 2)
			flow->plan.behind = true;
	}
}

/* Returns by how much the worst deadline is overrun, and sets each flow's part in it. */
static double
worst_overrun_us(Engine *engine)
{
	const Plan *plan = &engine->plan;
	const Demand *worst = NULL;
	const Demand *demand;
	DemandWalk walk = {0};
	double overrun_us = 0;

	while ((demand = demand_next(plan, &walk)) != NULL)
	{
		/* A little work at the very edge is what a stall leaves, not an overload. */
		double over_us =
			walk.work_us - fmax(demand_time_us(plan, demand, 0), flow_margin_us(demand->flow));

		if (over_us > overrun_us)
		{
			overrun_us = over_us;
			worst = demand;
		}
	}
	if (worst == NULL)
		return 0;

	for (int i = 0; i < engine->active_count; i++)
		engine->active[i]->plan.due_us = 0;
	for (demand = plan->demands; demand <= worst; demand++)
	{
		FlowPlan *flow_plan = &demand->flow->plan;
		double rows = demand->rows + demand->rows_per_us * (worst->left_us - demand->left_us);

		if (!flow_plan->behind)
			flow_plan->due_us += demand->fixed_us + rows * flow_plan->row_us;
	}
	return overrun_us;
}

/* The heaviest flows are to blame.  Among those of like weight, the least important go first. */
static void
set_aside_heaviest(Engine *engine, double overrun_us)
{
	double heavy_us = 0;
	double priority = INFINITY;

	for (int i = 0; i < engine->active_count; i++)
		heavy_us = fmax(heavy_us, engine->active[i]->plan.due_us * LIKE_WEIGHT);
	for (int i = 0; i < engine->active_count; i++)
		if (engine->active[i]->plan.due_us >= heavy_us)
			priority = fmin(priority, engine->active[i]->spec.priority);
	for (int i = 0; i < engine->active_count && overrun_us > 0; i++)
	{
		Flow *flow = engine->active[i];

		if (flow->plan.due_us >= heavy_us && flow->spec.priority <= priority)
		{
			flow->plan.behind = true;
			overrun_us -= flow->plan.due_us;
		}
	}
}

static double
steady_load(const Flow *flow)
{
	return flow->plan.rows_per_us * flow->plan.row_us;
}

/* The share of the worker that the flows which are on time leave. */
static double
free_room(const Engine *engine)
{
	double room = 1 - BASE_SHARE - engine->plan.reserved_share - engine->plan.lost_share;

	for (int i = 0; i < engine->active_count; i++)
		if (!engine->active[i]->plan.behind)
			room -= steady_load(engine->active[i]);
	return room;
}

/*
 * When two flows do not fit together, the one that is behind stays behind.  If by
 * some accident that is the lighter one, the heavier must make way for it.
 */
static void
set_aside_usurper(Engine *engine)
{
	double room = free_room(engine) + BASE_SHARE;
	double wronged = INFINITY;
	Flow *heaviest = NULL;

	for (int i = 0; i < engine->active_count; i++)
	{
		Flow *flow = engine->active[i];
		double load = fmin(steady_load(flow),
						   rate_per_us(&flow->lasting_rate, engine->now_us) * flow->plan.row_us);

		if (flow->plan.behind && load > room)
			wronged = fmin(wronged, recent_load(engine, flow));
		if (!flow->plan.behind && (heaviest == NULL || steady_load(flow) > steady_load(heaviest)))
			heaviest = flow;
	}
	if (heaviest != NULL && wronged < LIKE_WEIGHT * steady_load(heaviest))
		heaviest->plan.behind = true;
}

/* Let in the flows whose load is above low, at most high, and fits.  Returns the room left. */
static double
share_room(Engine *engine, double room, double low, double high)
{
	for (int i = 0; i < engine->active_count; i++)
	{
		Flow *flow = engine->active[i];
		double load = flow->plan.behind ? recent_load(engine, flow) : 0;

		if (load > low && load <= fmin(high, room))
		{
			double share = fmin(room, load * CATCH_UP);

			flow->plan.turn_share += share;
			engine->plan.turn_share += share;
			room -= share;
		}
	}
	return room;
}

/* Others may be shed for a flow that can catch up, but not for one that never will. */
static void
share_turns(Engine *engine)
{
	Plan *plan = &engine->plan;
	double room = free_room(engine);
	double fair;
	int behind = 0;

	for (int i = 0; i < engine->active_count; i++)
		behind += engine->active[i]->plan.behind;
	plan->turn_share = 0;
	if (behind == 0)
		return;

	plan->turn_share = BASE_SHARE;
	for (int i = 0; i < engine->active_count; i++)
		engine->active[i]->plan.turn_share = BASE_SHARE / behind;
	fair = fmax(0, room / behind);
	share_room(engine, share_room(engine, room, 0, fair), fair, INFINITY);
}

void
isolation_plan(Engine *engine)
{
	for (int i = 0; i < engine->active_count; i++)
		engine->active[i]->plan.behind = false;
	set_aside_late(engine);
	for (int round = 0; round < ROUNDS; round++)
	{
		double overrun_us = worst_overrun_us(engine);

		if (overrun_us <= 0)
			break;
		set_aside_heaviest(engine, overrun_us);
	}
	set_aside_usurper(engine);
	share_turns(engine);
}
