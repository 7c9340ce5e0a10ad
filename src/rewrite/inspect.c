/*
 * inspect.c
 *		Answers small questions about analysed query trees.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"

#include "rewrite/inspect.h"

typedef struct EntrySearch
{
	EntryTest test;
	void *argument;
} EntrySearch;

bool
query_is_grouped(const Query *query)
{
	return query->hasAggs || query->groupClause || query->groupingSets || query->havingQual;
}

bool
query_relates_rows(const Query *query)
{
	return query_is_grouped(query) || query->hasWindowFuncs || query->distinctClause ||
		   query->limitCount || query->limitOffset;
}

static bool
find_entry(Node *node, EntrySearch *search)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
		return search->test((RangeTblEntry *) node, search->argument);
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, find_entry, search, QTW_EXAMINE_RTES_BEFORE);
	return expression_tree_walker(node, find_entry, search);
}

bool
tree_has_entry(Node *node, EntryTest test, void *argument)
{
	EntrySearch search = {test, argument};

	return find_entry(node, &search);
}

Node *
without_relabel(Node *node)
{
	while (IsA(node, RelabelType))
		node = (Node *) ((RelabelType *) node)->arg;
	return node;
}

Const *
folded_constant(Node *expression)
{
	Node *value = eval_const_expressions(NULL, copyObject(expression));

	return IsA(value, Const) && !((Const *) value)->constisnull ? (Const *) value : NULL;
}

bool
aggregate_collects_values(Oid aggregate)
{
	return aggregate == F_ARRAY_AGG_ANYNONARRAY || aggregate == F_ARRAY_AGG_ANYARRAY ||
		   aggregate == F_STRING_AGG_TEXT_TEXT || aggregate == F_STRING_AGG_BYTEA_BYTEA;
}

bool
is_union_all(const Node *node)
{
	const SetOperationStmt *operation = (const SetOperationStmt *) node;

	check_stack_depth();
	return IsA(node, RangeTblRef) ||
		   (operation->op == SETOP_UNION && operation->all && is_union_all(operation->larg) &&
			is_union_all(operation->rarg));
}

bool
tree_calls_function(Node *node, Oid *function)
{
	if (node == NULL || IsA(node, String) || IsA(node, Integer))
		return false;
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid == *function)
		return true;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, tree_calls_function, function, 0);
	return expression_tree_walker(node, tree_calls_function, function);
}
