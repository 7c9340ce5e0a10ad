/*
 * distinct_counts.h
 *		Adds a batch's values to the distinct counts that are kept in a group's row.
 */
#ifndef DSQOS_VIEW_DISTINCT_COUNTS_H
#define DSQOS_VIEW_DISTINCT_COUNTS_H

#include "view/merge.h"

typedef struct DistinctCounts DistinctCounts;

/* Around a merge, in its memory context. */
extern DistinctCounts *distinct_counts_begin(Merge *merge);
extern void distinct_counts_end(DistinctCounts *counts);

/*
 * Stores the values of one row of the statement, and adds the new ones to the counts in merge->row,
 * whose results_hash() is hash.  That row must have absorbed any other of its group that is yet to
 * be written.
 */
extern void distinct_counts_add(DistinctCounts *counts, const TupleTableSlot *input, uint64 hash);

#endif
