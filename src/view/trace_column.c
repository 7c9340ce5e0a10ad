/*
 * trace_column.c
 *		Finds the stored column that a view's output passes on unchanged.
 *
 * An output can stand for a column of each of several parts: through the branches of a set
 * operation, or because a join equates them.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "view/trace_column.h"

static int trace(const ViewShape *shape, Query *query, const Node *expression);

/* The pairs of expressions that WHERE and ON require to be equal. */
static bool
collect_equalities(Node *node, List **pairs)
{
	if (node == NULL)
		return false;
	if (IsA(node, FromExpr) || IsA(node, JoinExpr) || IsA(node, List) || is_andclause(node))
		return expression_tree_walker(node, collect_equalities, pairs);
	if (IsA(node, OpExpr) && list_length(((OpExpr *) node)->args) == 2 &&
		op_mergejoinable(((OpExpr *) node)->opno, exprType(linitial(((OpExpr *) node)->args))))
		*pairs = lappend(*pairs, ((OpExpr *) node)->args);
	return false;
}

static bool
same_column(const Node *a, const Node *b)
{
	return IsA(a, Var) && IsA(b, Var) && ((const Var *) a)->varno == ((const Var *) b)->varno &&
		   ((const Var *) a)->varattno == ((const Var *) b)->varattno &&
		   ((const Var *) a)->varlevelsup == ((const Var *) b)->varlevelsup;
}

static int
trace_into(const ViewShape *shape, Query *subquery, AttrNumber column)
{
	int found = -1;
	ListCell *cell;

	if (subquery->setOperations == NULL)
		return trace(shape, subquery,
					 (Node *) get_tle_by_resno(subquery->targetList, column)->expr);
	foreach (cell, shape->layout.nparts > 1 ? subquery->rtable : NIL)
		if (found < 0)
			found = trace_into(shape, lfirst_node(RangeTblEntry, cell)->subquery, column);
	return found;
}

/* What an expression of query may stand for, one step nearer to FROM. */
static List *
aliases_of(const ViewShape *shape, const Query *query, const Node *expression)
{
	if (IsA(expression, CoalesceExpr) && shape->layout.nparts > 1)
		return ((const CoalesceExpr *) expression)->args;

	const Var *var = (const Var *) expression;

	if (!IsA(var, Var) || var->varlevelsup > 0 || var->varattno <= 0)
		return NIL;

	const RangeTblEntry *entry = rt_fetch(var->varno, query->rtable);
	List *columns =
		entry->rtekind == RTE_JOIN ? entry->joinaliasvars : rte_group_expressions(entry);

	return columns ? list_make1(list_nth(columns, var->varattno - 1)) : NIL;
}

static int
trace_from(const ViewShape *shape, const Query *query, const Var *var)
{
	if (!IsA(var, Var) || var->varlevelsup > 0 || var->varattno <= 0)
		return -1;

	const RangeTblEntry *entry = rt_fetch(var->varno, query->rtable);

	if (list_member_ptr(shape->kept_entries, entry))
		return var->varattno <= shape->layout.ncolumns ? var->varattno - 1 : -1;
	return entry->subquery ? trace_into(shape, entry->subquery, var->varattno) : -1;
}

static int
trace(const ViewShape *shape, Query *query, const Node *expression)
{
	List *same = list_make1(unconstify(Node *, expression));
	List *pairs = NIL;
	ListCell *cell;

	check_stack_depth();
	if (shape->layout.nparts > 1)
		collect_equalities((Node *) query->jointree, &pairs);
	for (int i = 0; i < list_length(same); i++)
	{
		const Node *value = list_nth(same, i);

		if (value == NULL)
			continue;

		int found = trace_from(shape, query, (const Var *) value);

		if (found >= 0)
			return found;
		same = list_concat(same, aliases_of(shape, query, value));
		foreach (cell, pairs)
			for (int side = 0; side < 2; side++)
				if (same_column(value, list_nth(lfirst(cell), side)))
				{
					same = lappend(same, list_nth(lfirst(cell), 1 - side));
					pairs = foreach_delete_current(pairs, cell);
					break;
				}
	}
	return -1;
}

int
trace_column(const ViewShape *shape, const Node *output)
{
	if (shape->read->setOperations)
		return trace_into(shape, shape->read, castNode(Var, unconstify(Node *, output))->varattno);
	return trace(shape, shape->read, output);
}
