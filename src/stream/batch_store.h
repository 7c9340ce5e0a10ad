/*
 * batch_store.h
 *		Holds a batch's tuples close together, since scanning them is bound by memory.
 */
#ifndef DSQOS_STREAM_BATCH_STORE_H
#define DSQOS_STREAM_BATCH_STORE_H

#include "access/htup_details.h"
#include "utils/tuplestore.h"

typedef struct BatchStore
{
	MemoryContext context;
	MinimalTuple *tuples; /* in arrival order; the tuples themselves never move */
	int count;
	int capacity;
	int next; /* for batch_next() */
	struct StoreBlock *blocks;
	char *free;
	Size free_bytes;

	Tuplestorestate *copy; /* for the executor's own scan; see batch_store_fill_copy() */
	int copied;

	struct BatchIndex *index; /* see batch_index.c; both are NULL until it is asked */
	MemoryContext index_context;
} BatchStore;

/* Everything is allocated in the memory context that is current now. */
extern BatchStore *batch_store_create(void);
extern void batch_store_free(BatchStore *store);

/* Adds the tuple, with so many bytes after it for the caller to fill. */
extern MinimalTuple batch_store_add(BatchStore *store, HeapTuple tuple, Size more_bytes);

/* Brings store->copy up to date.  It stays empty unless some plan needs it. */
extern void batch_store_fill_copy(BatchStore *store, TupleDesc desc);

#endif
