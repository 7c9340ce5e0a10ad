/*
 * prepared.h
 *		Notes of prepared transactions, kept until they commit or roll back.
 *
 * COMMIT PREPARED runs none of our code, so somebody has to poll.
 */
#ifndef DSQOS_SHMEM_PREPARED_H
#define DSQOS_SHMEM_PREPARED_H

#include "shmem/slot.h"

extern void prepared_watch(TransactionId xid, Oid stream, int flags, const RunList *added,
						   const StreamCounters *counts);
extern bool prepared_any(void);

/* Announces the notes of those that have committed, and drops those that rolled back. */
extern void prepared_resolve(void);

#endif
