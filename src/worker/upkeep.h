/*
 * upkeep.h
 *		Runs the agenda's due tasks between batches.
 */
#ifndef DSQOS_WORKER_UPKEEP_H
#define DSQOS_WORKER_UPKEEP_H

#include "datatype/timestamp.h"

/* Does due tasks for as long as the streams can spare, and at least one. */
extern void upkeep_run(TimestampTz now);

#endif
