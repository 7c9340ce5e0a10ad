/*
 * decorrelate.c
 *		Turns a correlated aggregate into a look-up among groups.
 *
 *		SELECT sum(x) FROM s WHERE k = t.k
 * becomes
 *		SELECT latest(total) FROM (SELECT k, sum(x) AS total FROM s GROUP BY k) WHERE k = t.k
 *
 * At most one group matches.  The outer aggregate is there to yield a row when none does.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/extension.h"
#include "compat.h"
#include "rewrite/expression.h"
#include "rewrite/inspect.h"
#include "rewrite/sublinks.h"
#include "view/aggregate.h"
#include "view/decorrelate.h"

typedef struct Lookup
{
	Query *groups;
	bool possible;
} Lookup;

static bool
reaches_above(Node *node, int *depth)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return (int) ((Var *) node)->varlevelsup > *depth;
	if (IsA(node, RangeTblEntry))
		return ((RangeTblEntry *) node)->rtekind == RTE_CTE &&
			   (int) ((RangeTblEntry *) node)->ctelevelsup > *depth;
	if ((IsA(node, Aggref) && (int) ((Aggref *) node)->agglevelsup > *depth) ||
		(IsA(node, GroupingFunc) && (int) ((GroupingFunc *) node)->agglevelsup > *depth))
		return true;
	if (!IsA(node, Query))
		return expression_tree_walker(node, reaches_above, depth);

	(*depth)++;
	bool found = query_tree_walker((Query *) node, reaches_above, depth, QTW_EXAMINE_RTES_BEFORE);

	(*depth)--;
	return found;
}

bool
refers_outside(Node *node)
{
	int depth = IsA(node, Query) ? -1 : 0;

	return reaches_above(node, &depth);
}

static bool
uses_own_row(Node *value)
{
	Oid weight = extension_function("weight");
	Oid arrival_time = extension_function("arrival_time");

	return contain_vars_of_level(value, 0) || tree_calls_function(value, &weight) ||
		   tree_calls_function(value, &arrival_time);
}

/* Whether the rows that pass the test are those of one group by key. */
static bool
selects_one_group(const OpExpr *test, Node *key, Node *sought)
{
	Oid family = lookup_type_cache(exprType(key), TYPECACHE_BTREE_OPFAMILY)->btree_opf;

	return OidIsValid(family) && get_typtype(exprType(key)) != TYPTYPE_PSEUDO &&
		   get_op_opfamily_strategy(test->opno, family) == BTEqualStrategyNumber &&
		   test->inputcollid == exprCollation(key) && !refers_outside(key) &&
		   !uses_own_row(sought) &&
		   (exprType(key) == exprType(sought) || exprType(key) == INT2OID ||
			exprType(key) == INT4OID || exprType(key) == INT8OID);
}

/* Makes one side of the condition a key of the groups, and refers to that in its place. */
static bool
take_key(Lookup *lookup, Node *condition)
{
	OpExpr *test = (OpExpr *) condition;

	if (!IsA(test, OpExpr) || list_length(test->args) != 2 || checkExprHasSubLink(condition) ||
		contain_volatile_functions(condition))
		return false;
	for (int side = 0; side < 2; side++)
	{
		if (!selects_one_group(test, list_nth(test->args, side), list_nth(test->args, 1 - side)))
			continue;

		TargetEntry *key = query_add_output(lookup->groups, list_nth(test->args, side));

		lookup->groups->groupClause = lappend(lookup->groups->groupClause, compare_by(key, NULL));
		lfirst(list_nth_cell(test->args, side)) = makeVarFromTargetEntry(1, key);
		return true;
	}
	return false;
}

/* Over no rows, the server's own plain aggregates are null, except those that count. */
static Node *
take_aggregates(Node *node, Lookup *lookup)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, SubLink))
	{
		lookup->possible = false;
		return node;
	}
	if (!IsA(node, Aggref) || ((Aggref *) node)->agglevelsup > 0)
		return expression_tree_mutator(node, take_aggregates, lookup);

	const Aggref *call = (const Aggref *) node;
	Var *result = makeVarFromTargetEntry(1, query_add_output(lookup->groups, (Expr *) node));
	Aggref *only = aggregate_call(extension_function("latest"), call->aggtype, list_make1(result));

	lookup->possible &=
		call->aggfnoid < FirstGenbkiObjectId && call->aggkind != AGGKIND_HYPOTHETICAL;
	only->aggcollid = only->inputcollid = call->aggcollid;
	if (call->aggfnoid != F_COUNT_ && call->aggfnoid != F_COUNT_ANY &&
		call->aggfnoid != F_REGR_COUNT)
		return (Node *) only;
	return (Node *) coalesce_call((Expr *) only, int8_constant(0));
}

bool
decorrelate(Query *query)
{
	if (!query->hasAggs || query->groupClause || query->groupingSets || query->cteList)
		return false;

	Query *outer = copyObject(query);
	Lookup lookup = {query_bare_from(query), true};
	List *tests = NIL;
	ListCell *cell;

	lookup.groups->hasAggs = true;
	lookup.groups->jointree->quals = NULL;
	foreach (cell, conjuncts(outer->jointree->quals))
		if (!refers_outside(lfirst(cell)))
			query_add_condition(lookup.groups, lfirst(cell));
		else if (take_key(&lookup, lfirst(cell)))
			tests = lappend(tests, lfirst(cell));
		else
			return false;
	outer->targetList = (List *) take_aggregates((Node *) outer->targetList, &lookup);
	outer->havingQual = take_aggregates(outer->havingQual, &lookup);
	if (!lookup.possible || refers_outside((Node *) lookup.groups))
		return false;
	query_set_from(outer,
				   subquery_entry("groups", lookup.groups, query_output_names(lookup.groups)),
				   tests ? make_ands_explicit(tests) : NULL);
	compat_clear_permissions(outer);
	*query = *outer;
	return true;
}
