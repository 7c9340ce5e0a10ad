/*
 * reload.h
 *		Reads a stream's definition and queries into the worker.
 */
#ifndef DSQOS_WORKER_RELOAD_H
#define DSQOS_WORKER_RELOAD_H

#include "worker/live_stream.h"

typedef enum LoadOutcome
{
	LOAD_DONE,
	LOAD_LOCKED,
	LOAD_NO_STREAM /* its slot has been removed; forget it */
} LoadOutcome;

/* Needs a transaction, and writes nothing. */
extern LoadOutcome load_stream(LiveStream *live);

#endif
