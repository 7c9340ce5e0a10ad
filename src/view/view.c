/*
 * view.c
 *		Keeps a continuous view's stored results.
 *
 * A view's SELECT is split in two (shape.c).  The write side runs on each batch and
 * yields rows or partial aggregate states, which merge.c adds to a table.  The read
 * side is an ordinary view over that table.  The caller holds the batch lock.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "catalog/query_function.h"
#include "exec/statement.h"
#include "join/window.h"
#include "view/compact.h"
#include "view/expiry.h"
#include "view/merge.h"
#include "view/row_window.h"
#include "view/shape.h"
#include "view/view.h"

/* How soon to look again for the indexes that a restore has yet to create. */
#define RESTORE_POLL_US USECS_PER_SEC

static Query *
build_statement(const QueryDef *def)
{
	return view_write_query(view_shape(def, query_function_load(def)));
}

/* The statement has no ORDER BY or LIMIT, so its Agg is at the top or under a projection. */
static void
stop_at_partial_states(const QueryDef *def, PlannedStmt *statement)
{
	const ViewLayout *layout = view_layout_get(def);
	Plan *plan = statement->planTree;
	bool has_states = layout->kind == VIEW_GROUPS && layout->nkeys == 0;

	for (int i = 0; i < layout->ncolumns; i++)
		has_states |= layout->columns[i].role == COLUMN_STATE;
	if (!has_states)
		return;
	while (plan && IsA(plan, Result))
		plan = outerPlan(plan);
	if (plan == NULL)
		return; /* proved to yield nothing */
	if (!IsA(plan, Agg) || ((Agg *) plan)->aggsplit != AGGSPLIT_SIMPLE)
		elog(ERROR, "the plan of view \"%s\" does not end in one Agg node", def->name);
	((Agg *) plan)->aggsplit = AGGSPLIT_INITIAL_SERIAL;
}

static const StatementRecipe write_side = {build_statement, stop_at_partial_states};

static int64
run_statement(Results *results, Batch *batch)
{
	DestReceiver *merge = view_merge_begin(results);

	statement_run(results->def, &write_side, batch, merge);
	return view_merge_end(merge);
}

/* The snapshot is for toasted values, and for support functions written in SQL. */
static MemoryContext
begin_work(void)
{
	PushActiveSnapshot(GetTransactionSnapshot());
	return MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "dsqos view", ALLOCSET_DEFAULT_SIZES));
}

static void
end_work(MemoryContext previous)
{
	MemoryContextDelete(MemoryContextSwitchTo(previous));
	PopActiveSnapshot();
}

int64
view_run(const QueryDef *def, Batch *batch)
{
	MemoryContext previous = begin_work();
	Results *results = results_open(def, view_layout_get(def));

	/* This code makes it a passing fault: the rows wait, and none is blamed. */
	if (results == NULL)
		ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
				errmsg("the stored results of view \"%s\" lack an index", def->name),
				errhint("Let the restore finish, or call dsqos.alter_query() to rebuild it."));

	int64 written = results->layout->sliding == SLIDING_ROWS
						? view_slide_rows(results, batch, run_statement)
						: run_statement(results, batch);

	if (batch->nrows > 0)
		view_compact(results);
	results_close(results);
	end_work(previous);
	return written;
}

bool
view_needs_upkeep(const QueryDef *def)
{
	return def->retain_us > 0 || (def->window_us > 0 && !window_exists(def));
}

TimestampTz
view_upkeep(const QueryDef *def, TimestampTz now)
{
	if (!view_needs_upkeep(def))
		return DT_NOEND;

	MemoryContext previous = begin_work();
	Results *results = results_open(def, view_layout_get(def));
	TimestampTz next = now + RESTORE_POLL_US;

	if (results)
	{
		next = view_expire(results, now);
		results_close(results);
	}
	end_work(previous);
	return next;
}
