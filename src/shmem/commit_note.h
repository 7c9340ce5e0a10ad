/*
 * commit_note.h
 *		What a transaction has done to streams, to be announced if it commits.
 */
#ifndef DSQOS_SHMEM_COMMIT_NOTE_H
#define DSQOS_SHMEM_COMMIT_NOTE_H

#include "nodes/pg_list.h"

#include "shmem/run_queue.h"

#define NOTICE_CHANGED 0x01   /* its options, queries or dead letters */
#define NOTICE_CREATED 0x02   /* it has just become a stream */
#define NOTICE_CHANNEL 0x04   /* its channel may be another now */
#define NOTICE_RECOUNT 0x08   /* waiting rows were deleted or updated */
#define NOTICE_REWRITTEN 0x10 /* its table has a new file */
#define NOTICE_START 0x20     /* start the worker, which a restore must not do */

/* What one subtransaction did to one stream. */
typedef struct Notice
{
	Oid stream;
	Oid toast_table; /* the stream's, if rows were added */
	SubTransactionId subtransaction;
	int flags;
	RunList added;
} Notice;

extern void notice_add(Oid stream, int flags);

/* The notice to add the stream's next row to. */
extern Notice *notice_for_rows(Oid stream);

/* This transaction's notices so far, oldest first. */
extern List *notices_pending(void);

extern void notices_install(void);

#endif
