/*
 * reload.h
 *		Reads a stream's definition and queries into the worker.
 */
#ifndef DSQOS_WORKER_RELOAD_H
#define DSQOS_WORKER_RELOAD_H

#include "worker/live_stream.h"

typedef enum ReloadOutcome
{
	RELOAD_DONE,
	RELOAD_LOCKED,
	RELOAD_NO_STREAM /* its slot has been removed; forget it */
} ReloadOutcome;

/* Needs a transaction, and writes nothing. */
extern ReloadOutcome reload_stream(LiveStream *live);

#endif
