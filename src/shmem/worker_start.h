/*
 * worker_start.h
 *		Starts workers, and waits for them to run.
 */
#ifndef DSQOS_SHMEM_WORKER_START_H
#define DSQOS_SHMEM_WORKER_START_H

/* What a new worker is told. */
typedef struct WorkerArguments
{
	int number;
	bool probe;    /* from the launcher: leave at once if the database has no stream */
	uint64 ticket; /* set by worker_register(); see waitlist_take_over() */
} WorkerArguments;

/* Starts the worker unless it is running or on its way.  Warns if there is no room. */
extern void worker_ensure(int number);

/* False if max_worker_processes has no room. */
extern bool worker_register(Oid database, WorkerArguments arguments);
extern void worker_warn_of_no_slot(void);

/* Starts the workers of any database that were refused, as far as there is room now. */
extern void worker_start_waiting(void);

/* Starts worker 0 and waits a few seconds at most for it to catch up with the channels. */
extern bool worker_await_sync(void);

/* worker_await_sync(), then starts and waits for the others, ahead of balance_workers(). */
extern void worker_start_all(void);

#endif
