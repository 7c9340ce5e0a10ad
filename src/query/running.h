/*
 * running.h
 *		Runs a query that has lag, row_number or running aggregates.
 *
 * Its rows are held until the watermark passes them.  When they are released, the values of its
 * window functions are computed first, and its statement then fetches them.  Everything but the
 * definition runs as the query's owner, under the batch lock.
 */
#ifndef DSQOS_QUERY_RUNNING_H
#define DSQOS_QUERY_RUNNING_H

#include "nodes/parsenodes.h"

#include "base/allowance.h"
#include "catalog/query_catalog.h"
#include "stream/batch.h"

typedef struct RunningValues RunningValues;

/*
 * Before a statement is checked or stored: sets def->holds_rows by whether it has such functions,
 * and drops any state that is of no use to it.
 */
extern void running_define(QueryDef *def, const Query *query, bool keep);

/* Once it is stored: creates the tables that are missing. */
extern void running_build(const QueryDef *def);

/* Holds those of the current Judge's rows that are on time. */
extern void running_hold(const QueryDef *def);

/* Computes and chooses the values for a released batch, or an empty one. */
extern void running_compute(const QueryDef *def, Batch *batch);

/* Makes running_value() read these values, or none.  Returns the ones that it read before. */
extern RunningValues *running_use(RunningValues *values);
extern NullableDatum running_value(int number, int64 position, Oid type);

/* The part of query_advance() that window_time prompts. */
extern TimestampTz running_forget(const QueryDef *def, TimestampTz through, Allowance *allowance);

#endif
