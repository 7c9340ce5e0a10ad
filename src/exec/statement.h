/*
 * statement.h
 *		Plans an analysed statement over batches, keeps the plans, and runs them.
 */
#ifndef DSQOS_EXEC_STATEMENT_H
#define DSQOS_EXEC_STATEMENT_H

#include "nodes/parsenodes.h"
#include "tcop/dest.h"

#include "exec/recipe.h"
#include "stream/batch.h"

/* The rows that row security has kept from the statements that this process ran. */
extern int64 statement_rows_hidden;

/*
 * Runs the statement with the batch in its stream's place, and returns the rows
 * processed.  A join of streams also meets and extends the windows, and may start
 * dest up several times, once for each term of the join; together the terms
 * yield each new combination of rows once.  The caller has become the owner.
 * The rows' positions follow last_position, except in a join, which keeps its own count.
 * For an empty batch it only plans and checks rights, and dest is not started.
 */
extern int64 statement_run(const QueryDef *def, const StatementRecipe *recipe, Batch *batch,
						   int64 last_position, DestReceiver *dest);

#endif
