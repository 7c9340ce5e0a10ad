/*
 * sample.h
 *		A random sample of the rows that a stream has lately processed, in shared memory.
 *
 * Taking it copies bytes and calls no function of any type, so no user's code runs.
 */
#ifndef DSQOS_STREAM_SAMPLE_H
#define DSQOS_STREAM_SAMPLE_H

#include "nodes/bitmapset.h"

#include "stream/batch.h"

typedef struct SampledColumn
{
	int count;
	Datum *values;
	int nulls;
	int too_long; /* to have been kept */
} SampledColumn;

/* With more streams, each gets less memory. */
extern void sample_batch(Batch *batch, long streams, TimestampTz now);

/* Readers find nothing until a batch has run since the columns last changed. */
extern SampledColumn sample_column(Relation stream, AttrNumber attno);

/* How many different keys, of these columns, to expect among so many rows.  0 if unknown. */
extern double sample_expected_keys(Relation stream, const Bitmapset *attnos, double rows);

#endif
