/*
 * batch_scan_plan.h
 *		Puts the node of batch_scan.h in the place of a plan's scans of the batch.
 */
#ifndef DSQOS_EXEC_BATCH_SCAN_PLAN_H
#define DSQOS_EXEC_BATCH_SCAN_PLAN_H

#include "nodes/plannodes.h"

/* Replaces the executor's scans of the batch, where it can.  Any that stay need a copy of it. */
extern void batch_scan_replace_scans(PlannedStmt *statement);

/* Whether the plan is a batch scan, and each of its outputs is a column of the batch; and which. */
extern bool batch_scan_can_read(const Plan *plan);
extern AttrNumber batch_scan_column(const Plan *plan, AttrNumber output);

#endif
