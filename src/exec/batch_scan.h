/*
 * batch_scan.h
 *		A plan node that scans a batch, by its index if it can, a row or many rows at a time.
 */
#ifndef DSQOS_EXEC_BATCH_SCAN_H
#define DSQOS_EXEC_BATCH_SCAN_H

#include "nodes/execnodes.h"
#include "nodes/extensible.h"

#include "stream/batch.h"

#define BATCH_ENTRY_NAME "dsqos_whole_batch"

/* The members of custom_private, a list of Oids that is empty if there is nothing to look up. */
enum
{
	LOOKUP_ATTNO,
	LOOKUP_FUNCTION,
	LOOKUP_COLLATION,
	LOOKUP_HASH
};

/* What plans need to find the batch.  Call batch_scan_prepare() before running each. */
extern QueryEnvironment *batch_scan_environment(Batch *batch);
extern void batch_scan_prepare(QueryEnvironment *environment, const PlannedStmt *statement);

/*
 * Puts some columns of the next rows, at most "most", in one array of values for each column.
 * Returns the number of rows, which is 0 at the end.  The values last as long as the batch.
 */
extern int batch_scan_read(PlanState *node, int ncolumns, const AttrNumber *columns,
						   NullableDatum *const *values, int most);

extern const CustomScanMethods batch_scan_methods;

#endif
