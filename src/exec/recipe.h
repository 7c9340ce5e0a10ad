/*
 * recipe.h
 *		Says how to make the statement that a query runs on each batch.
 */
#ifndef DSQOS_EXEC_RECIPE_H
#define DSQOS_EXEC_RECIPE_H

#include "nodes/plannodes.h"

#include "catalog/query_catalog.h"

typedef struct StatementRecipe
{
	/*
	 * Returns a fresh analysed tree that still names the streams and still calls
	 * dsqos.weight().  Called whenever a plan is missing or out of date.
	 */
	Query *(*build)(const QueryDef *def);

	/* Optional: edits each new plan before it is kept. */
	void (*adjust)(const QueryDef *def, PlannedStmt *plan);
} StatementRecipe;

#endif
