/*
 * merge_queue.h
 *		Merges a batch's keyed rows in the order of the key index.
 */
#ifndef DSQOS_VIEW_MERGE_QUEUE_H
#define DSQOS_VIEW_MERGE_QUEUE_H

#include "view/merge.h"

/* Does what merge_write_keyed() does with merge->row, by the time that view_merge_end() returns. */
extern void merge_queue_add(Merge *merge);

/* Merges the rows that wait, and overwrites merge->row.  A kind that queues ends with it. */
extern void merge_queue_drain(Merge *merge);

#endif
