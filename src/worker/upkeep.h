/*
 * upkeep.h
 *		Schedules and does each stream's work besides its batches.
 */
#ifndef DSQOS_WORKER_UPKEEP_H
#define DSQOS_WORKER_UPKEEP_H

#include "worker/live_stream.h"

/* Has the chore done by that time, if it is not due sooner. */
extern void chore_by(LiveStream *live, Chore chore, TimestampTz at);
extern void chores_cancel(LiveStream *live);

/* Schedules what a batch, which emptied so many pages, gives rise to. */
extern void chores_after_batch(LiveStream *live, int64 pages, int64 backlog_rows, TimestampTz now);

extern TimestampTz chores_next_at(void);

/* Does due chores for as long as the streams can spare, and at least one. */
extern void chores_run(TimestampTz now);

#endif
