/*
 * open_stream.h
 *		Locks and opens a stream for a batch or a task.
 */
#ifndef DSQOS_WORKER_OPEN_STREAM_H
#define DSQOS_WORKER_OPEN_STREAM_H

#include "worker/live_stream.h"

/*
 * Takes, without waiting, the locks for running the stream's queries, and opens its
 * table.  NULL if one is held, if a joined stream is still on another worker, or, with
 * *stale set, if the definition is out of date.
 */
extern Relation open_stream(LiveStream *live, bool *stale);

#endif
