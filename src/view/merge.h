/*
 * merge.h
 *		Merges what a view's statement yields for a batch into the stored results.
 */
#ifndef DSQOS_VIEW_MERGE_H
#define DSQOS_VIEW_MERGE_H

#include "tcop/dest.h"
#include "utils/sortsupport.h"

#include "view/combiner.h"
#include "view/results.h"

typedef struct Merge
{
	DestReceiver receiver;
	Results *results;
	const ViewLayout *layout;
	Combiner **combiners; /* by column */
	SortSupport ranking;  /* by rank; ssup_attno is a position in a row */
	int nranks;
	TimestampTz now;
	TimestampTz touched;
	TupleTableSlot *row; /* the one being written */
	MemoryContext row_context;
	int64 written;
	int64 runs;               /* of the statement so far; a join has several for a batch */
	struct MergeQueue *queue; /* see merge_queue.c */
	void *kind_state;         /* for ViewKind.merge_begin to set */
} Merge;

/* Receives the rows of view_write_query().  Allocates in the current context. */
extern DestReceiver *view_merge_begin(Results *results);

/* Writes whatever is left, and returns the number of rows written in all. */
extern int64 view_merge_end(DestReceiver *receiver);

/*
 * Inserts a row that nothing will look for before results_flush().  changes.c is then told of it,
 * and so is tid_cache.c unless hash is 0.
 */
extern void merge_append(Merge *merge, TupleTableSlot *row, uint64 hash);

/* The rest are for ViewKind.merge_row, and work on merge->row. */

/* Starts it with input's keys and slice alone. */
extern void merge_start_row(Merge *merge, const TupleTableSlot *input, RowPart part);

/* Makes it the PART_RESULT row for input. */
extern void merge_make_row(Merge *merge, const TupleTableSlot *input);

/* In a view that closes, says when it does. */
extern void merge_open_row(Merge *merge);

extern void merge_touch_row(Merge *merge);
extern bool merge_has_expired(const Merge *merge);

/* Adds an earlier row of the same identity to it.  False if the sum is no different from that. */
extern bool merge_absorb(Merge *merge, const TupleTableSlot *earlier);

/* The same for a row whose states come before its own if other_first, or else after them. */
extern bool merge_combine(Merge *merge, const TupleTableSlot *other, bool other_first);

/* Adds it to the stored row of its identity, or stores it.  hash is its results_hash(). */
extern void merge_write_keyed(Merge *merge, uint64 hash);

/* The same if nothing will look for that identity before results_flush(). */
extern void merge_write_last_of_key(Merge *merge, uint64 hash);

#endif
