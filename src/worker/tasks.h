/*
 * tasks.h
 *		The upkeep of a stream's own table and definition, one step at a time.
 */
#ifndef DSQOS_WORKER_TASKS_H
#define DSQOS_WORKER_TASKS_H

#include "worker/live_stream.h"

#define MS INT64CONST(1000)

typedef struct TaskStep
{
	LiveStream *live;
	UpkeepTask task;
	TimestampTz started;
	TimestampTz again_at; /* when the task is next due, if this step commits */
	bool locked;          /* nothing was done, for want of a lock or a current definition */
	bool gone;            /* the table is no longer a stream */
} TaskStep;

/* Does a TaskStep, as the work of guard_run(). */
extern bool task_step(void *argument);

/* Schedules what a batch, which emptied so many pages, gives rise to. */
extern void tasks_after_batch(LiveStream *live, int64 pages, int64 backlog_rows, TimestampTz now);

/* took_us is how long the last recount took, or 0. */
extern TimestampTz task_next_sweep_at(TimestampTz now, int64 took_us);

#endif
