/*
 * planner.c
 *		One plan: collect the demands, set aside the flows that cannot be on time,
 *		and find the quality at which the rest can.
 */
#include "core/planner.h"

#include "core/adaptor.h"
#include "core/demand.h"
#include "core/isolation.h"
#include "core/predictive.h"
#include "core/scheduler.h"
#include "core/sizing.h"

/* A plan lasts this long for each flow and demand in it, which bounds the time spent planning. */
#define LIFE_PER_ITEM_US 15
#define HASTENED_LIFE_PER_ITEM_US 8

/* A plan of no more items than this costs next to nothing. */
#define FREE_ITEMS 64

/* A worker that runs out of work this often is not overloaded. */
#define BRIEF_WORK_US 2000.0

static int64_t
plan_items(const Engine *engine)
{
	return (int64_t) engine->active_count + engine->plan.count;
}

static void
measure_spare(Plan *plan)
{
	DemandWalk walk = {0};
	Demand *demand;

	plan->spare_us = INFINITY;
	while ((demand = demand_next(plan, &walk)) != NULL)
	{
		demand->least_us = walk.work_us;
		plan->spare_us = fmin(plan->spare_us, demand_time_us(plan, demand, 0) - walk.work_us);
	}
}

static void
measure_slack(Plan *plan)
{
	DemandWalk walk = {0};
	const Demand *demand;

	plan->slack_us = INFINITY;
	while ((demand = demand_next(plan, &walk)) != NULL)
		plan->slack_us = fmin(plan->slack_us, demand->left_us - walk.work_us);
}

static void
make_plan(Engine *engine)
{
	bool predictive = engine->config.controller == CONTROLLER_PREDICTIVE;

	for (int i = 0; i < engine->active_count; i++)
		adaptor_appraise(engine, engine->active[i]);
	demand_collect(engine);
	demand_set_price(engine, predictive ? 0 : engine->price);
	if (engine->config.scheduler != SCHEDULER_PLAIN_EDF)
		isolation_plan(engine);
	measure_spare(&engine->plan);
	if (predictive)
	{
		engine->price = predictive_price(engine);
		demand_set_price(engine, engine->price);
	}
	measure_slack(&engine->plan);

	for (int i = 0; i < engine->active_count; i++)
	{
		Flow *flow = engine->active[i];

		if (flow->backlog.rows == 0)
			continue;

		/* No row should be shed on the strength of a cost that is still a guess. */
		if (predictive && isfinite(engine->price) && !flow->plan.behind &&
			sizing_in_doubt(engine, flow))
			flow->plan.measure_first = true;
		scheduler_place(engine, flow);
	}
}

void
planner_refresh(Engine *engine)
{
	Plan *plan = &engine->plan;

	if (engine->now_us < plan->next_us && engine->now_us >= plan->at_us)
		return;
	make_plan(engine);
	plan->at_us = engine->now_us;
	plan->next_us = plan->at_us + LIFE_PER_ITEM_US * plan_items(engine);
}

/* With thousands of quiet flows, plans would otherwise cost half as much as the batches. */
void
planner_prepare(Engine *engine, const Flow *next)
{
	Plan *plan = &engine->plan;

	if (next == NULL || !plan->busy || plan->busy_from_us > engine->now_us)
		plan->busy_from_us = engine->now_us;
	plan->busy = next != NULL;
	if (next == NULL)
		return;

	double work_us = (double) (engine->now_us - plan->busy_from_us) + flow_backlog_us(next);

	if (plan_items(engine) <= FREE_ITEMS || isfinite(engine->price) || work_us > BRIEF_WORK_US)
		planner_refresh(engine);
}

void
planner_hasten(Engine *engine)
{
	int64_t next_us =
		engine->plan.at_us + HASTENED_LIFE_PER_ITEM_US * (plan_items(engine) - FREE_ITEMS);

	if (next_us < engine->plan.next_us)
		engine->plan.next_us = next_us;
}
