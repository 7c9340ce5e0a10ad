/*
 * batch.h
 *		Rows on their way from a stream to its queries.
 *
 * A batch row has the stream's attributes, dropped ones included so that the
 * numbers match, then its weight (float8) and its arrival time (timestamptz).
 * No value in it points into the stream's TOAST table.
 */
#ifndef DSQOS_STREAM_BATCH_H
#define DSQOS_STREAM_BATCH_H

#include "access/htup.h"
#include "datatype/timestamp.h"
#include "utils/relcache.h"
#include "utils/tuplestore.h"

#define BATCH_EXTRA_COLUMNS 2
#define BATCH_WEIGHT_ATTNO(desc) ((desc)->natts - 1)
#define BATCH_ARRIVAL_ATTNO(desc) ((desc)->natts)

/* Whoever fills a batch stops once it holds this much. */
#define BATCH_MAX_BYTES ((Size) 16 * 1024 * 1024)

typedef struct Batch
{
	Oid stream;
	TupleDesc desc;
	Tuplestorestate *rows; /* in arrival order; rescannable */
	int64 nrows;
	Size bytes;
	int32 *places; /* of each row among those that left the queue, from 1; NULL if replayed */
	bool replayed; /* from retry or backfill, so its arrival times may be old */
} Batch;

/* Both allocate in the current memory context. */
extern TupleDesc batch_describe(Relation stream);
extern Batch *batch_create(Oid stream, TupleDesc desc);

extern void batch_free(Batch *batch);

/* values and nulls have desc->natts entries; the last two are filled in here. */
extern void batch_add_values(Batch *batch, Datum *values, bool *nulls, float8 weight,
							 TimestampTz arrival);

/* The same for a tuple of the stream's table, without taking it apart if possible. */
extern void batch_add_tuple(Batch *batch, HeapTuple tuple, TupleDesc stream_desc, float8 weight,
							TimestampTz arrival);

#endif
