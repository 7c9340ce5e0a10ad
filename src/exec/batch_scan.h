/*
 * batch_scan.h
 *		A plan node that scans a batch, by its index if it can, a row or many rows at a time.
 */
#ifndef DSQOS_EXEC_BATCH_SCAN_H
#define DSQOS_EXEC_BATCH_SCAN_H

#include "nodes/execnodes.h"

#include "stream/batch.h"

/* Lets the plans that run in the environment find the batch. */
extern void batch_scan_register(QueryEnvironment *environment, Batch *batch);

/* Replaces each scan of the batch that asks for one value of a column. */
extern void batch_scan_use_indexes(PlannedStmt *statement);

/* The batch's column that an output of the plan repeats, or 0 if it is no such scan or output. */
extern AttrNumber batch_scan_column(const Plan *plan, AttrNumber output);

/* The plan as a node for batch_scan_read(), or NULL if it must compute or is no scan of a batch. */
extern Plan *batch_scan_for_reading(Plan *plan);

/*
 * Puts some columns of the next rows, at most "most", in one array of values for each column.
 * Returns the number of rows, which is 0 at the end.  The values last as long as the batch.
 */
extern int batch_scan_read(PlanState *node, int ncolumns, const AttrNumber *columns,
						   NullableDatum *const *values, int most);

#endif
