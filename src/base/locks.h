/*
 * locks.h
 *		The heavyweight locks that dsqos takes on its own objects.
 *
 * All but one last until the transaction ends.  A stream's batch lock gives the right to
 * run its queries.  The worker holds it for each batch, retry, backfill and process hold it
 * throughout, and a change of definition takes it just before commit, so that no
 * batch runs on the old definition afterwards.  Producers never take it.
 */
#ifndef DSQOS_BASE_LOCKS_H
#define DSQOS_BASE_LOCKS_H

#include "nodes/pg_list.h"

extern void lock_batches(Oid stream);
extern void lock_batches_of(List *streams);
extern bool try_lock_batches(Oid stream);

/* For assertions: whether this transaction has the batch lock of each stream. */
extern bool batches_are_locked(List *streams);

/* Guards the query's catalog row. */
extern void lock_query(int32 id);

/*
 * A restore brings a stream's rows before its queries' results, indexes, triggers and
 * grants.  So the session that restores streams holds a lock until it ends, or until it
 * asks for a worker, and meanwhile no worker takes up a stream.  The lock does not count
 * once restore_is_active() is false.
 */
extern void lock_for_restore(void);
extern void unlock_for_restore(void);
extern void unlock_for_restore_if_reused(void); /* by a pooler, for another application */
extern bool restore_under_way(void);
extern List *restoring_pids(void); /* of the sessions that hold that lock */

#endif
