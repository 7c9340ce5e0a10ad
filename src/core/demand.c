/*
 * demand.c
 *		Builds and walks the demand curve.
 *
 * Earliest deadline first meets every deadline if, for each, the work due by then
 * fits the time left.  That work is the rows waiting, and the rows still to come
 * on flows whose deadline is short enough to overtake them.
 */
#include "core/demand.h"

#include <stdlib.h>

#include "core/adaptor.h"

/* Costs are estimates, so only this share of the time is planned. */
#define PLANNED_SHARE 0.92

/* Inside the margin, this share of what is left is planned, so that quality falls smoothly. */
#define MARGIN_SHARE 0.3

/* The margin grows by this share of the deadline for each unit of spread, up to a limit. */
#define SPREAD_MARGIN 0.45
#define MOST_SPREAD_MARGIN 0.25

#define MOST_LOST_SHARE 0.3
#define LEAST_FREE_SHARE 0.02

static Demand *
append(Plan *plan, Flow *flow, double left_us)
{
	Demand *demand = &plan->demands[plan->count++];

	*demand = (Demand){.flow = flow, .left_us = left_us};
	return demand;
}

/* The share of its guaranteed rows that the flow's guaranteed time pays for at today's cost. */
static double
affordable_share(const Flow *flow)
{
	const FlowGuarantee *terms = &flow->budget.terms;
	double needed = terms->rows_per_s * flow_row_us(flow, 1, 0) / 1e6;

	return needed > terms->cpu_share ? terms->cpu_share / needed : 1;
}

/*
 * The rows that run with the oldest one, however much later they are due.  Among
 * hundreds of flows that is most of a backlog.  Half of the least batch is counted:
 * more would run batches early, and so pay for more of them.
 */
static double
first_batch_rows(const Flow *flow)
{
	return (flow_least_batch_us(flow) - flow->cost.fixed_us) / 2 /
		   flow_row_us(flow, flow->grant.quality.load, flow->downstream_us);
}

/*
 * At most pieces + 1 demands, each due with its first bucket, as a batch would be.  Rows that
 * the guarantee will take in time are left out.
 */
static void
collect_backlog(Engine *engine, Flow *flow, int pieces)
{
	const BacklogSummary *backlog = &flow->backlog;
	const Budget *budget = &flow->budget;
	int64_t late_before_us = engine->now_us - flow->spec.deadline_us;
	int stride = (backlog->count + pieces - 1) / pieces;
	double counted = (double) summary_rows_before(backlog, late_before_us);
	double affordable = affordable_share(flow);
	double early_rows = first_batch_rows(flow);
	double rows = 0;
	Demand *demand = NULL;

	if (counted > 0 && !flow->spec.drop_late)
		append(&engine->plan, flow, 0)->rows = counted;
	for (int i = 0; i < backlog->count; i++)
	{
		const SummaryBucket *bucket = &backlog->buckets[i];
		double first_us = (double) (bucket->first_us - late_before_us);
		double last_us = (double) (bucket->last_us - late_before_us);
		double covered = affordable * (budget->rows + budget->terms.rows_per_s * last_us / 1e6);

		rows += (double) bucket->rows;
		if (last_us <= 0 || rows - covered <= counted)
			continue;
		if (demand == NULL || (i % stride == 0 && rows > early_rows))
		{
			double fixed_us = demand == NULL ? flow->cost.fixed_us : 0;

			demand = append(&engine->plan, flow, (fmax(0, first_us) + last_us) / 2);
			demand->fixed_us = fixed_us;
		}
		demand->rows += rows - covered - counted;
		counted = rows - covered;
	}
}

static void
collect_flow(Engine *engine, Flow *flow, int pieces)
{
	Budget *budget = &flow->budget;
	int64_t now_us = engine->now_us;

	/* The lower of the two, so that a burst that is over is not expected again. */
	double expected =
		fmin(rate_per_us(&flow->recent_rate, now_us), rate_per_us(&flow->rate, now_us));

	flow->plan.rows_per_us = 0;
	if (flow->blocked_until_us > now_us)
		return;
	expected -= rate_per_us(&flow->fed_rate, now_us);
	if (budget_exists(budget))
	{
		double affordable = affordable_share(flow);
		double reserved = affordable * budget->terms.rows_per_s / 1e6;

		budget_refill(budget, now_us, flow->backlog.rows);
		if ((double) flow->backlog.rows <= affordable * budget->rows)
			reserved = fmax(0, fmin(reserved, expected));
		engine->plan.reserved_share += reserved * flow_row_us(flow, 1, flow->committed_us);
		expected -= reserved;
		if (budget->terms.paced && affordable >= 1)
			return;
	}
	if (flow->backlog.rows > 0)
		collect_backlog(engine, flow, pieces);
	flow->plan.rows_per_us = fmax(0, expected);
}

/* One flow's overrun delays every other, so the margins of all go by the same spread. */
static double
backlog_spread(const Engine *engine)
{
	double work_us = 0;
	double spread_us = 0;

	for (int i = 0; i < engine->active_count; i++)
	{
		const Flow *flow = engine->active[i];
		double backlog_us = flow_backlog_us(flow);

		work_us += backlog_us;
		spread_us += backlog_us * cost_model_spread(&flow->cost);
	}
	return work_us > 0 ? spread_us / work_us : 0;
}

static int
compare_demands(const void *a, const void *b)
{
	double a_us = ((const Demand *) a)->left_us;
	double b_us = ((const Demand *) b)->left_us;

	return (a_us > b_us) - (a_us < b_us);
}

void
demand_collect(Engine *engine)
{
	Plan *plan = &engine->plan;
	int waiting = engine->due.count + engine->behind.count + engine->reserved.count +
				  engine->gathering.count + engine->timers.count;
	int pieces = DEMANDS_PER_FLOW - 2 + DEMANDS_SHARED / (waiting + 1);
	double horizon_us = 0;

	plan->count = 0;
	plan->reserved_share = 0;
	plan->lost_share = fmin(MOST_LOST_SHARE, rate_per_us(&engine->lost_rate, engine->now_us));
	for (int i = 0; i < engine->active_count; i++)
		collect_flow(engine, engine->active[i], pieces);

	plan->spread = backlog_spread(engine);
	for (int i = 0; i < plan->count; i++)
		horizon_us = fmax(horizon_us, plan->demands[i].left_us);
	for (int i = 0; i < engine->active_count; i++)
	{
		Flow *flow = engine->active[i];
		double deadline_us = (double) flow->spec.deadline_us;

		if (flow->plan.rows_per_us > 0 && deadline_us < horizon_us)
			append(plan, flow, deadline_us)->rows_per_us = flow->plan.rows_per_us * PLANNED_SHARE;
	}
	if (plan->count > 1)
		qsort(plan->demands, (size_t) plan->count, sizeof(Demand), compare_demands);
}

void
demand_set_price(Engine *engine, double price)
{
	for (int i = 0; i < engine->active_count; i++)
	{
		Flow *flow = engine->active[i];

		flow->plan.row_us =
			flow_row_us(flow, adaptor_quality(engine, flow, price).load, flow->committed_us);
	}
}

Demand *
demand_next(const Plan *plan, DemandWalk *walk)
{
	while (walk->next < plan->count)
	{
		Demand *demand = &plan->demands[walk->next++];
		const FlowPlan *flow_plan = &demand->flow->plan;
		double expected_us;

		if (flow_plan->behind)
			continue;
		expected_us = walk->load * (demand->left_us - walk->left_us);
		walk->expected_us += expected_us;
		walk->work_us += expected_us + demand->fixed_us + demand->rows * flow_plan->row_us;
		walk->load += demand->rows_per_us * flow_plan->row_us;
		walk->left_us = demand->left_us;
		if (demand->rows > 0 && demand->left_us > 0)
			return demand;
	}
	return NULL;
}

double
demand_time_us(const Plan *plan, const Demand *demand, double set_aside)
{
	double spread_share = fmin(MOST_SPREAD_MARGIN, SPREAD_MARGIN * plan->spread);
	double margin_us =
		flow_margin_us(demand->flow) + spread_share * (double) demand->flow->spec.deadline_us;
	double free_share = 1 - plan->lost_share - plan->reserved_share - set_aside;

	return fmax(LEAST_FREE_SHARE, free_share) *
		   fmax(PLANNED_SHARE * (demand->left_us - margin_us),
				MARGIN_SHARE * fmax(demand->left_us, margin_us / 2));
}
