/*
 * batch.c
 *		Rows on their way from a stream to its queries.
 */
#include "postgres.h"

#include <math.h>

#include "access/heaptoast.h"
#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "stream/batch.h"

/* What a row takes besides its bytes: pointers to it, and alignment. */
#define ROW_OVERHEAD_BYTES 32

/* A row further than this from any LossSpan starts another, so one wrong time stretches none. */
#define LOSS_SPAN_REACH_US USECS_PER_MINUTE

TupleDesc
batch_describe(Relation stream)
{
	TupleDesc columns = RelationGetDescr(stream);
	TupleDesc desc = CreateTemplateTupleDesc(columns->natts + BATCH_EXTRA_COLUMNS);

	for (int attno = 1; attno <= columns->natts; attno++)
		TupleDescCopyEntry(desc, (AttrNumber) attno, columns, (AttrNumber) attno);
	TupleDescInitEntry(desc, (AttrNumber) BATCH_WEIGHT_ATTNO(desc), "dsqos.weight", FLOAT8OID, -1,
					   0);
	TupleDescInitEntry(desc, (AttrNumber) BATCH_ARRIVAL_ATTNO(desc), "dsqos.arrival",
					   TIMESTAMPTZOID, -1, 0);
	TupleDescInitEntry(desc, (AttrNumber) BATCH_POSITION_ATTNO(desc), "dsqos.position", INT4OID, -1,
					   0);
	return desc;
}

Batch *
batch_create(Oid stream, TupleDesc desc)
{
	Batch *batch = palloc0(sizeof(Batch));

	batch->stream = stream;
	batch->desc = desc;
	batch->store = batch_store_create();
	return batch;
}

Batch *
batch_create_part(const Batch *whole)
{
	Batch *part = batch_create(whole->stream, whole->desc);

	part->replayed = whole->replayed;
	part->released = whole->released;
	part->watermarks = whole->watermarks;
	return part;
}

void
batch_free(Batch *batch)
{
	batch_store_free(batch->store);
	pfree(batch);
}

static inline MinimalTuple
put(Batch *batch, HeapTuple tuple, Size more_bytes)
{
	MinimalTuple added = batch_store_add(batch->store, tuple, more_bytes);

	batch->nrows++;
	batch->bytes += tuple->t_len + more_bytes + ROW_OVERHEAD_BYTES;
	return added;
}

void
batch_add_values(Batch *batch, Datum *values, bool *nulls, float8 weight, TimestampTz arrival)
{
	TupleDesc desc = batch->desc;
	HeapTuple tuple;

	values[BATCH_WEIGHT_ATTNO(desc) - 1] = Float8GetDatum(weight);
	values[BATCH_ARRIVAL_ATTNO(desc) - 1] = TimestampTzGetDatum(arrival);
	values[BATCH_POSITION_ATTNO(desc) - 1] = Int32GetDatum(++batch->last_position);
	memset(nulls + desc->natts - BATCH_EXTRA_COLUMNS, false, BATCH_EXTRA_COLUMNS);
	tuple = heap_form_tuple(desc, values, nulls);
	if (HeapTupleHasExternal(tuple))
	{
		HeapTuple flat = toast_flatten_tuple(tuple, desc);

		heap_freetuple(tuple);
		tuple = flat;
	}
	put(batch, tuple, 0);
	heap_freetuple(tuple);
}

/* Whether the extra columns can be appended to the tuple's bytes as they are. */
static inline bool
extends_in_place(HeapTuple tuple, int natts)
{
	HeapTupleHeader header = tuple->t_data;

	return HeapTupleHeaderGetNatts(header) == natts && !HeapTupleHasExternal(tuple) &&
		   (!HeapTupleHasNulls(tuple) ||
			SizeofHeapTupleHeader + BITMAPLEN(natts + BATCH_EXTRA_COLUMNS) <= header->t_hoff);
}

static pg_noinline void
add_by_columns(Batch *batch, HeapTuple tuple, TupleDesc stream_desc, float8 weight,
			   TimestampTz arrival)
{
	Datum values[MaxTupleAttributeNumber];
	bool nulls[MaxTupleAttributeNumber];

	heap_deform_tuple(tuple, stream_desc, values, nulls);

	/* A dropped column's value may point to TOAST that a rewrite has not kept. */
	for (int i = 0; i < stream_desc->natts; i++)
		nulls[i] |= TupleDescAttr(stream_desc, i)->attisdropped;
	batch_add_values(batch, values, nulls, weight, arrival);
}

void
batch_add_tuple(Batch *batch, HeapTuple tuple, TupleDesc stream_desc, float8 weight,
				TimestampTz arrival)
{
	int natts = stream_desc->natts;

	if (unlikely(!extends_in_place(tuple, natts)))
	{
		add_by_columns(batch, tuple, stream_desc, weight, arrival);
		return;
	}

	Size padding = DOUBLEALIGN(tuple->t_len) - tuple->t_len;
	Size extra_bytes = sizeof(weight) + sizeof(arrival) + sizeof(int32);
	MinimalTuple added = put(batch, tuple, padding + extra_bytes);
	char *extra = (char *) added + added->t_len - extra_bytes;

	batch->last_position++;
	memcpy(extra, &weight, sizeof(weight));
	memcpy(extra + sizeof(weight), &arrival, sizeof(arrival));
	memcpy(extra + sizeof(weight) + sizeof(arrival), &batch->last_position, sizeof(int32));
	added->t_infomask2 =
		(tuple->t_data->t_infomask2 & ~HEAP_NATTS_MASK) | (natts + BATCH_EXTRA_COLUMNS);
	if (HeapTupleHasNulls(tuple))
		for (int i = natts; i < natts + BATCH_EXTRA_COLUMNS; i++)
			added->t_bits[i / BITS_PER_BYTE] |= 1 << (i % BITS_PER_BYTE);
}

void
batch_add_row(Batch *batch, TupleTableSlot *row, int32 position)
{
	Datum *place = &row->tts_values[BATCH_POSITION_ATTNO(batch->desc) - 1];

	slot_getallattrs(row);

	Datum own_position = *place;

	*place = Int32GetDatum(position);

	HeapTuple tuple = heap_form_tuple(batch->desc, row->tts_values, row->tts_isnull);

	*place = own_position;
	put(batch, tuple, 0);
	heap_freetuple(tuple);
}

/* Rows with and without a time never share a span. */
static double
distance_us(const LossSpan *span, TimestampTz time, double chance)
{
	if ((time == DT_NOBEGIN) != (span->times[0] == DT_NOBEGIN))
		return INFINITY;
	return fmax(fmax((double) span->times[0] - (double) time,
					 (double) time - (double) span->times[1]),
				0) +
		   ((chance == 0) != (span->chance == 0) ? 2.0 * LOSS_SPAN_REACH_US : 0);
}

void
batch_note_loss(Batch *batch, TimestampTz time, TimestampTz arrival, double chance)
{
	LossSpan *nearest = NULL;
	double least_us = INFINITY;
	bool has_timeless = false;

	if (chance >= 1)
		return;
	for (int i = 0; i < batch->nlosses; i++)
	{
		double apart_us = distance_us(&batch->losses[i], time, chance);

		has_timeless |= batch->losses[i].times[0] == DT_NOBEGIN;
		if (apart_us < least_us)
		{
			least_us = apart_us;
			nearest = &batch->losses[i];
		}
	}

	/* One place is kept for the rows without a time, and they take no other. */
	if (nearest == NULL || (time != DT_NOBEGIN && least_us > LOSS_SPAN_REACH_US &&
							batch->nlosses - has_timeless < BATCH_MAX_LOSSES - 1))
	{
		batch->losses[batch->nlosses++] = (LossSpan){{time, time}, {arrival, arrival}, chance};
		return;
	}
	nearest->times[0] = Min(nearest->times[0], time);
	nearest->times[1] = Max(nearest->times[1], time);
	nearest->arrivals[1] = Max(nearest->arrivals[1], arrival);
	nearest->chance = Min(nearest->chance, chance);
}

TupleTableSlot *
batch_rewind(Batch *batch)
{
	batch->store->next = 0;
	return MakeSingleTupleTableSlot(batch->desc, &TTSOpsMinimalTuple);
}

bool
batch_next(Batch *batch, TupleTableSlot *row)
{
	BatchStore *store = batch->store;

	if (store->next == store->count)
	{
		ExecClearTuple(row);
		return false;
	}
	ExecStoreMinimalTuple(store->tuples[store->next++], row, false);
	return true;
}

void
batch_skip(Batch *batch, int64 rows)
{
	batch->store->next += (int) Min(rows, batch->store->count - batch->store->next);
}

TimestampTz
batch_row_arrival(TupleTableSlot *row)
{
	bool null;

	return DatumGetTimestampTz(
		slot_getattr(row, BATCH_ARRIVAL_ATTNO(row->tts_tupleDescriptor), &null));
}

int32
batch_row_position(TupleTableSlot *row)
{
	bool null;

	return DatumGetInt32(slot_getattr(row, BATCH_POSITION_ATTNO(row->tts_tupleDescriptor), &null));
}
