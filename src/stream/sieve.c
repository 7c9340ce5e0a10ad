/*
 * sieve.c
 *		Decides the fate of each row taken: expired, filtered, shed, or into the batch.
 *
 * Each row is shed by a draw of its own, which is what keeps weighted sums unbiased
 * for every group and makes dsqos.standard_error() right.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/rel.h"

#include "base/clock.h"
#include "stream/sieve.h"

Sieve *
sieve_create(Relation stream, const StreamDef *def, UpdateFilter *filter, const Decision *decision,
			 TimestampTz due_from)
{
	Sieve *sieve = palloc0(sizeof(Sieve));

	sieve->desc = RelationGetDescr(stream);
	sieve->expire_before =
		due_from < decision->expire_before_us ? decision->expire_before_us : DT_NOBEGIN;
	sieve->filter = filter;
	sieve->keep = decision->keep;
	sieve->weight_column = number_column(stream, def->weight_column, "weight_column");
	sieve->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos sieve", ALLOCSET_DEFAULT_SIZES);
	sieve->batch = batch_create(RelationGetRelid(stream), batch_describe(stream));
	return sieve;
}

static void
note_filtered(Sieve *sieve)
{
	Batch *batch = sieve->batch;
	MemoryContext previous = MemoryContextSwitchTo(GetMemoryChunkContext(batch));

	sieve->counts.filtered++;
	batch->uncounted = bms_add_member(batch->uncounted, ++batch->last_position);
	MemoryContextSwitchTo(previous);
}

static inline void
sieve_row(Sieve *sieve, HeapTuple tuple, TimestampTz arrival, TimestampTz wall, double weight)
{
	double given;

	if (sieve->filter && !update_filter_passes(sieve->filter, tuple, sieve->desc, arrival))
		note_filtered(sieve);
	else if (sieve->keep < 1 && pg_prng_double(&pg_global_prng_state) >= sieve->keep)
	{
		sieve->counts.shed++;
		sieve->batch->last_position++;
	}
	else
	{
		if (sieve->weight_column.attno &&
			number_in_row(sieve->weight_column, tuple, sieve->desc, &given))
			weight *= given;
		batch_add_tuple(sieve->batch, tuple, sieve->desc, weight, wall);
	}
}

static void
note_arrival(Sieve *sieve, TimestampTz at, int64 rows)
{
	Arrival *last = sieve->arrivals ? llast(sieve->arrivals) : NULL;

	if (last == NULL || last->at != at)
	{
		last = palloc0(sizeof(Arrival));
		last->at = at;
		sieve->arrivals = lappend(sieve->arrivals, last);
	}
	last->rows += rows;
	sieve->counts.processed += rows;
}

void
sieve_rows(Sieve *sieve, HeapTupleData *tuples, int count, TimestampTz arrival)
{
	int64 before = sieve->batch->nrows;
	double weight = 1 / sieve->keep;
	TimestampTz wall = clock_wall(arrival);
	MemoryContext previous;

	if (arrival < sieve->expire_before)
	{
		sieve->counts.expired += count;
		sieve->batch->last_position += count;
		return;
	}

	previous = MemoryContextSwitchTo(sieve->scratch);
	for (int i = 0; i < count; i++)
		sieve_row(sieve, &tuples[i], arrival, wall, weight);
	MemoryContextSwitchTo(previous);
	MemoryContextReset(sieve->scratch);

	if (sieve->batch->nrows > before)
		note_arrival(sieve, arrival, sieve->batch->nrows - before);
}
