/*
 * take.h
 *		Deletes a stream's oldest rows and hands them to a sieve.
 */
#ifndef DSQOS_STREAM_TAKE_H
#define DSQOS_STREAM_TAKE_H

#include "shmem/slot.h"
#include "stream/sieve.h"
#include "stream/space.h"

/* How far a take went.  The queue itself changes only once the batch has committed. */
typedef struct Take
{
	RunCursor end; /* the first run not used up */
	bool cut;      /* that run was used in part */
	Run rest;      /* and this is left of it */
	int64 taken;   /* rows deleted */
	int64 missing; /* rows that were not where the queue said */
	bool locked;   /* it stopped at a row that another transaction holds */
} Take;

/* queue is a copy made before this call.  The caller holds RowExclusiveLock. */
extern Take take_rows(Relation stream, const RunQueue *queue, int64 most_rows, Sieve *sieve,
					  Space *space);

extern void take_commit(const Take *take, StreamSlot *slot);

#endif
