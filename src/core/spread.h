/*
 * spread.h
 *		When a worker gives flows to the idlest of the others, and which.
 *
 * A worker's load is the sum of its flows' loads, each counted up to 1.
 */
#ifndef DSQOS_CORE_SPREAD_H
#define DSQOS_CORE_SPREAD_H

#include <stdbool.h>
#include <stdint.h>

/* The difference in load that moves should close now, or 0. */
extern double spread_gap(double own_load, double least_load, int64_t since_move_us,
						 int64_t control_period_us);

/* Whether this load should follow the load already moved. */
extern bool spread_takes(double gap, double moved, double load);

#endif
