/*
 * idle_snapshot.c
 *		Lets a function that only waits stop holding back the removal of dead rows.
 *
 * A session in dsqos.flush() has a snapshot like any other, and would keep every version that
 * the batches it waits for write.  An upsert into a few rows then slows down batch by batch.
 * Where the call is the whole of a transaction, its snapshot has no further use.
 */
#include "postgres.h"

#include "access/xact.h"
#include "storage/proc.h"
#include "tcop/pquery.h"
#include "utils/snapmgr.h"

#include "api/idle_snapshot.h"

bool
snapshot_is_idle(FunctionCallInfo fcinfo)
{
	PlannedStmt *statement;
	Plan *plan;

	/* A function's or procedure's own cursor is a portal too, but adds an error context. */
	if (IsTransactionBlock() || IsolationUsesXactSnapshot() || ActivePortal == NULL ||
		list_length(ActivePortal->stmts) != 1 || !ThereAreNoReadyPortals() ||
		error_context_stack != NULL)
		return false;
	statement = linitial_node(PlannedStmt, ActivePortal->stmts);
	plan = statement->planTree;
	return statement->commandType == CMD_SELECT && statement->subplans == NIL &&
		   IsA(plan, Result) && outerPlan(plan) == NULL && list_length(plan->targetlist) == 1 &&
		   (Node *) linitial_node(TargetEntry, plan->targetlist)->expr == fcinfo->flinfo->fn_expr;
}

void
snapshot_let_go(void)
{
	InvalidateCatalogSnapshot();
	MyProc->xmin = InvalidTransactionId;
}
