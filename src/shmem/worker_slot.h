/*
 * worker_slot.h
 *		A worker's place in shared memory, and sending it news and requests.
 *
 * The slot outlives the process.  Its spinlock guards every field but the history,
 * which the database's lock guards.
 */
#ifndef DSQOS_SHMEM_WORKER_SLOT_H
#define DSQOS_SHMEM_WORKER_SLOT_H

#include "access/xlogdefs.h"
#include "datatype/timestamp.h"
#include "nodes/pg_list.h"
#include "postmaster/bgworker.h"
#include "storage/latch.h"
#include "storage/spin.h"

#include "core/engine.h"

#define WORKER_NEWS 8192
#define WORKER_HISTORY 1200

typedef struct WorkerStatus
{
	int pid;                 /* 0 when it is not running */
	TimestampTz expected_by; /* until then it is taken to be on its way */
	bool no_slot;            /* max_worker_processes had no room at the last try */
	uint64 syncs_wanted;     /* see worker_request_sync() */
	uint64 syncs_done;
	TimestampTz hurry_until; /* somebody is waiting in flush */
	double load;             /* what its streams ask for */
	XLogRecPtr last_commit;  /* of a batch; it may not be on disk yet */
} WorkerStatus;

typedef struct WorkerSlot
{
	slock_t mutex;
	WorkerStatus status;
	Latch *latch;

	int nnews; /* past WORKER_NEWS, the worker looks at every stream */
	Oid news[WORKER_NEWS];

	uint64 nsamples;
	ControlSample history[WORKER_HISTORY];
} WorkerSlot;

/* Whether this process is a worker. */
extern bool in_dsqos_worker;

extern WorkerSlot *worker_slot(int number); /* creates it if need be */
extern WorkerSlot *worker_slot_if_any(int number);
extern WorkerStatus worker_status(WorkerSlot *worker);

/* Of the workers of a database that the caller has locked, with 0 for one that is not running. */
extern List *worker_pids(Oid database);

extern void worker_add_news(WorkerSlot *worker, Oid stream);

/* Empties the news into an array of WORKER_NEWS, which may be NULL, and returns nnews. */
extern int worker_take_news(WorkerSlot *worker, Oid *news);

extern void worker_wake(WorkerSlot *worker);
extern void worker_hurry(WorkerSlot *worker, TimestampTz until);

/*
 * Asks worker 0 to catch up with the channels: to listen on those defined, and to
 * store the payloads sent so far.  It has when syncs_done reaches the result.
 */
extern uint64 worker_request_sync(void);

/* The WAL that must be flushed for every batch so far to survive a crash. */
extern XLogRecPtr worker_last_commit(void);

extern void worker_add_sample(WorkerSlot *worker, const ControlSample *sample);

/* Copies the latest samples, oldest first, and returns how many. */
extern int worker_samples(WorkerSlot *worker, ControlSample *samples, int most);

#endif
