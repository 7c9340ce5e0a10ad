/*
 * upkeep.h
 *		Schedules and does each stream's work besides its batches.
 */
#ifndef DSQOS_WORKER_UPKEEP_H
#define DSQOS_WORKER_UPKEEP_H

#include "worker/live_stream.h"

/* Has the task done by that time, if it is not due sooner. */
extern void upkeep_by(LiveStream *live, UpkeepTask task, TimestampTz at);
extern void upkeep_cancel(LiveStream *live);

/* Schedules what a batch, which emptied so many pages, gives rise to. */
extern void upkeep_after_batch(LiveStream *live, int64 pages, int64 backlog_rows, TimestampTz now);

extern TimestampTz upkeep_next_at(void);

/* Does due tasks for as long as the streams can spare, and at least one. */
extern void upkeep_run(TimestampTz now);

#endif
