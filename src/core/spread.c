/*
 * spread.c
 *		The rules for moving flows between workers.
 */
#include "core/spread.h"

/* Below this load, and this difference, a move gains nothing. */
#define BUSY_LOAD 0.5
#define LEAST_GAP 0.2

/* A moved flow's rate takes this long to show at its new worker. */
#define SETTLE_US 1000000

/* Its backlog shows within this many periods, so a worker with no load by then has run dry. */
#define SHOWN_PERIODS 2
#define DRY_LOAD 0.02

double
spread_gap(double own_load, double least_load, int64_t since_move_us, int64_t control_period_us)
{
	bool shown = since_move_us >= SHOWN_PERIODS * control_period_us;
	bool settled = shown && (since_move_us >= SETTLE_US || least_load < DRY_LOAD);
	bool clock_set_back = since_move_us < 0;
	double gap = own_load - least_load;

	return (settled || clock_set_back) && own_load > BUSY_LOAD && gap >= LEAST_GAP ? gap : 0;
}

/* Moving a load narrows a gap by twice as much, so only loads well under the gap go. */
bool
spread_takes(double gap, double moved, double load)
{
	double left = gap - 2 * moved;

	return left >= LEAST_GAP && load > 0 && load < 0.75 * left;
}
