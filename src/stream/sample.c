/*
 * sample.c
 *		A reservoir of recent rows.
 *
 * A row replaces a random one with the chance capacity / seen, where seen is a fading count.
 * So the work of sampling depends on time and not on the rate.  The blob's lock guards it.
 */
#include "postgres.h"

#include <math.h>

#include "access/tupmacs.h"
#include "common/hashfn.h"
#include "common/pg_prng.h"
#include "executor/tuptable.h"
#include "port/pg_bitutils.h"
#include "utils/rel.h"

#include "shmem/blob.h"
#include "shmem/shared.h"
#include "stream/sample.h"

#define MEMORY_US 5000000.0
#define MOST_ROWS 1024
#define MOST_BYTES 32768
#define LEAST_BYTES 2048
#define SHARED_BYTES (8 * 1024 * 1024)

/* A cell is one of these marks, then room for the value. */
#define VALUE_BYTES 68
#define CELL_VALUE 0
#define CELL_NULL 1
#define CELL_TOO_LONG 2

/* BLOB_STREAM_SAMPLE */
typedef struct Reservoir
{
	uint32 signature; /* of the columns' types */
	int count;
	double seen;
	TimestampTz at;
	char rows[FLEXIBLE_ARRAY_MEMBER];
} Reservoir;

static Size
cell_bytes(Form_pg_attribute column)
{
	if (column->attisdropped)
		return 1;
	return 1 + (column->attlen > 0 && column->attlen < VALUE_BYTES ? column->attlen : VALUE_BYTES);
}

static Size
bytes_before(TupleDesc desc, int columns)
{
	Size bytes = 0;

	for (int i = 0; i < columns; i++)
		bytes += cell_bytes(TupleDescAttr(desc, i));
	return bytes;
}

static uint32
signature_of(TupleDesc desc, int columns)
{
	uint32 signature = 1;

	for (int i = 0; i < columns; i++)
		signature = hash_combine(signature, murmurhash32(TupleDescAttr(desc, i)->atttypid));
	return signature;
}

static void
store_cell(char *cell, Form_pg_attribute column, Datum value)
{
	Size bytes = column->attlen > 0 ? (Size) column->attlen
									: att_addlength_datum((Size) 0, column->attlen, value);
	Datum aligned;

	if (bytes > VALUE_BYTES)
	{
		*cell = CELL_TOO_LONG;
		return;
	}
	if (column->attbyval)
		store_att_byval(&aligned, value, column->attlen);
	*cell = CELL_VALUE;
	memcpy(cell + 1, column->attbyval ? (char *) &aligned : DatumGetPointer(value), bytes);
}

/* Unused bytes are zero, so that equal values have equal cells. */
static void
store_row(char *cell, Size width, TupleTableSlot *row, int columns)
{
	memset(cell, 0, width);
	slot_getsomeattrs(row, columns);
	for (int i = 0; i < columns; i++)
	{
		Form_pg_attribute column = TupleDescAttr(row->tts_tupleDescriptor, i);

		if (row->tts_isnull[i] || column->attisdropped)
			*cell = CELL_NULL;
		else
			store_cell(cell, column, row->tts_values[i]);
		cell += cell_bytes(column);
	}
}

/* How many rows to pass over before the next one that is kept. */
static double
draw_gap(const Reservoir *reservoir, int capacity)
{
	double seen = reservoir->seen;

	if (reservoir->count < capacity)
		return 0;
	return floor(seen * (pow(1 - pg_prng_double(&pg_global_prng_state), -1.0 / capacity) - 1));
}

static void
fill(Reservoir *reservoir, int capacity, Size width, Batch *batch)
{
	TupleTableSlot *row = NULL;
	double left = (double) batch->nrows;
	double gap;

	while ((gap = draw_gap(reservoir, capacity)) < left)
	{
		Size place = reservoir->count < capacity
						 ? (Size) reservoir->count
						 : pg_prng_uint64_range(&pg_global_prng_state, 0, capacity - 1);

		if (row == NULL)
			row = batch_rewind(batch);
		batch_skip(batch, (int64) gap);
		if (!batch_next(batch, row))
			break;
		store_row(reservoir->rows + place * width, width, row,
				  batch->desc->natts - BATCH_EXTRA_COLUMNS);
		reservoir->count += reservoir->count < capacity;
		reservoir->seen += gap + 1;
		left -= gap + 1;
	}
	reservoir->seen += left;
	if (row)
		ExecDropSingleTupleTableSlot(row);
}

void
sample_batch(Batch *batch, long streams, TimestampTz now)
{
	int columns = batch->desc->natts - BATCH_EXTRA_COLUMNS;
	Size width = Max(1, bytes_before(batch->desc, columns));
	Size share = pg_prevpower2_32(Max(LEAST_BYTES, SHARED_BYTES / Max(1, streams)));
	Size room = Min(MOST_BYTES, share) - offsetof(Reservoir, rows);
	int capacity = (int) Min(MOST_ROWS, room / width);
	uint32 signature = signature_of(batch->desc, columns);
	BlobEntry *entry;
	Reservoir *reservoir;

	if (capacity == 0)
		return;
	entry =
		blob_edit(BLOB_STREAM_SAMPLE, batch->stream, offsetof(Reservoir, rows) + capacity * width);
	reservoir = shared_address(entry->data);
	if (reservoir->signature != signature)
		*reservoir = (Reservoir){.signature = signature};
	reservoir->seen =
		fmax(reservoir->count,
			 reservoir->seen * exp(fmin(0, (double) (reservoir->at - now)) / MEMORY_US));
	reservoir->at = now;
	fill(reservoir, capacity, width, batch);
	blob_release(entry);
}

static Reservoir *
read_reservoir(Relation stream)
{
	TupleDesc desc = RelationGetDescr(stream);
	Size size = 0;
	Reservoir *reservoir = blob_get(BLOB_STREAM_SAMPLE, RelationGetRelid(stream), &size);

	if (reservoir && reservoir->signature == signature_of(desc, desc->natts) &&
		offsetof(Reservoir, rows) + reservoir->count * bytes_before(desc, desc->natts) <= size)
		return reservoir;
	return palloc0(sizeof(Reservoir));
}

SampledColumn
sample_column(Relation stream, AttrNumber attno)
{
	TupleDesc desc = RelationGetDescr(stream);
	Form_pg_attribute column = TupleDescAttr(desc, attno - 1);
	Reservoir *reservoir = read_reservoir(stream);
	Size width = bytes_before(desc, desc->natts);
	Size bytes = cell_bytes(column) - 1;
	const char *cell = reservoir->rows + bytes_before(desc, attno - 1);
	SampledColumn sampled = {.values = palloc(sizeof(Datum) * reservoir->count)};

	for (int i = 0; i < reservoir->count; i++, cell += width)
	{
		sampled.nulls += *cell == CELL_NULL;
		sampled.too_long += *cell == CELL_TOO_LONG;
		if (*cell == CELL_VALUE)
		{
			char *aligned = memcpy(palloc(bytes), cell + 1, bytes);

			sampled.values[sampled.count++] = fetch_att(aligned, column->attbyval, column->attlen);
		}
	}
	return sampled;
}

static int
compare_hashes(const void *a, const void *b)
{
	return (*(const uint64 *) a > *(const uint64 *) b) -
		   (*(const uint64 *) a < *(const uint64 *) b);
}

/* A value too long to keep is taken to be unlike any other. */
static uint64 *
sorted_keys(const Reservoir *reservoir, TupleDesc desc, const Bitmapset *attnos)
{
	uint64 *keys = palloc0(sizeof(uint64) * reservoir->count);
	Size width = bytes_before(desc, desc->natts);

	for (int attno = -1; (attno = bms_next_member(attnos, attno)) >= 0;)
	{
		const char *cell = reservoir->rows + bytes_before(desc, attno - 1);
		int bytes = (int) cell_bytes(TupleDescAttr(desc, attno - 1));

		for (int i = 0; i < reservoir->count; i++, cell += width)
			keys[i] = hash_bytes_extended((const unsigned char *) cell, bytes,
										  keys[i] + (*cell == CELL_TOO_LONG ? i : 0));
	}
	qsort(keys, reservoir->count, sizeof(uint64), compare_hashes);
	return keys;
}

/*
 * Up to the sample's size, this is how many a random part of it would hold.  Beyond, new keys
 * come as often as keys were seen once, until Chao's estimate of the unseen ones runs out.
 */
double
sample_expected_keys(Relation stream, const Bitmapset *attnos, double rows)
{
	Reservoir *reservoir = read_reservoir(stream);
	uint64 *keys = sorted_keys(reservoir, RelationGetDescr(stream), attnos);
	double size = reservoir->count;
	double expected = 0;
	double once = 0;
	double twice = 0;
	double unseen;

	for (int first = 0, end = 0; first < reservoir->count; first = end)
	{
		while (end < reservoir->count && keys[end] == keys[first])
			end++;
		expected += 1 - pow(fmax(0, 1 - rows / size), end - first);
		once += end - first == 1;
		twice += end - first == 2;
	}
	unseen = once * (once - 1) / (2 * (twice + 1));
	if (rows > size && unseen > 0)
		expected += unseen * (1 - exp(-(rows - size) * once / size / unseen));
	return expected;
}
