/*
 * arrivals.h
 *		The producer's side of a stream.
 */
#ifndef DSQOS_STREAM_ARRIVALS_H
#define DSQOS_STREAM_ARRIVALS_H

#include "nodes/execnodes.h"
#include "utils/relcache.h"

#define ARRIVAL_METHOD "dsqos"
#define ERRCODE_STREAM_FULL ERRCODE_CONFIGURATION_LIMIT_EXCEEDED

/* The index access method's report of a new row, and of a build. */
extern void arrival_note_row(Relation table, Relation index, IndexInfo *info, ItemPointer row);
extern void arrival_note_build(Relation table);

/* How many of the table's indexes are of that method, and how many are not. */
extern void arrival_count_indexes(Relation table, int *ours, int *others);

#endif
