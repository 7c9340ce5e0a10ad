/*
 * fold_plan.h
 *		Puts a fold in the place of a plan's Agg node.
 */
#ifndef DSQOS_EXEC_FOLD_PLAN_H
#define DSQOS_EXEC_FOLD_PLAN_H

#include "nodes/plannodes.h"

/* Does nothing unless the plan ends in an Agg that yields partial states, and a fold can too. */
extern void fold_replace_aggregate(PlannedStmt *statement);

#endif
