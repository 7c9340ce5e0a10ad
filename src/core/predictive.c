/*
 * predictive.c
 *		Finds the best quality at which every deadline in the backlog is met.
 *
 * Nothing is tuned and nothing is integrated.  If rows cost more than was thought,
 * the backlog grows, the cost model follows, and the next plan sheds more.
 */
#include "core/predictive.h"

#include "core/adaptor.h"
#include "core/demand.h"

/*
 * An excess is shed within this long of its arrival, and the rows behind it run
 * whole.  As many rows are processed, but with a long deadline shedding does not
 * drag on after the overload is over.
 */
#define SHED_WITHIN_US 400000.0
#define SHED_OVER_AT_LEAST_US 100000.0

static double
allowed_work_us(const Plan *plan, const Demand *demand, const DemandWalk *full)
{
	double full_us = full->work_us;
	double time_us = demand_time_us(plan, demand, plan->turn_share);
	double age_us = (double) demand->flow->spec.deadline_us - demand->left_us;
	double window_us =
		demand->flow->spec.even ? time_us : fmax(SHED_WITHIN_US - age_us, SHED_OVER_AT_LEAST_US);
	double optional_us;

	/* No shedding would save this deadline. */
	if (demand->least_us > fmax(time_us, demand->left_us))
		return INFINITY;
	if (full_us <= time_us)
		return INFINITY;

	/* Rows that have yet to arrive can only be shed as they come. */
	window_us += (time_us - window_us) * full->expected_us / full_us;
	optional_us = fmax(0, time_us - demand->least_us) * fmin(1, window_us / time_us);
	return demand->least_us +
		   (full_us - demand->least_us) * optional_us / (optional_us + full_us - time_us);
}

static bool
demands_fit(Engine *engine, double price, double tolerance_us)
{
	DemandWalk walk = {0};
	const Demand *demand;

	demand_set_price(engine, price);
	while ((demand = demand_next(&engine->plan, &walk)) != NULL)
		if (walk.work_us > demand->allowed_us + tolerance_us)
			return false;
	return true;
}

double
predictive_price(Engine *engine)
{
	Plan *plan = &engine->plan;
	DemandWalk walk = {0};
	Demand *demand;

	plan->excess = 0;
	demand_set_price(engine, INFINITY);
	while ((demand = demand_next(plan, &walk)) != NULL)
	{
		demand->allowed_us = allowed_work_us(plan, demand, &walk);
		plan->excess = fmax(plan->excess, 1 - demand->allowed_us / walk.work_us);
	}
	return plan->excess > 0 ? adaptor_search(engine, demands_fit, 1.0) : INFINITY;
}
