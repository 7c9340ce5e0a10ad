/*
 * commit_note.h
 *		What a transaction has done to streams, to be announced if it commits.
 */
#ifndef DSQOS_SHMEM_COMMIT_NOTE_H
#define DSQOS_SHMEM_COMMIT_NOTE_H

#include "nodes/pg_list.h"

#include "shmem/query_counters.h"
#include "shmem/slot.h"

typedef struct QueryCount
{
	int32 query_id;
	QueryCounters counters;
} QueryCount;

/*
 * Says that dsqos.process() has taken the rows of the stream's earlier notes.  To this transaction
 * it stands in for the slot's queue and watermark.
 */
typedef struct OwnTake
{
	TimestampTz arrival; /* of its rows */
	int64 waiting;       /* those of them whose batch has not ended */
	Watermark watermark; /* loaded, if the stream has a time of its own */
	List *query_counts;
} OwnTake;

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
	OwnTake *take;          /* or NULL; it comes before all else in the note */
} CommitNote;

extern void commit_note_add(Oid stream, int flags);

/* At commit, the stream's watermark may go to this time, behind the rows committed by then. */
extern void commit_note_advance(Oid stream, TimestampTz to_time);

/* The note to add the stream's next row to. */
extern CommitNote *commit_note_for_rows(Oid stream);

/* Starts a note whose take is zeroes.  What it points to belongs in TopTransactionContext. */
extern CommitNote *commit_note_begin_take(Oid stream);

/* The stream's latest take, or NULL if it has had none since its time last started again. */
extern const OwnTake *commit_note_last_take(Oid stream);

/* Whether this transaction has a take of any stream. */
extern bool commit_notes_have_take(void);

/* This transaction's notes so far, oldest first. */
extern List *commit_notes_pending(void);

extern void commit_notes_install(void);

#endif
