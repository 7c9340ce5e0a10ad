/*
 * statement.h
 *		Plans an analysed statement over batches, keeps the plans, and runs them.
 */
#ifndef DSQOS_EXEC_STATEMENT_H
#define DSQOS_EXEC_STATEMENT_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"
#include "tcop/dest.h"

#include "catalog/query_catalog.h"
#include "stream/batch.h"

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

/*
 * Runs the statement with the batch in its stream's place, and returns the rows
 * processed.  A join of streams also meets and extends the windows, and may start
 * dest up several times, once for each term of the join; together the terms
 * yield each new combination of rows once.  The caller has become the owner.
 * For an empty batch it only plans and checks rights, and dest is not started.
 */
extern int64 statement_run(const QueryDef *def, const StatementRecipe *recipe, Batch *batch,
						   DestReceiver *dest);

#endif
