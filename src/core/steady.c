/*
 * steady.c
 *		A chance of keeping a row that moves slowly, for flows whose keys should be kept whole.
 *
 * The planner fills the deadline, so it must follow every change of cost, and a key near the
 * chance flickers.  A steady flow is held near the chance that the worker can sustain, with a
 * short backlog, and the rest of its deadline absorbs the noise.  The planner still bounds it.
 */
#include "core/steady.h"

#include "core/adaptor.h"

#define REVIEW_US 25000
#define LONGEST_GAP_US 250000
#define MEMORY_US 2000000.0

/* Rows should wait for this share of their deadline, and are brought back to it over this time. */
#define WANTED_WAIT 0.15
#define CATCH_UP_US 4000000.0

/* The most that the chance changes in a second: as a rule, and once half of the deadline is used.
 */
#define DRIFT 0.025
#define HURRIED_DRIFT 0.15

/* A change by this factor is a new load, not noise, and is followed freely for this long. */
#define NEW_LOAD 1.4
#define SETTLING_US 2000000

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

static double
sustainable_keep(Engine *engine, const Flow *flow)
{
	if (engine->now_us - engine->sustainable_at_us >= REVIEW_US)
	{
		engine->sustainable_price = adaptor_search(engine, is_sustainable, 1.0);
		engine->sustainable_at_us = engine->now_us;
	}
	return adaptor_quality(engine, flow, engine->sustainable_price).keep;
}

static void
follow(const Engine *engine, Flow *flow, double sustainable)
{
	Steady *steady = &flow->steady;
	double deadline_us = (double) flow->spec.deadline_us;
	double waited_us = (double) (engine->now_us - flow_oldest_us(flow));
	double elapsed_us = (double) (engine->now_us - steady->followed_us);
	double age_us = (double) (engine->now_us - steady->load_began_us);
	double drift = (waited_us < deadline_us / 2 ? DRIFT : HURRIED_DRIFT) * elapsed_us / 1e6;
	double wanted;

	steady->mean +=
		(sustainable - steady->mean) * elapsed_us / (1 + elapsed_us + fmin(MEMORY_US, age_us / 3));
	wanted = steady->mean *
			 exp((WANTED_WAIT * deadline_us - waited_us) / fmax(CATCH_UP_US, 2 * deadline_us));
	if (age_us > SETTLING_US &&
		(wanted > steady->keep * NEW_LOAD || wanted < steady->keep / NEW_LOAD))
		steady->load_began_us = engine->now_us;
	if (age_us > SETTLING_US)
		wanted = fmax(steady->keep / (1 + drift), fmin(wanted, steady->keep * (1 + drift)));
	steady->keep = fmax(wanted, quality_least_keep(&flow->spec));
}

/* One large commit has a high rate for a moment, but the planner knows better what fits. */
static bool
keeps_arriving(const Engine *engine, const Flow *flow)
{
	int64_t last_us = flow->recent_rate.at_us;

	return last_us > flow->steady.held_since_us + REVIEW_US &&
		   engine->now_us - last_us < LONGEST_GAP_US;
}

Quality
steady_quality(Engine *engine, Flow *flow, Quality planned)
{
	Steady *steady = &flow->steady;
	double sustainable = sustainable_keep(engine, flow);

	if (sustainable >= 1 || engine->now_us - steady->followed_us > SETTLING_US)
		*steady = (Steady){0};

	/* A burst that fits its deadline is not shed, so only the planner starts the shedding. */
	if (steady->keep > 0)
		follow(engine, flow, sustainable);
	else if (sustainable < 1 && planned.keep < 1)
		*steady = (Steady){.keep = sustainable,
						   .mean = sustainable,
						   .held_since_us = engine->now_us,
						   .load_began_us = engine->now_us};
	steady->followed_us = engine->now_us;

	if (steady->keep == 0 || steady->keep >= planned.keep || !keeps_arriving(engine, flow))
		return planned;
	planned.load *= flow_kept_share(flow, steady->keep) / flow_kept_share(flow, planned.keep);
	planned.keep = steady->keep;
	return planned;
}
