/*
 * own_rows.h
 *		Takes the rows that this transaction has added to a stream.
 */
#ifndef DSQOS_STREAM_OWN_ROWS_H
#define DSQOS_STREAM_OWN_ROWS_H

#include "shmem/commit_note.h"
#include "stream/sieve.h"

typedef struct OwnRows
{
	Relation table;
	const StreamDef *def;
	CommitNote *note;
	ItemPointerData *places;
	int64 count;
	int64 next;
	TimestampTz advance_to;
} OwnRows;

/* Whether the transaction has added rows to the stream since it last took them. */
extern bool own_rows_wait(Oid stream);
extern bool others_rows_wait(Oid stream); /* committed ones */

/* The caller holds RowExclusiveLock and the batch lock, and must go on to take every row. */
extern OwnRows *own_rows_begin(Relation table, const StreamDef *def);

/* Deletes the next batch of rows, which may be empty, and returns its ended sieve. */
extern Sieve *own_rows_take(OwnRows *rows, UpdateFilter *filter);

/* After that batch's queries have run.  Returns whether rows are left. */
extern bool own_rows_end_batch(OwnRows *rows, Sieve *sieve);

#endif
