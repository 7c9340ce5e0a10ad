/*
 * commit_note.h
 *		What a transaction has done to streams, to be announced if it commits.
 */
#ifndef DSQOS_SHMEM_COMMIT_NOTE_H
#define DSQOS_SHMEM_COMMIT_NOTE_H

#include "nodes/pg_list.h"

#include "shmem/slot.h"

/* What one subtransaction did to one stream. */
typedef struct CommitNote
{
	Oid stream;
	Oid toast_table; /* the stream's, if rows were added */
	SubTransactionId subtransaction;
	int flags;
	RunList added;
	TimestampTz advance_to; /* of the watermark, or DT_NOBEGIN */
	StreamCounters counts;  /* to add to the stream's */
} CommitNote;

extern void commit_note_add(Oid stream, int flags);

/* At commit, the stream's watermark may go to this time, behind the rows committed by then. */
extern void commit_note_advance(Oid stream, TimestampTz to_time);

/* The note to add the stream's next row to. */
extern CommitNote *commit_note_for_rows(Oid stream);

/* This transaction's notes so far, oldest first. */
extern List *commit_notes_pending(void);

extern void commit_notes_install(void);

#endif
