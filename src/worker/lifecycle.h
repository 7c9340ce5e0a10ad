/*
 * lifecycle.h
 *		How a worker starts, and how it ends when it is told to.
 */
#ifndef DSQOS_WORKER_LIFECYCLE_H
#define DSQOS_WORKER_LIFECYCLE_H

#include "shmem/worker_start.h"

/* Connects and claims the worker's slot, or exits if the worker is not needed. */
extern void worker_begin(Oid database, WorkerArguments arguments);

/* Exits, to be restarted, if somebody is waiting to drop, rename or copy the database. */
extern void worker_yield_database(void);

/* Makes DROP DATABASE in this process end that database's workers, even in mid-batch. */
extern void worker_install_drop_hook(void);

#endif
