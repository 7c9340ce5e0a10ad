/*
 * canonical.c
 *		Says what an expression means, whatever the SELECT around it.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "base/extension.h"
#include "catalog/stream_catalog.h"
#include "rewrite/running_windows.h"
#include "view/canonical.h"

typedef struct Scope
{
	List *levels; /* the query that a node belongs to, and then those around it */
	List *exchanged;
	const Running *running;
} Scope;

static Node *canonical(Node *node, Scope *inner);

static bool
reads_lasting_stream(Node *node, List *exchanged)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, reads_lasting_stream, exchanged,
								 QTW_EXAMINE_RTES_BEFORE);
	if (!IsA(node, RangeTblEntry))
		return expression_tree_walker(node, reads_lasting_stream, exchanged);

	const RangeTblEntry *entry = (const RangeTblEntry *) node;

	return entry->rtekind == RTE_RELATION && !list_member_oid(exchanged, entry->relid) &&
		   stream_catalog_get(entry->relid) != NULL;
}

/* A UNION ALL's column is what its branches yield.  Those that come or go have no say in that. */
static Node *
subquery_column(Query *subquery, AttrNumber column, const Scope *outer)
{
	Scope scope = {lcons(subquery, list_copy(outer->levels)), outer->exchanged, outer->running};
	List *branches = NIL;
	ListCell *cell;

	if (subquery->setOperations == NULL)
		return canonical((Node *) get_tle_by_resno(subquery->targetList, column)->expr, &scope);

	bool some_last = scope.exchanged && reads_lasting_stream((Node *) subquery, scope.exchanged);

	foreach (cell, subquery->rtable)
	{
		Query *branch = lfirst_node(RangeTblEntry, cell)->subquery;

		if (!some_last || reads_lasting_stream((Node *) branch, scope.exchanged))
			branches = list_append_unique(branches, subquery_column(branch, column, &scope));
	}
	return branches != NIL && list_length(branches) == 1 ? linitial(branches) : (Node *) branches;
}

/* All exchanged streams count as one table. */
static Oid
table_at(const Scope *scope, int rtindex)
{
	Oid table = rt_fetch(rtindex, linitial_node(Query, scope->levels)->rtable)->relid;

	return scope->exchanged != NIL && list_member_oid(scope->exchanged, table)
			   ? linitial_oid(scope->exchanged)
			   : table;
}

/* Two reads of one table, as in a self-join, are told apart by their order. */
static Node *
table_read(const Scope *scope, int rtindex)
{
	Oid table = table_at(scope, rtindex);
	int earlier = 0;

	for (int i = 1; i < rtindex; i++)
		earlier += table_at(scope, i) == table;
	return (Node *) list_make2(makeInteger((int) table), makeInteger(earlier));
}

/* Its number would change with the functions before it. */
static Node *
running_function(const FuncExpr *call, const Scope *outer)
{
	int number = DatumGetInt32(linitial_node(Const, call->args)->constvalue);
	ListCell *of_windows;
	ListCell *cell;

	foreach (of_windows, outer->running->windows)
	{
		const RunningWindow *window = lfirst(of_windows);
		Scope scope = {list_make1(window->inputs), outer->exchanged, outer->running};

		foreach (cell, window->functions)
		{
			const RunningFunction *function = lfirst(cell);
			List *meaning = list_make2(makeInteger((int) function->call->winfnoid),
									   makeInteger((int) function->lag));

			if (function->number != number)
				continue;
			for (int i = 0; i < function->ninputs; i++)
				meaning = lappend(
					meaning,
					canonical((Node *) running_input(window, function->first_input + i), &scope));
			return (Node *) meaning;
		}
	}
	return (Node *) makeInteger(number);
}

static Node *
canonical(Node *node, Scope *inner)
{
	if (node == NULL)
		return NULL;
	if (inner->running && IsA(node, FuncExpr) &&
		((FuncExpr *) node)->funcid == extension_function("running_value") &&
		IsA(linitial(((FuncExpr *) node)->args), Const))
		return running_function((FuncExpr *) node, inner);
	if (!IsA(node, Var))
		return expression_tree_mutator(node, canonical, inner);

	const Var *var = (const Var *) node;
	Scope scope = {list_copy_tail(inner->levels, (int) var->varlevelsup), inner->exchanged,
				   inner->running};
	RangeTblEntry *entry = rt_fetch(var->varno, linitial_node(Query, scope.levels)->rtable);
	Node *origin = (Node *) makeString(entry->eref->aliasname);

	if (entry->rtekind == RTE_JOIN && var->varattno > 0)
		return canonical(list_nth(entry->joinaliasvars, var->varattno - 1), &scope);
	if (entry->rtekind == RTE_SUBQUERY && var->varattno > 0)
		return subquery_column(entry->subquery, var->varattno, &scope);
	if (entry->rtekind == RTE_FUNCTION)
		origin = canonical((Node *) entry->functions, &scope);
	if (entry->rtekind == RTE_RELATION)
		origin = table_read(&scope, var->varno);
	if (var->varattno > 0 && list_member_oid(scope.exchanged, entry->relid))
		return (Node *) list_make3(origin,
								   makeString(get_attname(entry->relid, var->varattno, false)),
								   makeInteger((int) var->vartype));
	return (Node *) list_make2(origin, makeInteger(var->varattno));
}

Node *
view_canonical_across(const ViewShape *shape, Query *query, Node *expression, List *exchanged)
{
	return canonical(expression, &(Scope){list_make1(query), exchanged, shape->running});
}

Node *
view_canonical(Query *query, Node *expression)
{
	return canonical(expression, &(Scope){.levels = list_make1(query)});
}
