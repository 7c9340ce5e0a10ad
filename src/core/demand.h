/*
 * demand.h
 *		The work that falls due, in order of deadline, and the time there is for it.
 */
#ifndef DSQOS_CORE_DEMAND_H
#define DSQOS_CORE_DEMAND_H

#include "core/flow.h"

/* A plan needs room for this many demands. */
#define DEMANDS_SHARED 2048
#define DEMANDS_PER_FLOW 4

/* A walk along the plan's demands.  Start from all zeroes. */
typedef struct DemandWalk
{
	int next;
	double left_us;
	double work_us;     /* due by left_us, at each flow's plan.row_us */
	double load;        /* at which expected rows add to it */
	double expected_us; /* the part of work_us that has yet to arrive */
} DemandWalk;

extern void demand_collect(Engine *engine);

/* Sets each flow's plan.row_us for this price. */
extern void demand_set_price(Engine *engine, double price);

/* The next deadline that can still be met, or NULL.  Flows that are behind do not count. */
extern Demand *demand_next(const Plan *plan, DemandWalk *walk);

/* How much work may safely be planned before it, with this share of the worker set aside. */
extern double demand_time_us(const Plan *plan, const Demand *demand, double set_aside);

#endif
