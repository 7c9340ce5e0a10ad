/*
 * budget.c
 *		Two token buckets.  The one in rows says which rows are within the
 *		guarantee; the one in time stops a query that has grown costly from
 *		taking more than its share ahead of the others.
 */
#include "core/budget.h"

#include <math.h>

#define LONGEST_WAIT_US 1e12

static double
period_rows(const Budget *budget)
{
	return fmax(1, budget->terms.rows_per_s * (double) budget->terms.period_us / 1e6);
}

static double
depth_rows(const Budget *budget)
{
	return period_rows(budget) + (budget->terms.paced ? 0 : (double) budget->terms.burst_rows);
}

static double
time_for_rows_us(const Budget *budget, double rows)
{
	return budget->terms.cpu_share * rows / budget->terms.rows_per_s * 1e6;
}

void
budget_set(Budget *budget, const FlowGuarantee *terms, int64_t now_us)
{
	bool fresh = !budget_exists(budget);

	/* New terms grant no new burst, or renegotiating would be a way round the rate. */
	budget->terms = *terms;
	if (!budget_exists(budget))
		*budget = (Budget){0};
	else if (fresh)
	{
		budget->rows = depth_rows(budget);
		budget->time_us = time_for_rows_us(budget, budget->rows);
		budget->at_us = now_us;
	}
}

void
budget_refill(Budget *budget, int64_t now_us, int64_t backlog_rows)
{
	double elapsed_us = fmax(0, (double) (now_us - budget->at_us));
	double waiting_rows = (double) backlog_rows;
	double most_rows;

	if (!budget_exists(budget))
		return;

	/* Rows that were kept waiting do not lose their turn, but a paced flow catches up gently. */
	if (budget->terms.paced)
		waiting_rows = fmin(waiting_rows, 2 * period_rows(budget));
	most_rows = depth_rows(budget) + waiting_rows;
	budget->rows = fmin(most_rows, budget->rows + elapsed_us * budget->terms.rows_per_s / 1e6);
	budget->time_us = fmin(time_for_rows_us(budget, most_rows),
						   budget->time_us + elapsed_us * budget->terms.cpu_share);
	budget->at_us = now_us;
}

/* cpu_share pays for one batch a period, so a smaller batch is charged only part of fixed_us. */
void
budget_spend(Budget *budget, int64_t rows, double spent_us, double fixed_us)
{
	double excused_us = fixed_us * fmax(0, 1 - (double) rows / period_rows(budget));

	budget->rows -= (double) rows;
	budget->time_us = fmax(budget->time_us - fmax(0, spent_us - excused_us),
						   -time_for_rows_us(budget, depth_rows(budget)) - spent_us);
}

static int64_t
refilled_at_us(const Budget *budget, double lacking, double per_us)
{
	if (lacking <= 0)
		return budget->at_us;
	return budget->at_us + (int64_t) fmin(LONGEST_WAIT_US, lacking / per_us) + 1;
}

int64_t
budget_rows_at_us(const Budget *budget, int64_t backlog_rows)
{
	double wanted = fmin((double) backlog_rows, floor(period_rows(budget)));

	return refilled_at_us(budget, wanted - budget->rows, budget->terms.rows_per_s / 1e6);
}

int64_t
budget_time_at_us(const Budget *budget)
{
	return refilled_at_us(budget, -budget->time_us, budget->terms.cpu_share);
}
