/*
 * keep_if.h
 *		Finds the rows that a stream's keep_if spares from shedding.
 */
#ifndef DSQOS_STREAM_KEEP_IF_H
#define DSQOS_STREAM_KEEP_IF_H

#include "access/htup.h"
#include "utils/relcache.h"

typedef struct KeepIf KeepIf;

/* The current user must be the stream's owner, until keep_if_end(). */
extern KeepIf *keep_if_begin(Relation stream, const char *condition);

/* Returns the first error that the condition raised, or NULL. */
extern char *keep_if_end(KeepIf *keep_if);

/* A row is spared if the condition is true of it, or raises an error. */
extern void keep_if_test(KeepIf *keep_if, HeapTupleData *tuples, int count, bool *spared);

/* Why the condition can no longer be run at all, so that it spares every row; or NULL. */
extern char *keep_if_fault(Relation stream, const char *condition);

#endif
