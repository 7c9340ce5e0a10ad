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
	WorkerSlot *slot; /* once it has claimed it */
	Engine *engine;
} Worker;

extern Worker this_worker;

typedef enum Leave
{
	LEAVE_UNINSTALLED,   /* the extension is gone */
	LEAVE_FOR_SUCCESSOR, /* it was created again */
	LEAVE_RETIRED        /* dsqos.workers has been lowered */
} Leave;

/* Connects and claims the worker's slot, or exits if the worker is not needed. */
extern void worker_begin(Oid database, WorkerArguments arguments);

/* Exits, and is followed only if there is work left.  Call it outside a transaction. */
extern void worker_leave(Leave why);

/* Exits, to be restarted, if somebody is waiting to drop, rename or copy the database. */
extern void worker_yield_database(void);

/* Makes DROP DATABASE in this process end that database's workers, even in mid-batch. */
extern void worker_install_drop_hook(void);

extern void launcher_register(void);

#endif
