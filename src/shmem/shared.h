/*
 * shared.h
 *		The shared memory of one database's streams and workers.
 *
 * It needs no preloading: a small header sits in the server's spare room, and the
 * rest is in a dynamic shared area that lasts until the server stops.
 *
 * Lock order: prepared_lock, then a stream's slot, then a worker's mutex.
 */
#ifndef DSQOS_SHMEM_SHARED_H
#define DSQOS_SHMEM_SHARED_H

#include "lib/dshash.h"
#include "nodes/pg_list.h"
#include "port/atomics.h"
#include "storage/lwlock.h"
#include "utils/dsa.h"

#include "base/limits.h"

typedef struct SharedDatabase
{
	Oid database;
	dsa_pointer next;
	dshash_table_handle streams;
	dshash_table_handle blobs;

	LWLock lock; /* guards the events, and making a worker's slot */
	dsa_pointer events;
	dsa_pointer workers[MAX_WORKERS];

	LWLock prepared_lock;
	dsa_pointer prepared;
	bool counters_loaded; /* from the last clean shutdown */

	pg_atomic_uint64 run_chunks;     /* in all streams' queues */
	pg_atomic_uint32 lost_notes;     /* commits that could not be announced */
	pg_atomic_uint32 channel_change; /* commits that changed a channel */
} SharedDatabase;

/* Any of these attaches first, if this process has not yet. */
extern SharedDatabase *shared_database(void);
extern dsa_area *shared_area(void);

/* A hash table that each database has. */
typedef struct SharedTable
{
	Size handle_offset; /* in SharedDatabase */
	Size key_size;
	Size entry_size;
	dshash_table *own; /* this database's, once shared_table() has opened it */
} SharedTable;

/* Attaches to the table for the life of the process, or creates it if the database has none. */
extern dshash_table *shared_open_table(const SharedTable *kind, SharedDatabase *of);

/* free_entry frees what an entry points to. */
extern void shared_destroy_table(const SharedTable *kind, SharedDatabase *dropped,
								 void (*free_entry)(void *));

static inline dshash_table *
shared_table(SharedTable *kind)
{
	if (unlikely(kind->own == NULL))
		kind->own = shared_open_table(kind, shared_database());
	return kind->own;
}

/* pointer may be invalid. */
extern void shared_free(dsa_pointer pointer);

static inline void *
shared_address(dsa_pointer pointer)
{
	return dsa_get_address(shared_area(), pointer);
}

/*
 * Whether xid began before the server's first worker, so that its commit notes may be lost.  The
 * making of the shared memory is too early a mark: on a standby, the primary's IDs follow it.
 */
extern void shared_note_first_xid(void);
extern bool shared_predates(TransactionId xid);

/*
 * A transaction's rows become visible a moment before it can announce them.  It
 * shows its ID meanwhile, so that a recount does not take them for strays.
 */
extern void shared_set_announcing(TransactionId xid);
extern TransactionId shared_oldest_announcing(void);

/* The OIDs of the databases that have a SharedDatabase, dropped ones included. */
extern List *shared_known_databases(void);

/* NULL if it has none.  The caller must hold a lock that keeps others from dropping the database.
 */
extern SharedDatabase *shared_find_database(Oid oid);

/* Hands a dropped database's SharedDatabase to the caller to free.  Invalid if another got it. */
extern dsa_pointer shared_unlink_database(Oid oid);

#endif
