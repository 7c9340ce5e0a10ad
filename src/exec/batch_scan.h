/*
 * batch_scan.h
 *		A plan node that scans a batch, by its index if it can, a row or many rows at a time.
 */
#ifndef DSQOS_EXEC_BATCH_SCAN_H
#define DSQOS_EXEC_BATCH_SCAN_H

#include "nodes/execnodes.h"
#include "nodes/extensible.h"

#include "stream/batch.h"

/* What plans need to find the batch.  Call batch_scan_prepare() before running each. */
extern QueryEnvironment *batch_scan_environment(Batch *batch);
extern void batch_scan_prepare(QueryEnvironment *environment, const PlannedStmt *statement);

/* Replaces the executor's scans of the batch, where it can.  Any that stay need a copy of it. */
extern void batch_scan_replace_scans(PlannedStmt *statement);

/* Whether the plan is such a node, and each of its outputs is a column of the batch; and which. */
extern bool batch_scan_can_read(const Plan *plan);
extern AttrNumber batch_scan_column(const Plan *plan, AttrNumber output);

/*
 * Puts some columns of the next rows, at most "most", in one array of values for each column.
 * Returns the number of rows, which is 0 at the end.  The values last as long as the batch.
 */
extern int batch_scan_read(PlanState *node, int ncolumns, const AttrNumber *columns,
						   NullableDatum *const *values, int most);

extern const CustomScanMethods batch_scan_methods;

#endif
