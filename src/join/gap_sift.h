/*
 * gap_sift.h
 *		Leaves out the released rows whose result a gap could make false.
 *
 * The caller holds the batch lock of the query's streams.
 */
#ifndef DSQOS_JOIN_GAP_SIFT_H
#define DSQOS_JOIN_GAP_SIFT_H

#include "catalog/query_catalog.h"
#include "join/pattern.h"
#include "stream/batch.h"

/* Released rows whose result can be trusted, in an as-of join only if the match is that recent. */
typedef struct TrustedRows
{
	Batch *batch;
	TimestampTz match_from;
} TrustedRows;

/* The TrustedRows, in order, among the released rows of a read.  Shedding raises their weights. */
extern List *gaps_sift(const QueryDef *def, const JoinSides *sides, int read_index, Batch *batch);

/*
 * The side's columns that equal those of a shed_key on the side lossy, as names.  NIL if the
 * join does not pair them all.
 */
extern List *gaps_shed_columns(const JoinSides *sides, int side, int lossy, List *shed_key);

#endif
