/*
 * ownership.h
 *		How a worker takes up a stream, and lets it go.
 */
#ifndef DSQOS_WORKER_OWNERSHIP_H
#define DSQOS_WORKER_OWNERSHIP_H

#include "worker/live_stream.h"

/* The stream runs no batch until its TASK_RELOAD is done. */
extern LiveStream *ownership_adopt(Oid stream);

/* Frees live, and all that this worker holds for it.  The slot stays. */
extern void ownership_forget(LiveStream *live);

#endif
