/*
 * batch.h
 *		Rows on their way from a stream to its queries.
 *
 * A batch row has the stream's attributes, dropped ones included so that the
 * numbers match, then its weight (float8), its arrival time (timestamptz) and its
 * position (int4).  Positions count the rows that left the queue for this batch, from 1, so
 * a row that was shed leaves a gap.  A query adds the number that it had counted before.
 *
 * No value in it points into the stream's TOAST table.
 */
#ifndef DSQOS_STREAM_BATCH_H
#define DSQOS_STREAM_BATCH_H

#include "access/htup.h"
#include "datatype/timestamp.h"
#include "executor/tuptable.h"
#include "nodes/bitmapset.h"
#include "utils/relcache.h"

#include "stream/batch_store.h"

#define BATCH_EXTRA_COLUMNS 3
#define BATCH_WEIGHT_ATTNO(desc) ((desc)->natts - 2)
#define BATCH_ARRIVAL_ATTNO(desc) ((desc)->natts - 1)
#define BATCH_POSITION_ATTNO(desc) ((desc)->natts)

/* Whoever fills a batch stops once it holds this much. */
#define BATCH_MAX_BYTES ((Size) 16 * 1024 * 1024)

/* The stream's own watermark, for the rows that arrived then or later. */
typedef struct WatermarkStep
{
	TimestampTz arrival;
	TimestampTz watermark;
} WatermarkStep;

#define BATCH_MAX_LOSSES 8

/* The first and last of some rows that might have been lost, and the lowest chance among them. */
typedef struct LossSpan
{
	TimestampTz times[2]; /* DT_NOBEGIN for rows that have none */
	TimestampTz arrivals[2];
	double chance; /* 0 if no shed_key decided */
} LossSpan;

typedef struct Batch
{
	Oid stream;
	TupleDesc desc;
	BatchStore *store;
	int64 nrows;
	Size bytes;
	int32 last_position;  /* of the last row that left the queue, whatever became of it */
	Bitmapset *uncounted; /* the positions that no weight stands for: filtered or failed rows */
	bool replayed;        /* from retry or backfill, so its arrival times may be old */
	bool released;        /* its rows were held until the watermark passed them */
	Bitmapset *tied;      /* the positions of rows that must run together with the one before */
	List *watermarks;     /* WatermarkSteps, oldest first, if the stream has a time of its own */
	int nlosses;          /* only if a query needs whole keys */
	LossSpan losses[BATCH_MAX_LOSSES];
} Batch;

/* Both allocate in the current memory context. */
extern TupleDesc batch_describe(Relation stream);
extern Batch *batch_create(Oid stream, TupleDesc desc);

/* An empty batch for some of the rows of another. */
extern Batch *batch_create_part(const Batch *whole);

extern void batch_free(Batch *batch);

/* values and nulls have desc->natts entries; the extra ones are filled in here. */
extern void batch_add_values(Batch *batch, Datum *values, bool *nulls, float8 weight,
							 TimestampTz arrival);

/* The same for a tuple of the stream's table, without taking it apart if possible. */
extern void batch_add_tuple(Batch *batch, HeapTuple tuple, TupleDesc stream_desc, float8 weight,
							TimestampTz arrival);

/* Adds a row of another batch, at that position.  Leaves last_position as it is. */
extern void batch_add_row(Batch *batch, TupleTableSlot *row, int32 position);

extern void batch_note_loss(Batch *batch, TimestampTz time, TimestampTz arrival, double chance);

/* Goes back to the first row, and returns a slot for batch_next().  The caller drops it. */
extern TupleTableSlot *batch_rewind(Batch *batch);
extern bool batch_next(Batch *batch, TupleTableSlot *row);
extern void batch_skip(Batch *batch, int64 rows);

extern TimestampTz batch_row_arrival(TupleTableSlot *row);
extern int32 batch_row_position(TupleTableSlot *row);

#endif
