/*
 * schedule.c
 *		When each row of a replay is due.
 */
#include "cli/replay/schedule.h"

#include <math.h>

/* Rounding the running total, not each row's share, keeps a fractional factor exact. */
static int64_t
next_from_trace(Schedule *schedule)
{
	while (schedule->number > llround((double) schedule->trace_rows * schedule->copies))
	{
		if (!trace_next(schedule->trace, &schedule->row))
			return SCHEDULE_OVER;
		schedule->trace_rows++;
	}
	return (int64_t) ((double) schedule->row.offset_us / schedule->speed);
}

void
schedule_start(Schedule *schedule)
{
	schedule->number = schedule->trace_rows = 0;
	schedule_advance(schedule);
}

void
schedule_advance(Schedule *schedule)
{
	schedule->number++;
	schedule->due_us =
		schedule->trace != NULL ? next_from_trace(schedule) : arrivals_next_us(&schedule->arrivals);
	if (schedule->due_us >= schedule->end_us)
		schedule->due_us = SCHEDULE_OVER;
}
