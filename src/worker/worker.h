/*
 * worker.h
 *		The worker process itself.
 */
#ifndef DSQOS_WORKER_WORKER_H
#define DSQOS_WORKER_WORKER_H

#include "core/engine.h"
#include "shmem/worker_slot.h"

typedef struct Worker
{
	int number;
	WorkerSlot *slot; /* NULL unless this process has claimed it */
	Engine *engine;
} Worker;

extern Worker this_worker;

typedef enum Leave
{
	LEAVE_UNINSTALLED,   /* the extension is gone */
	LEAVE_FOR_SUCCESSOR, /* it was created again */
	LEAVE_RETIRED        /* dsqos.workers has been lowered */
} Leave;

/* Exits, and starts a successor if work is left.  Call it outside a transaction. */
extern void worker_leave(Leave why);

/* Returns whether there is news that no worker has read. */
extern bool worker_release_slot(TimestampTz successor_by);

/* Has dsqos.flush() wait for the disk to have this worker's last commit. */
extern void worker_note_commit(void);

#endif
