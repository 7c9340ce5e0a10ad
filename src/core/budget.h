/*
 * budget.h
 *		Enforces a FlowGuarantee: a constant-bandwidth server in rows and in time.
 */
#ifndef DSQOS_CORE_BUDGET_H
#define DSQOS_CORE_BUDGET_H

#include "core/engine_types.h"

/* All zeroes is no guarantee. */
typedef struct Budget
{
	FlowGuarantee terms;
	double rows;    /* that may run now without being shed */
	double time_us; /* for which they go ahead of unreserved work */
	int64_t at_us;
} Budget;

extern void budget_set(Budget *budget, const FlowGuarantee *terms, int64_t now_us);
extern void budget_refill(Budget *budget, int64_t now_us, int64_t backlog_rows);
extern void budget_spend(Budget *budget, int64_t rows, double spent_us, double fixed_us);

/* When, as of the last refill, it has a batch's worth of rows, and time to run them. */
extern int64_t budget_rows_at_us(const Budget *budget, int64_t backlog_rows);
extern int64_t budget_time_at_us(const Budget *budget);

static inline bool
budget_exists(const Budget *budget)
{
	return budget->terms.rows_per_s > 0;
}

#endif
