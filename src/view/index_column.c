/*
 * index_column.c
 *		Finds what an index must hold to serve a column of a view.
 *
 * The column is followed down the read side as the server has stored it, so this sees what the
 * planner will see, whatever the view's kind, layout and parts.  Only expressions that cannot
 * fail are followed: the worker evaluates them for each row that it writes.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_clause.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/extension.h"
#include "catalog/store.h"
#include "compat.h"
#include "rewrite/expression.h"
#include "rewrite/inspect.h"
#include "view/index_column.h"
#include "view/layout_cache.h"
#include "view/methods.h"
#include "view/parts.h"

#define SIMPLER_VIEW_HINT "Create a view of just the SELECT that reads the stream, and index that."

typedef struct Trace
{
	const QueryDef *def;
	bool leads; /* it is the first column of its index */
	const Query *level;
	IndexColumn found;
} Trace;

static Node *trace_value(Node *node, Trace *trace);

bool
index_finishes_numeric(Oid aggregate)
{
	return aggregate == F_SUM_INT8 || aggregate == F_SUM_NUMERIC || aggregate == F_AVG_INT8 ||
		   aggregate == F_AVG_NUMERIC;
}

Expr *
index_finished_state(const Aggref *aggregate, Expr *state)
{
	Oid function = aggregate->aggfnoid;

	if (function == F_AVG_INT2 || function == F_AVG_INT4)
		return function_call(F_INT8_AVG, NUMERICOID, list_make1(state));
	if (function == F_AVG_FLOAT4 || function == F_AVG_FLOAT8)
		return function_call(F_FLOAT8_AVG, FLOAT8OID, list_make1(state));
	if (!index_finishes_numeric(function))
		return NULL;

	Const *name = makeConst(REGPROCEDUREOID, -1, InvalidOid, sizeof(Oid),
							ObjectIdGetDatum(function), false, true);

	return function_call(extension_function("finish_numeric"), NUMERICOID, list_make2(name, state));
}

/* The first obstacle is the one reported. */
static Node *
give_up(Trace *trace, const char *cause, const char *hint)
{
	if (trace->found.cause == NULL)
	{
		trace->found.cause = cause;
		trace->found.hint = hint;
	}
	return NULL;
}

static Node *
give_up_on_regrouping(Trace *trace)
{
	for (int part = 0; part < view_count_parts(trace->def); part++)
	{
		const ViewLayout *layout = view_layout_get(view_part(trace->def, part));

		if (view_slides(layout))
			return give_up(
				trace, "The view slides, so the value is worked out from its window on each read.",
				"Index its keys, or use a view with no window that groups by a period of time.");
		if (layout->has_marks)
			return give_up(trace,
						   "In a view with a DISTINCT aggregate, groups are added up on each read.",
						   "Index its keys, or keep the other aggregates in a view of their own.");
	}
	return give_up(trace, "It is computed from several stored rows on each read.",
				   "Index count, sum, min, max or avg in a view that has a plain GROUP BY on the "
				   "stream, and no other aggregates.");
}

static bool
is_among(const TargetEntry *target, List *clauses)
{
	return targetIsInSortList(unconstify(TargetEntry *, target), InvalidOid, clauses);
}

static bool
orders_a_window(const Query *level, const TargetEntry *target)
{
	ListCell *cell;

	foreach (cell, level->windowClause)
		if (is_among(target, lfirst_node(WindowClause, cell)->partitionClause) ||
			is_among(target, lfirst_node(WindowClause, cell)->orderClause))
			return true;
	return false;
}

/* A condition or an order reaches the table only by way of what the level itself goes by. */
static Node *
trace_output(const Query *level, AttrNumber position, Trace *trace)
{
	const TargetEntry *target = get_tle_by_resno(level->targetList, position);

	if (level->setOperations || level->groupingSets)
		return give_up(trace, "It is put together by a set operation or by grouping sets.",
					   "Create a view for one branch or one set of keys, and index that.");
	if (((level->hasAggs || level->groupClause) && !is_among(target, level->groupClause)) ||
		(level->distinctClause && !is_among(target, level->distinctClause)))
		return give_up_on_regrouping(trace);
	if (trace->leads && level->hasWindowFuncs && !orders_a_window(level, target))
		return give_up(trace,
					   "A window function runs over all rows before the column is looked at.",
					   "Index what the window is partitioned or ordered by.");
	if ((level->limitCount || level->limitOffset) &&
		!is_among(target, list_truncate(list_copy(level->sortClause), 1)) && trace->leads)
		return give_up(trace, "The view's LIMIT applies before the column is looked at.",
					   "Leave the LIMIT out of the view, and give it when you read.");

	const Query *above = trace->level;

	trace->level = level;

	Node *value = trace_value((Node *) target->expr, trace);

	trace->level = above;
	return value;
}

static Node *
trace_var(const Var *var, Trace *trace)
{
	if (var->varlevelsup > 0 || var->varattno <= 0)
		return give_up(trace, "It is not a stored column.", SIMPLER_VIEW_HINT);

	const RangeTblEntry *entry = rt_fetch(var->varno, trace->level->rtable);

	if (entry->rtekind == RTE_JOIN)
		return trace_value(list_nth(entry->joinaliasvars, var->varattno - 1), trace);
	if (rte_group_expressions(entry) != NIL)
		return trace_value(list_nth(rte_group_expressions(entry), var->varattno - 1), trace);
	if (entry->rtekind == RTE_SUBQUERY)
		return trace_output(entry->subquery, var->varattno, trace);
	if (entry->rtekind != RTE_RELATION ||
		!list_member_oid(store_list(trace->def->id, ""), entry->relid))
		return give_up(trace, "It does not come from a stream, but is joined in on each read.",
					   "If it comes from a table, use CREATE INDEX on that.");
	if (OidIsValid(trace->found.table) && trace->found.table != entry->relid)
		return give_up(trace, "It comes from several stored parts.", SIMPLER_VIEW_HINT);
	trace->found.table = entry->relid;
	return (Node *) makeVar(1, var->varattno, var->vartype, var->vartypmod, var->varcollid, 0);
}

/* A mean of intervals is stored as a sum and a count; see split_aggregate.c. */
static bool
finishes_aggregate(const FuncExpr *call)
{
	return call->funcid == extension_function("finish_state") || call->funcid == F_INTERVAL_DIV ||
		   call->funcid == F_FLOAT8_INT8;
}

static Node *
trace_value(Node *node, Trace *trace)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Var))
		return trace_var((Var *) node, trace);
	if (IsA(node, List) || IsA(node, Const) || IsA(node, RelabelType) ||
		(IsA(node, FuncExpr) && finishes_aggregate((FuncExpr *) node)))
		return expression_tree_mutator(node, trace_value, trace);
	return give_up(trace, "It is computed when the view is read.",
				   "Select the key or aggregate that it is computed from, and index that.");
}

IndexColumn
index_column_trace(const QueryDef *def, AttrNumber view_column, bool leads)
{
	Relation view = table_open(def->view, AccessShareLock);
	Query *read = copyObject(get_view_query(view));
	Trace trace = {.def = def, .leads = leads};

	table_close(view, NoLock);

	Node *value = trace_output(read, view_column, &trace);

	if (trace.found.cause)
		return trace.found;

	/* As in the planner, this puts index_finished_state() in the place of finish_state(). */
	value = without_relabel(eval_const_expressions(NULL, value));

	if (!OidIsValid(trace.found.table))
		give_up(&trace, "It is a constant.", "Leave it out of the index.");
	else if (contain_mutable_functions(value))
		give_up(&trace, "Its aggregate is finished when the view is read.",
				"Index a key, or a count, sum, min, max or avg.");
	else if (!OidIsValid(lookup_type_cache(exprType(value), TYPECACHE_LT_OPR)->lt_opr))
		give_up(&trace, psprintf("Type %s has no order.", format_type_be(exprType(value))),
				"Cast it in the view to a type that has one, such as text.");
	else
		trace.found.value = value;
	return trace.found;
}
