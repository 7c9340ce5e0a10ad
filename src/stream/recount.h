/*
 * recount.h
 *		Brings a stream's queue back in line with its table.
 */
#ifndef DSQOS_STREAM_RECOUNT_H
#define DSQOS_STREAM_RECOUNT_H

#include "shmem/slot.h"
#include "stream/space.h"

/* One step reads this many pages, so that other streams are not kept waiting. */
#define RECOUNT_STEP_PAGES 1024

/* All zeroes is none under way.  No batch may take from the stream while one is. */
typedef struct Recount
{
	bool under_way;
	uint64 answers;   /* the slot's recounts_wanted when it began */
	BlockNumber next; /* page to read */
	RunList found;    /* rows that no run named; in TopMemoryContext */
	bool doubtful;    /* it skipped rows whose commit may yet be announced */
	bool changed_queue;
} Recount;

/*
 * Does one step, and returns true after the last, when the caller resets it.  After each,
 * changed_queue says whether runs were changed or moved.  With found_first, the rows found
 * are older than those in the queue, and go before them.
 */
extern bool recount_step(Recount *recount, Relation stream, Space *space, bool found_first);
extern void recount_reset(Recount *recount);

/* Drops the runs that name a replaced file.  Their rows are missing until a recount. */
extern void recount_drop_stale(StreamSlot *slot);

#endif
