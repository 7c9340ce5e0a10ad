/*
 * plan.h
 *		Makes the plans that run for a batch.
 */
#ifndef DSQOS_EXEC_PLAN_H
#define DSQOS_EXEC_PLAN_H

#include "exec/recipe.h"
#include "join/pattern.h"

typedef struct PlannedBatch
{
	List *insertions; /* as in BatchPlan */
	List *terms;
	List *windows;
	List *visible;
	JoinSides sides;
} PlannedBatch;

/* The caller has become the owner.  Locks all that the plans use. */
extern PlannedBatch plan_batch(const QueryDef *def, const StatementRecipe *recipe, Oid stream,
							   bool released, double expected_rows);

/* The same for a statement that reads no stream. */
extern PlannedBatch plan_plain(const QueryDef *def, const StatementRecipe *recipe);

#endif
