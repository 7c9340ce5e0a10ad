/*
 * bulk_insert.h
 *		Inserts rows into a table of the store many at a time, and keeps up its indexes.
 *
 * No rights or constraints are checked and no trigger fires, but a unique index does its work.
 * A row cannot be found until it is flushed.  An error loses the rows that wait, so a BulkInsert
 * must not outlive the subtransaction that began it.
 */
#ifndef DSQOS_CATALOG_BULK_INSERT_H
#define DSQOS_CATALOG_BULK_INSERT_H

#include "nodes/execnodes.h"

/* How many rows may wait.  If they come in no index's order, more of them share more leaves. */
#define BULK_ORDERED_ROWS 512
#define BULK_SCATTERED_ROWS 16384

typedef struct BulkInsert BulkInsert;

/* Is told of each row, in the order of adding, once it is stored at row->tts_tid. */
typedef void (*BulkInserted)(TupleTableSlot *row, uint64 tag, void *argument);

/* target has had ExecOpenIndices().  inserted may be NULL.  Allocates in executor's context. */
extern BulkInsert *bulk_insert_begin(ResultRelInfo *target, EState *executor, int max_rows,
									 BulkInserted inserted, void *argument);

/* Copies row, which has the table's columns.  May flush.  tag is only handed to the callback. */
extern void bulk_insert_add(BulkInsert *bulk, TupleTableSlot *row, uint64 tag);

/* Stores the rows that wait, and counts them in store_rows_written.  Nothing else needs ending. */
extern void bulk_insert_flush(BulkInsert *bulk);

#endif
