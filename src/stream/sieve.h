/*
 * sieve.h
 *		Decides the fate of each row taken: expired, filtered, shed, or into the batch.
 */
#ifndef DSQOS_STREAM_SIEVE_H
#define DSQOS_STREAM_SIEVE_H

#include "common/pg_prng.h"

#include "core/engine.h"
#include "base/identity.h"
#include "shmem/slot.h"
#include "stream/batch.h"
#include "stream/columns.h"
#include "stream/dedup.h"
#include "stream/keep_if.h"
#include "stream/shedder.h"
#include "stream/timekeeper.h"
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
	Timekeeper *timekeeper; /* set by the caller, if the stream has a time of its own */
	bool whole_keys; /* set by the caller, if a query would be wrong on part of a key's rows */
	Dedup *dedup;    /* NULL for none */
	UpdateFilter *filter;
	double keep;
	pg_prng_state draws; /* unless there is a shedder */
	Shedder *shedder;    /* NULL if each row has that chance */
	KeepIf *keep_if;     /* NULL unless the batch sheds */
	int64 most_processed;
	NumberColumn weight_column;
	MemoryContext scratch;
	Identity caller; /* to go back to, if there is a dedup or a keep_if */

	Batch *batch;
	StreamCounters counts;
	int64 spared;        /* by keep_if */
	char *keep_if_error; /* the first that it raised, or NULL */
	List *arrivals;      /* of Arrival */
} Sieve;

/*
 * due_from is when the stream was last resumed.  With plain, no row's values are looked at.
 * shedder may be NULL if the decision keeps every row.
 */
extern Sieve *sieve_create(Relation stream, const StreamDef *def, UpdateFilter *filter,
						   Shedder *shedder, const Decision *decision, TimestampTz due_from,
						   bool plain, uint64 seed);

/* Whether another sieve with the same seed would keep the same rows, with the same weights. */
static inline bool
sieve_is_repeatable(const Sieve *sieve)
{
	return sieve->shedder == NULL || sieve->keep >= 1;
}

/* Call it after the last rows, and before running anything else.  See dedup_end(). */
extern void sieve_end(Sieve *sieve, KeyPlace *dedup_place);

static inline bool
sieve_is_full(const Sieve *sieve)
{
	return sieve->batch->bytes >= BATCH_MAX_BYTES || sieve->batch->nrows >= sieve->most_processed;
}

extern void sieve_rows(Sieve *sieve, HeapTupleData *tuples, int count, TimestampTz arrival);

#endif
