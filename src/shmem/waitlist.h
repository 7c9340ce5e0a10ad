/*
 * waitlist.h
 *		The workers, of all databases, for which max_worker_processes had no room.
 */
#ifndef DSQOS_SHMEM_WAITLIST_H
#define DSQOS_SHMEM_WAITLIST_H

typedef struct WorkerPlace
{
	Oid database;
	int number;
} WorkerPlace;

extern void waitlist_add(WorkerPlace place);
extern void waitlist_remove(WorkerPlace place);

/* False if none waits. */
extern bool waitlist_first(WorkerPlace *place);

/*
 * A background worker's slot is free only once its process has gone, and then nobody may be left
 * to use it.  So a worker that is no longer needed takes over a waiting place, under the ticket of
 * its registration, and has itself restarted.  False if none waits.
 */
extern bool waitlist_take_over(uint64 ticket);
extern bool waitlist_taken_over(uint64 ticket, WorkerPlace *place);

#endif
