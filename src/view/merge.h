/*
 * merge.h
 *		Merges what a view's statement yields for a batch into the stored results.
 */
#ifndef DSQOS_VIEW_MERGE_H
#define DSQOS_VIEW_MERGE_H

#include "tcop/dest.h"

#include "view/results.h"

/* Receives the rows of view_write_query().  Allocates in the current context. */
extern DestReceiver *view_merge_begin(Results *results);

/* Writes whatever is left, and returns the number of rows written in all. */
extern int64 view_merge_end(DestReceiver *receiver);

#endif
