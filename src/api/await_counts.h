/*
 * await_counts.h
 *		Waits a moment for a worker to count the rows that are in streams.
 */
#ifndef DSQOS_API_AWAIT_COUNTS_H
#define DSQOS_API_AWAIT_COUNTS_H

#include "nodes/pg_list.h"

/* Starts a worker, and waits a moment for it to count the rows of defs, a list of StreamDef. */
extern void await_counts(List *defs);

#endif
