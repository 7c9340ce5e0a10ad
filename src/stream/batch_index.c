/*
 * batch_index.c
 *		Finds a batch's rows by a column's value, for all the queries that read it.
 *
 * A column's index costs about one scan, so it is built when a second scan asks for it.  It is
 * the rows sorted by bucket.  All of this lives in the batch's memory, and so outlasts the
 * subtransaction of the query that built it.
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "stream/batch_index.h"

/* An index takes a pointer for each row.  The columns that are asked for twice come first. */
#define MAX_INDEXES 4
#define MAX_COLUMNS 32
#define MAX_BUCKETS 32768
#define MIN_INDEXED_ROWS 16

typedef struct ColumnIndex
{
	HashedColumn column;
	int *starts; /* of each bucket in tuples, then of the NULLs; NULL until built */
	MinimalTuple *tuples;
} ColumnIndex;

typedef struct BatchIndex
{
	int count;
	uint32 nbuckets;
	int nindexes;
	int ncolumns;
	ColumnIndex columns[MAX_COLUMNS];
} BatchIndex;

static BatchIndex *
current_index(BatchStore *store)
{
	if (store->index != NULL && store->index->count == store->count)
		return store->index;
	store->index = NULL;
	if (store->index_context == NULL)
		store->index_context =
			AllocSetContextCreate(store->context, "dsqos batch index", ALLOCSET_DEFAULT_SIZES);
	MemoryContextReset(store->index_context);
	store->index = MemoryContextAllocZero(store->index_context, sizeof(BatchIndex));
	store->index->count = store->count;
	store->index->nbuckets = pg_nextpower2_32(Min(store->count, MAX_BUCKETS));
	return store->index;
}

BatchRows
batch_all_rows(const Batch *batch)
{
	return (BatchRows){batch->store->tuples, batch->store->count};
}

/* Each row's bucket.  NULLs have one of their own, after the others. */
static uint16 *
assign_buckets(const Batch *batch, HashedColumn column)
{
	const BatchIndex *index = batch->store->index;
	uint16 *buckets = palloc(sizeof(uint16) * index->count);
	TupleTableSlot *row = MakeSingleTupleTableSlot(batch->desc, &TTSOpsMinimalTuple);
	FmgrInfo hash;

	fmgr_info(column.function, &hash);

	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos hashing", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	for (int i = 0; i < index->count; i++)
	{
		bool null;
		Datum value = slot_getattr(ExecStoreMinimalTuple(batch->store->tuples[i], row, false),
								   column.attno, &null);

		CHECK_FOR_INTERRUPTS();
		buckets[i] = null ? index->nbuckets
						  : DatumGetUInt32(FunctionCall1Coll(&hash, column.collation, value)) &
								(index->nbuckets - 1);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	ExecDropSingleTupleTableSlot(row);
	return buckets;
}

static void
build(Batch *batch, ColumnIndex *built)
{
	BatchIndex *index = batch->store->index;
	uint16 *buckets = assign_buckets(batch, built->column);
	int *starts =
		MemoryContextAllocZero(batch->store->index_context, sizeof(int) * (index->nbuckets + 1));

	index->nindexes++;
	built->tuples =
		MemoryContextAlloc(batch->store->index_context, sizeof(MinimalTuple) * index->count);
	for (int i = 0; i < index->count; i++)
		starts[buckets[i]]++;
	for (uint32 bucket = 1; bucket <= index->nbuckets; bucket++)
		starts[bucket] += starts[bucket - 1];
	for (int i = index->count - 1; i >= 0; i--)
		built->tuples[--starts[buckets[i]]] = batch->store->tuples[i];
	built->starts = starts;
	pfree(buckets);
}

/* NULL the first time that a column is asked for. */
static ColumnIndex *
ask_for(BatchIndex *index, HashedColumn column)
{
	for (int i = 0; i < index->ncolumns; i++)
	{
		const HashedColumn *known = &index->columns[i].column;

		if (known->attno == column.attno && known->function == column.function &&
			known->collation == column.collation)
			return &index->columns[i];
	}
	if (index->ncolumns < MAX_COLUMNS)
		index->columns[index->ncolumns++].column = column;
	return NULL;
}

BatchRows
batch_rows_with_hash(Batch *batch, HashedColumn column, uint32 hash)
{
	if (batch->nrows < MIN_INDEXED_ROWS)
		return batch_all_rows(batch);

	BatchIndex *index = current_index(batch->store);
	ColumnIndex *found = ask_for(index, column);

	if (found != NULL && found->starts == NULL && index->nindexes < MAX_INDEXES)
		build(batch, found);
	if (found == NULL || found->starts == NULL)
		return batch_all_rows(batch);

	const int *start = &found->starts[hash & (index->nbuckets - 1)];

	return (BatchRows){found->tuples + start[0], start[1] - start[0]};
}
