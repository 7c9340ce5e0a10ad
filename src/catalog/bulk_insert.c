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

#define MAX_WAITING_ROWS 512
#define MAX_WAITING_BYTES ((Size) 128 * 1024)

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
	TupleTableSlot *rows[MAX_WAITING_ROWS];
	uint64 tags[MAX_WAITING_ROWS];
};

BulkInsert *
bulk_insert_begin(ResultRelInfo *target, EState *executor, BulkInserted inserted, void *argument)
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
	MemoryContextSwitchTo(previous);
	return bulk;
}

void
bulk_insert_add(BulkInsert *bulk, TupleTableSlot *row, uint64 tag)
{
	MemoryContext previous = MemoryContextSwitchTo(bulk->executor->es_query_cxt);

	if (bulk->nwaiting == bulk->nslots)
		bulk->rows[bulk->nslots++] = MakeSingleTupleTableSlot(bulk->descriptor, &TTSOpsHeapTuple);
	MemoryContextSwitchTo(bulk->tuple_context);

	HeapTuple tuple = ExecCopySlotHeapTuple(row);

	MemoryContextSwitchTo(previous);

	/* A slot that did not own its tuple would be made to copy it. */
	ExecStoreHeapTuple(tuple, bulk->rows[bulk->nwaiting], true);
	bulk->tags[bulk->nwaiting++] = tag;
	bulk->bytes += tuple->t_len;
	if (bulk->nwaiting == MAX_WAITING_ROWS || bulk->bytes >= MAX_WAITING_BYTES)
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
