/*
 * batch_run.h
 *		The batch transaction.
 */
#ifndef DSQOS_WORKER_BATCH_RUN_H
#define DSQOS_WORKER_BATCH_RUN_H

#include "core/engine.h"

/* Carries out the engine's decision, and reports back to it. */
extern void batch_run(const Decision *decision);

#endif
