/*
 * batch_index.h
 *		Finds a batch's rows by a column's value, for all the queries that read it.
 */
#ifndef DSQOS_STREAM_BATCH_INDEX_H
#define DSQOS_STREAM_BATCH_INDEX_H

#include "stream/batch.h"

/* In arrival order.  They last until the batch grows or is freed. */
typedef struct BatchRows
{
	const MinimalTuple *tuples;
	int count;
} BatchRows;

/* The function must be safe to call on any row, whoever may see it. */
typedef struct HashedColumn
{
	AttrNumber attno;
	Oid function;
	Oid collation;
} HashedColumn;

extern BatchRows batch_all_rows(const Batch *batch);

/* The rows whose column has that hash, and perhaps others: all of them, if no index would pay. */
extern BatchRows batch_rows_with_hash(Batch *batch, HashedColumn column, uint32 hash);

#endif
