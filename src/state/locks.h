/*
 * locks.h
 *		The heavyweight locks that dsqos takes on its own objects.
 *
 * All last until the transaction ends.  A stream's batch lock gives the right to
 * run its queries.  The worker holds it for each batch, retry and backfill hold it
 * throughout, and a change of definition takes it just before commit, so that no
 * batch runs on the old definition afterwards.  Producers never take it.
 */
#ifndef DSQOS_STATE_LOCKS_H
#define DSQOS_STATE_LOCKS_H

#include "nodes/pg_list.h"

extern void lock_batches(Oid stream);
extern void lock_batches_of(List *streams);
extern bool try_lock_batches(Oid stream);

/* Guards the query's catalog row. */
extern void lock_query(int32 id);

#endif
