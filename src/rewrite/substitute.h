/*
 * substitute.h
 *		Puts a batch, a window or nothing in the place of a stream.
 */
#ifndef DSQOS_REWRITE_SUBSTITUTE_H
#define DSQOS_REWRITE_SUBSTITUTE_H

#include "rewrite/reads.h"

/* The name under which the executor finds the batch's rows. */
#define BATCH_TUPLESTORE_NAME "dsqos_batch"

/*
 * A SELECT of the batch's rows that row security lets read see, with the stream's attributes
 * and the ExtraColumns.  Its one parameter is the position that the batch's rows follow.
 */
extern Query *substitute_batch(const Read *read, double expected_rows);

/* The same columns and no rows, for a stream that is not the batch's. */
extern Query *substitute_nothing(const Read *read);

/* Makes read's entry a subquery over rows, and keeps the check of rights on the stream. */
extern void substitute_read(const Read *read, Query *rows);

/* The entry that substitute_read() would leave, for use in another statement. */
extern RangeTblEntry *substitute_entry(const Read *read, Query *rows);

#endif
