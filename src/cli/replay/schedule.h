/*
 * schedule.h
 *		When each row of a replay is due.
 *
 * Rows are made only as they are asked for, so falling behind costs no memory.
 */
#ifndef DSQOS_CLI_REPLAY_SCHEDULE_H
#define DSQOS_CLI_REPLAY_SCHEDULE_H

#include "cli/trace/trace.h"
#include "sim/arrivals.h"

#define SCHEDULE_OVER INT64_MAX

typedef struct Schedule
{
	/* The next row. */
	int64_t due_us; /* from the start, or SCHEDULE_OVER */
	int64_t number; /* from 1 */
	TraceRow row;   /* with a trace */

	/* Set these before schedule_start(). */
	Trace *trace;      /* NULL for generated load */
	Arrivals arrivals; /* without a trace */
	double speed;      /* may be infinite */
	double copies;     /* of each row of the trace, on average */
	int64_t end_us;    /* nothing is due from then on */

	int64_t trace_rows; /* read so far */
} Schedule;

extern void schedule_start(Schedule *schedule);
extern void schedule_advance(Schedule *schedule);

#endif
