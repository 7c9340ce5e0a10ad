/*
 * canonical.c
 *		Says what an expression means, whatever the SELECT around it.
 *
 * "levels" lists the query that a node belongs to, and then those around it.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "view/canonical.h"

static Node *canonical(Node *node, List *levels);

static Node *
subquery_column(Query *subquery, AttrNumber column, List *outer_levels)
{
	List *levels = lcons(subquery, list_copy(outer_levels));
	List *branches = NIL;
	ListCell *cell;

	if (subquery->setOperations == NULL)
		return canonical((Node *) get_tle_by_resno(subquery->targetList, column)->expr, levels);
	foreach (cell, subquery->rtable)
		branches = lappend(
			branches, subquery_column(lfirst_node(RangeTblEntry, cell)->subquery, column, levels));
	return (Node *) branches;
}

/* Two reads of one table, as in a self-join, are told apart by their order. */
static Node *
table_read(const Query *query, int rtindex)
{
	Oid table = rt_fetch(rtindex, query->rtable)->relid;
	int earlier = 0;

	for (int i = 1; i < rtindex; i++)
		earlier += rt_fetch(i, query->rtable)->relid == table;
	return (Node *) list_make2(makeInteger((int) table), makeInteger(earlier));
}

static Node *
canonical(Node *node, List *levels)
{
	if (node == NULL)
		return NULL;
	if (!IsA(node, Var))
		return expression_tree_mutator(node, canonical, levels);

	const Var *var = (const Var *) node;

	levels = list_copy_tail(levels, (int) var->varlevelsup);

	RangeTblEntry *entry = rt_fetch(var->varno, linitial_node(Query, levels)->rtable);
	Node *origin = (Node *) makeString(entry->eref->aliasname);

	if (entry->rtekind == RTE_JOIN && var->varattno > 0)
		return canonical(list_nth(entry->joinaliasvars, var->varattno - 1), levels);
	if (entry->rtekind == RTE_SUBQUERY && var->varattno > 0)
		return subquery_column(entry->subquery, var->varattno, levels);
	if (entry->rtekind == RTE_FUNCTION)
		origin = canonical((Node *) entry->functions, levels);
	if (entry->rtekind == RTE_RELATION)
		origin = table_read(linitial(levels), var->varno);
	return (Node *) list_make2(origin, makeInteger(var->varattno));
}

Node *
view_canonical(Query *query, Node *expression)
{
	return canonical(expression, list_make1(query));
}
