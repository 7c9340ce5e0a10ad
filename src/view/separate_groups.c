/*
 * separate_groups.c
 *		Parts a SELECT's grouping from what it computes for each group.
 *
 * The groups can then be a stored part, although the select list or HAVING reads another.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "rewrite/rewriteManip.h"

#include "compat.h"
#include "rewrite/expression.h"
#include "view/separate_groups.h"

typedef struct Separation
{
	Query *groups;
	int depth; /* of the subquery being restated */
} Separation;

static Node *
output_for(const Separation *separation, const Node *value)
{
	Expr *own = copyObjectImpl(value);

	IncrementVarSublevelsUp((Node *) own, -separation->depth, 0);

	TargetEntry *target = tlist_member(own, separation->groups->targetList);
	Var *column =
		makeVarFromTargetEntry(1, target ? target : query_add_output(separation->groups, own));

	column->varlevelsup = separation->depth;
	return (Node *) column;
}

static Node *
over_groups(Node *node, Separation *separation)
{
	int depth = separation->depth;

	if (node == NULL || IsA(node, Const))
		return node;
	if (IsA(node, GroupingFunc) && (int) ((GroupingFunc *) node)->agglevelsup == depth)
		return (Node *) int4_constant(0);
	if ((IsA(node, Aggref) && (int) ((Aggref *) node)->agglevelsup == depth) ||
		(IsA(node, Var) && (int) ((Var *) node)->varlevelsup == depth) ||
		(depth == 0 && tlist_member((Expr *) node, separation->groups->targetList)))
		return output_for(separation, node);
	if (!IsA(node, Query))
		return expression_tree_mutator(node, over_groups, separation);
	separation->depth++;
	node = (Node *) query_tree_mutator((Query *) node, over_groups, separation, 0);
	separation->depth--;
	return node;
}

Query *
separate_groups(const Query *query)
{
	if ((!query->hasAggs && query->groupClause == NIL) || query->groupingSets || query->cteList)
		return NULL;

	Query *outer = copyObjectImpl(query);
	Node *targets = compat_expand_group_columns(outer, (Node *) outer->targetList);
	Node *having = compat_expand_group_columns(outer, outer->havingQual);

	compat_drop_group_entry(outer);
	targets = compat_expand_join_columns(outer, targets);
	having = compat_expand_join_columns(outer, having);

	Query *groups = query_bare_from(outer);
	Separation separation = {groups, 0};
	ListCell *cell;

	groups->hasAggs = outer->hasAggs;
	foreach (cell, outer->groupClause)
	{
		Node *key = get_sortgroupclause_expr(lfirst(cell), (List *) targets);

		groups->groupClause = lappend(
			groups->groupClause, compare_by(query_add_output(groups, (Expr *) key), lfirst(cell)));
	}
	groups->hasTargetSRFs = expression_returns_set((Node *) groups->targetList);
	outer->targetList = (List *) over_groups(targets, &separation);
	having = over_groups(having, &separation);
	query_set_from(outer, subquery_entry("groups", groups, query_output_names(groups)),
				   (Expr *) having);
	compat_clear_permissions(outer);
	outer->havingQual = NULL;
	outer->groupClause = outer->constraintDeps = NIL;
	outer->hasAggs = outer->groupDistinct = false;
	outer->hasTargetSRFs = expression_returns_set((Node *) outer->targetList);
	return outer;
}
