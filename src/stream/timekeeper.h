/*
 * timekeeper.h
 *		Moves a stream's watermark along with the rows that a batch takes, before any is shed.
 */
#ifndef DSQOS_STREAM_TIMEKEEPER_H
#define DSQOS_STREAM_TIMEKEEPER_H

#include "shmem/watermark.h"
#include "stream/batch.h"
#include "stream/columns.h"

typedef struct Timekeeper
{
	const TimeRule *rule;
	TimeColumn column;
	bool follows_view; /* only advances move the watermark of a change stream */
	Watermark before;
	Watermark watermark; /* to be published once the batch has committed */
	int64 future_rows;
} Timekeeper;

/* watermark was copied together with the queue that the rows are taken from. */
extern Timekeeper *timekeeper_begin(Relation stream, const StreamDef *def,
									const Watermark *watermark);

/* For rows that arrived together, before they enter the batch. */
extern void timekeeper_meet(Timekeeper *keeper, Batch *batch, HeapTupleData *tuples, int count,
							TupleDesc desc, TimestampTz arrival);

/* Stores the watermark.  next_arrival is that of the first row left in the queue, or DT_NOEND. */
extern void timekeeper_end(Timekeeper *keeper, Oid stream, TimestampTz next_arrival);

#endif
