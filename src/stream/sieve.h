/*
 * sieve.h
 *		Decides the fate of each row taken: expired, filtered, shed, or into the batch.
 */
#ifndef DSQOS_STREAM_SIEVE_H
#define DSQOS_STREAM_SIEVE_H

#include "common/pg_prng.h"

#include "core/engine.h"
#include "shmem/slot.h"
#include "stream/batch.h"
#include "stream/columns.h"
#include "stream/update_filter.h"

/* So many of the batch's rows arrived at this time. */
typedef struct Arrival
{
	TimestampTz at;
	int64 rows;
} Arrival;

typedef struct Sieve
{
	TupleDesc desc;
	TimestampTz expire_before;
	UpdateFilter *filter;
	double keep;
	NumberColumn weight_column;
	MemoryContext scratch;

	Batch *batch;
	StreamCounters counts;
	List *arrivals; /* of Arrival */
} Sieve;

/* due_from is when the stream was last resumed. */
extern Sieve *sieve_create(Relation stream, const StreamDef *def, UpdateFilter *filter,
						   const Decision *decision, TimestampTz due_from);

extern void sieve_rows(Sieve *sieve, HeapTupleData *tuples, int count, TimestampTz arrival);

#endif
