/*
 * sieve.c
 *		Decides the fate of each row taken: expired, filtered, shed, or into the batch.
 *
 * A row that is kept with chance p weighs 1 / p, which keeps weighted sums unbiased for
 * every group.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/rel.h"

#include "base/clock.h"
#include "core/weights.h"
#include "stream/sieve.h"

Sieve *
sieve_create(Relation stream, const StreamDef *def, UpdateFilter *filter, Shedder *shedder,
			 const Decision *decision, TimestampTz due_from, bool plain, uint64 seed)
{
	Sieve *sieve = palloc0(sizeof(Sieve));

	sieve->desc = RelationGetDescr(stream);
	sieve->expire_before =
		due_from < decision->expire_before_us ? decision->expire_before_us : DT_NOBEGIN;
	sieve->keep = plain ? 1 : decision->keep;
	pg_prng_seed(&sieve->draws, seed);
	sieve->most_processed = decision->most_processed > 0 ? decision->most_processed : PG_INT64_MAX;
	sieve->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos sieve", ALLOCSET_DEFAULT_SIZES);
	sieve->batch = batch_create(RelationGetRelid(stream), batch_describe(stream));
	if (plain)
		return sieve;

	sieve->dedup = dedup_begin(stream, def);
	sieve->filter = filter;
	sieve->weight_column = number_column(stream, def->weight_column, "weight_column");
	if (shedder && shedder_begin(shedder, stream, def, sieve->keep))
		sieve->shedder = shedder;
	if (def->shed.keep_if && sieve->keep < 1)
		sieve->keep_if = keep_if_begin(stream, def->shed.keep_if);
	if (sieve->dedup || sieve->keep_if)
		sieve->caller = identity_enter_portable(stream->rd_rel->relowner);
	return sieve;
}

void
sieve_end(Sieve *sieve, KeyPlace *dedup_place)
{
	if (sieve->keep_if)
		sieve->keep_if_error = keep_if_end(sieve->keep_if);
	if (sieve->dedup || sieve->keep_if)
		identity_leave(sieve->caller);
	if (sieve->dedup)
		dedup_end(sieve->dedup, dedup_place);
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

static void
note_loss(Sieve *sieve, HeapTuple tuple, TimestampTz wall, double chance)
{
	TimeColumn column = sieve->timekeeper ? sieve->timekeeper->column : (TimeColumn){0};
	bool null = true;
	Datum value = column.attno ? heap_getattr(tuple, column.attno, sieve->desc, &null) : 0;

	batch_note_loss(sieve->batch, column.attno ? time_of_value(column, value, null) : wall, wall,
					chance);
}

/* Whether the row is kept.  If so, *weight is its weight. */
static inline bool
draw(Sieve *sieve, HeapTuple tuple, bool spared, double *weight)
{
	bool by_row = !spared && sieve->shedder == NULL && sieve->keep < 1;

	if (by_row && pg_prng_double(&sieve->draws) >= sieve->keep)
		return false;
	*weight = 1;
	if (sieve->weight_column.attno)
		number_in_row(sieve->weight_column, tuple, sieve->desc, weight);
	if (by_row)
		*weight = weight_from_draw(*weight / sieve->keep, NO_DRAW);
	sieve->spared += spared;
	return spared || sieve->shedder == NULL ||
		   shedder_keeps(sieve->shedder, tuple, sieve->desc, weight);
}

static inline void
keep_or_shed(Sieve *sieve, HeapTuple tuple, TimestampTz wall, bool spared)
{
	double weight;

	if (draw(sieve, tuple, spared, &weight))
		batch_add_tuple(sieve->batch, tuple, sieve->desc, weight, wall);
	else
	{
		sieve->counts.shed++;
		sieve->batch->last_position++;
	}

	/* Kept rows count too, or what is noted would depend on the draws. */
	if (sieve->whole_keys && !spared && sieve->keep < 1)
		note_loss(sieve, tuple, wall, sieve->shedder ? sieve->shedder->last_chance : 0);
}

static inline void
sieve_row(Sieve *sieve, HeapTuple tuple, TimestampTz arrival, TimestampTz wall, bool spared)
{
	if (sieve->dedup && !dedup_passes(sieve->dedup, tuple, sieve->desc, wall))
	{
		sieve->counts.duplicates++;
		note_filtered(sieve);
	}
	else if (sieve->filter && !update_filter_passes(sieve->filter, tuple, sieve->desc, arrival))
		note_filtered(sieve);
	else
		keep_or_shed(sieve, tuple, wall, spared);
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
	bool spared[RUN_MAX_SPAN];
	TimestampTz wall = clock_wall(arrival);
	MemoryContext previous;

	if (sieve->timekeeper)
		timekeeper_meet(sieve->timekeeper, sieve->batch, tuples, count, sieve->desc, arrival);
	if (arrival < sieve->expire_before)
	{
		for (int i = 0; i < count && sieve->whole_keys; i++)
			note_loss(sieve, &tuples[i], wall, 0);
		sieve->counts.expired += count;
		sieve->batch->last_position += count;
		return;
	}

	previous = MemoryContextSwitchTo(sieve->scratch);
	Assert(count <= RUN_MAX_SPAN);
	if (sieve->shedder)
		sieve->shedder->whole_keys = sieve->whole_keys;
	if (sieve->keep_if)
		keep_if_test(sieve->keep_if, tuples, count, spared);
	for (int i = 0; i < count; i++)
		sieve_row(sieve, &tuples[i], arrival, wall, sieve->keep_if && spared[i]);
	MemoryContextSwitchTo(previous);
	MemoryContextReset(sieve->scratch);

	if (sieve->batch->nrows > before)
		note_arrival(sieve, arrival, sieve->batch->nrows - before);
}
