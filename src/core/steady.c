/*
 * steady.c
 *		A price that moves slowly, for flows whose keys should be kept whole.
 *
 * The planner's price fills the deadline, so it must follow every change of cost, and a key near
 * the chance flickers.  This price leaves some of the worker idle instead.  The backlog stays
 * short, and the rest of the deadline absorbs the noise.  All steady flows share it, so that
 * streams that are joined on a key keep the same keys.
 */
#include "core/steady.h"

#include "core/adaptor.h"

#define UTILIZATION 0.94
#define REVIEW_US 25000
#define LONGEST_GAP_US 250000
#define LONGEST_MEMORY_US 4000000.0

/* A change by this factor is a new load, not noise. */
#define NEW_LOAD 1.35

/* Once rows have waited for this share of their deadline, the planner's price bounds it. */
#define PATIENCE 0.4

static bool
is_sustainable(Engine *engine, double price, double utilization)
{
	double load = engine->plan.lost_share;

	for (int i = 0; i < engine->active_count; i++)
	{
		const Flow *flow = engine->active[i];

		load += rate_per_us(&flow->recent_rate, engine->now_us) *
				flow_row_us(flow, adaptor_quality(engine, flow, price).load, 0);
	}
	return load <= utilization;
}

static void
review(Engine *engine, SteadyPrice *steady)
{
	double target = adaptor_search(engine, is_sustainable, UTILIZATION);
	double elapsed_us = (double) (engine->now_us - steady->reviewed_us);
	double memory_us = fmin(LONGEST_MEMORY_US, (double) (engine->now_us - steady->began_us) / 3);

	steady->reviewed_us = engine->now_us;

	/* A burst that fits its deadline is not shed, so only the planner starts the shedding. */
	if (!isfinite(target) || target == 0 || (steady->price == 0 && !isfinite(engine->price)))
		steady->price = 0;
	else if (target > steady->price * NEW_LOAD || target < steady->price / NEW_LOAD)
	{
		if (steady->price == 0)
			steady->held_since_us = engine->now_us;
		steady->price = target;
		steady->began_us = engine->now_us;
	}
	else
		steady->price += (target - steady->price) * elapsed_us / (elapsed_us + memory_us);
}

/* One large commit has a high rate for a moment, but the planner knows better what fits. */
static bool
keeps_arriving(const Engine *engine, const Flow *flow)
{
	int64_t last_us = flow->recent_rate.at_us;

	return last_us > engine->steady.held_since_us + REVIEW_US &&
		   engine->now_us - last_us < LONGEST_GAP_US;
}

double
steady_price(Engine *engine, const Flow *flow)
{
	SteadyPrice *steady = &engine->steady;
	double waited_us = (double) (engine->now_us - flow_oldest_us(flow));

	if (engine->now_us - steady->reviewed_us >= REVIEW_US)
		review(engine, steady);
	if (steady->price == 0 || !keeps_arriving(engine, flow))
		return engine->price;
	return waited_us < PATIENCE * (double) flow->spec.deadline_us
			   ? steady->price
			   : fmin(steady->price, engine->price);
}
