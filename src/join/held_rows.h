/*
 * held_rows.h
 *		Rows that wait for a query's watermark to pass them.
 *
 * query/release.c runs them through the query once it has.  The caller holds the batch lock of the
 * query's streams.
 */
#ifndef DSQOS_JOIN_HELD_ROWS_H
#define DSQOS_JOIN_HELD_ROWS_H

#include "base/allowance.h"
#include "catalog/query_catalog.h"
#include "join/held_table.h"
#include "stream/batch.h"
#include "stream/columns.h"

/* Holds the batch's rows until the watermark is past their time plus delay_us. */
extern void held_add(const QueryDef *def, Batch *batch, int64 delay_us);

/* The same with no delay.  Rows of one time and one key will be tied: see Batch. */
extern void held_add_tied(const QueryDef *def, Batch *batch, const RowKey *key);

/* Makes the stream's held rows due as if they had been added with this delay. */
extern void held_reschedule(const QueryDef *def, Oid stream, int64 delay_us);

/*
 * When the stream's first held row is due, or DT_NOEND.  Whoever calls this or held_take() must
 * pass frontier to frontier_store() if the allowance was spent on.
 */
extern TimestampTz held_first_due(const QueryDef *def, Oid stream, TimestampTz frontier,
								  Allowance *allowance);

/* Removes the first rows that are due before frontier: most_rows, and any tied to the last. */
extern Batch *held_take(const QueryDef *def, Oid stream, TimestampTz frontier, int64 most_rows,
						Allowance *allowance);

#endif
