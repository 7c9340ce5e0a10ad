/*
 * commit_note.h
 *		What a transaction has done to streams, to be announced if it commits.
 */
#ifndef DSQOS_SHMEM_COMMIT_NOTE_H
#define DSQOS_SHMEM_COMMIT_NOTE_H

#include "nodes/pg_list.h"

#include "shmem/run_queue.h"

#define NOTE_CHANGED 0x01   /* its options, queries or dead letters */
#define NOTE_CREATED 0x02   /* it has just become a stream */
#define NOTE_CHANNEL 0x04   /* its channel may be another now */
#define NOTE_RECOUNT 0x08   /* waiting rows were deleted or updated */
#define NOTE_REWRITTEN 0x10 /* its table has a new file */
#define NOTE_START 0x20     /* start the worker, which a restore must not do */

/* What one subtransaction did to one stream. */
typedef struct CommitNote
{
	Oid stream;
	Oid toast_table; /* the stream's, if rows were added */
	SubTransactionId subtransaction;
	int flags;
	RunList added;
} CommitNote;

extern void commit_note_add(Oid stream, int flags);

/* The note to add the stream's next row to. */
extern CommitNote *commit_note_for_rows(Oid stream);

/* This transaction's notes so far, oldest first. */
extern List *commit_notes_pending(void);

extern void commit_notes_install(void);

#endif
