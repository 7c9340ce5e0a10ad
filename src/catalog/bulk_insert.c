/*
 * bulk_insert.c
 *		Inserts rows into a table of the store many at a time, and keeps up its indexes.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "catalog/bulk_insert.h"
#include "catalog/index_writer.h"
#include "catalog/store.h"

#define MAX_MEAN_ROW_BYTES ((Size) 256)
#define FIRST_CAPACITY 16

struct BulkInsert
{
	ResultRelInfo *target;
	EState *executor;
	IndexWriter *indexes;
	BulkInserted inserted;
	void *argument;
	TupleDesc descriptor; /* a copy, which slots need not pin */
	MemoryContext tuple_context;
	int nwaiting;
	int nslots;
	Size bytes;
	int max_rows;
	int capacity;
	TupleTableSlot **rows;
	uint64 *tags;
};

BulkInsert *
bulk_insert_begin(ResultRelInfo *target, EState *executor, int max_rows, BulkInserted inserted,
				  void *argument)
{
	MemoryContext previous = MemoryContextSwitchTo(executor->es_query_cxt);
	BulkInsert *bulk = palloc(sizeof(BulkInsert));

	bulk->target = target;
	bulk->executor = executor;
	bulk->indexes = index_writer_begin(target, executor);
	bulk->inserted = inserted;
	bulk->argument = argument;
	bulk->descriptor = CreateTupleDescCopy(RelationGetDescr(target->ri_RelationDesc));
	bulk->tuple_context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos waiting rows", ALLOCSET_DEFAULT_SIZES);
	bulk->nwaiting = bulk->nslots = 0;
	bulk->bytes = 0;
	bulk->max_rows = max_rows;
	bulk->capacity = FIRST_CAPACITY;
	bulk->rows = palloc(sizeof(TupleTableSlot *) * FIRST_CAPACITY);
	bulk->tags = palloc(sizeof(uint64) * FIRST_CAPACITY);
	MemoryContextSwitchTo(previous);
	return bulk;
}

void
bulk_insert_add(BulkInsert *bulk, TupleTableSlot *row, uint64 tag)
{
	MemoryContext previous = MemoryContextSwitchTo(bulk->executor->es_query_cxt);

	if (bulk->nwaiting == bulk->capacity)
	{
		bulk->capacity *= 2;
		bulk->rows = repalloc(bulk->rows, sizeof(TupleTableSlot *) * bulk->capacity);
		bulk->tags = repalloc(bulk->tags, sizeof(uint64) * bulk->capacity);
	}
	if (bulk->nwaiting == bulk->nslots)
		bulk->rows[bulk->nslots++] = MakeSingleTupleTableSlot(bulk->descriptor, &TTSOpsHeapTuple);
	MemoryContextSwitchTo(bulk->tuple_context);

	HeapTuple tuple = ExecCopySlotHeapTuple(row);

	MemoryContextSwitchTo(previous);

	/* A slot that did not own its tuple would be made to copy it. */
	ExecStoreHeapTuple(tuple, bulk->rows[bulk->nwaiting], true);
	bulk->tags[bulk->nwaiting++] = tag;
	bulk->bytes += tuple->t_len;
	if (bulk->nwaiting == bulk->max_rows || bulk->bytes >= bulk->max_rows * MAX_MEAN_ROW_BYTES)
		bulk_insert_flush(bulk);
}

void
bulk_insert_flush(BulkInsert *bulk)
{
	int count = bulk->nwaiting;

	if (count == 0)
		return;
	bulk->nwaiting = 0;
	bulk->bytes = 0;
	store_rows_written += count;

	/* The heap does not free all that it allocates. */
	MemoryContext previous = MemoryContextSwitchTo(bulk->tuple_context);

	table_multi_insert(bulk->target->ri_RelationDesc, bulk->rows, count, GetCurrentCommandId(true),
					   0, NULL);
	index_writer_add(bulk->indexes, bulk->rows, count, false);
	MemoryContextSwitchTo(previous);

	for (int i = 0; i < count; i++)
	{
		if (bulk->inserted)
			bulk->inserted(bulk->rows[i], bulk->tags[i], bulk->argument);
		ExecClearTuple(bulk->rows[i]);
	}
	MemoryContextReset(bulk->tuple_context);
}
