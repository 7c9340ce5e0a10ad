/*
 * batch_store.c
 *		Holds a batch's tuples close together, since scanning them is bound by memory.
 */
#include "postgres.h"

#include <limits.h>

#include "executor/tuptable.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "stream/batch_store.h"

/* Anything larger would come from malloc(), and not from the memory that the worker keeps. */
#define BLOCK_BYTES ALLOCSET_SEPARATE_THRESHOLD
#define BLOCK_HEADER_BYTES MAXALIGN(sizeof(StoreBlock))

/* A larger tuple has a block to itself, so that little is wasted at the end of the others. */
#define MAX_SHARING_BYTES (BLOCK_BYTES / 8)
#define FIRST_CAPACITY 64

typedef struct StoreBlock
{
	struct StoreBlock *next;
} StoreBlock;

BatchStore *
batch_store_create(void)
{
	BatchStore *store = palloc0(sizeof(BatchStore));

	store->context = CurrentMemoryContext;
	store->capacity = FIRST_CAPACITY;
	store->tuples = palloc(sizeof(MinimalTuple) * store->capacity);

	/* The batch's filler bounds its size, so the copy never needs a file. */
	store->copy = tuplestore_begin_heap(false, false, MAX_KILOBYTES);
	return store;
}

void
batch_store_free(BatchStore *store)
{
	while (store->blocks != NULL)
	{
		StoreBlock *block = store->blocks;

		store->blocks = block->next;
		pfree(block);
	}
	if (store->index_context != NULL)
		MemoryContextDelete(store->index_context);
	tuplestore_end(store->copy);
	pfree(store->tuples);
	pfree(store);
}

static char *
add_block(BatchStore *store, Size bytes)
{
	StoreBlock *block = MemoryContextAlloc(store->context, BLOCK_HEADER_BYTES + bytes);

	block->next = store->blocks;
	store->blocks = block;
	return (char *) block + BLOCK_HEADER_BYTES;
}

static inline char *
allocate(BatchStore *store, Size bytes)
{
	if (unlikely(bytes > store->free_bytes))
	{
		if (bytes > MAX_SHARING_BYTES)
			return add_block(store, bytes);
		store->free = add_block(store, BLOCK_BYTES - BLOCK_HEADER_BYTES);
		store->free_bytes = BLOCK_BYTES - BLOCK_HEADER_BYTES;
	}
	store->free += bytes;
	store->free_bytes -= bytes;
	return store->free - bytes;
}

MinimalTuple
batch_store_add(BatchStore *store, HeapTuple tuple, Size more_bytes)
{
	Size length = tuple->t_len - MINIMAL_TUPLE_OFFSET;
	MinimalTuple added = (MinimalTuple) allocate(store, MAXALIGN(length + more_bytes));

	if (unlikely(store->count == store->capacity))
	{
		store->tuples = repalloc(store->tuples, sizeof(MinimalTuple) * store->capacity * 2);
		store->capacity *= 2;
	}
	memcpy(added, (char *) tuple->t_data + MINIMAL_TUPLE_OFFSET, length);
	added->t_len = length + more_bytes;
	store->tuples[store->count++] = added;
	return added;
}

void
batch_store_fill_copy(BatchStore *store, TupleDesc desc)
{
	if (store->copied == store->count)
		return;

	TupleTableSlot *row = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple);

	for (; store->copied < store->count; store->copied++)
		tuplestore_puttupleslot(store->copy,
								ExecStoreMinimalTuple(store->tuples[store->copied], row, false));
	ExecDropSingleTupleTableSlot(row);
}
