/*
 * agenda.h
 *		When each task of each stream is due.
 */
#ifndef DSQOS_WORKER_AGENDA_H
#define DSQOS_WORKER_AGENDA_H

#include "worker/live_stream.h"

/* DT_NOEND is never. */
extern void agenda_set(LiveStream *live, UpkeepTask task, TimestampTz at);

/* Like agenda_set(), unless the task is due sooner. */
extern void agenda_due_by(LiveStream *live, UpkeepTask task, TimestampTz at);

extern void agenda_remove(LiveStream *live);

/* DT_NOEND if the agenda is empty. */
extern TimestampTz agenda_next_at(void);

/* The agenda must not be empty. */
extern LiveStream *agenda_first_stream(void);
extern UpkeepTask agenda_first_task(const LiveStream *live);

#endif
