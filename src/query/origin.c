/*
 * origin.c
 *		Follows an expression's columns to where they come from, for the warnings.
 */
#include "postgres.h"

#include "catalog/pg_namespace.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "query/origin.h"

typedef struct Scope
{
	const Reads *reads;
	Level *level;
} Scope;

typedef struct Search
{
	NodeTag tag;
	List *found;
} Search;

static bool
has_stream_rows(const Reads *reads, const Query *query)
{
	ListCell *cell;

	foreach (cell, reads->levels)
		if (((Level *) lfirst(cell))->query == query)
			return ((Level *) lfirst(cell))->items != NIL;
	return false;
}

/* NULL if query has no such output. */
static Node *
expand_output(const Reads *reads, Level *parent, Query *query, AttrNumber position)
{
	Level level = {.query = query, .parent = parent};
	const TargetEntry *output = get_tle_by_resno(query->targetList, position);

	return output ? origin_expand(reads, &level, (Node *) output->expr) : NULL;
}

static Node *
expand_cte_column(const Reads *reads, Level *level, const RangeTblEntry *entry, AttrNumber position)
{
	Level *owner = level_above(level, entry->ctelevelsup);
	ListCell *cell;

	foreach (cell, owner ? owner->query->cteList : NIL)
	{
		const CommonTableExpr *cte = lfirst(cell);
		Query *query = castNode(Query, cte->ctequery);

		if (strcmp(cte->ctename, entry->ctename) == 0 && !cte->cterecursive &&
			query->commandType == CMD_SELECT)
			return expand_output(reads, owner, query, position);
	}
	return NULL;
}

/* column is of level itself.  NULL if nothing computes it. */
static Node *
expand_column(const Reads *reads, Level *level, Var *column)
{
	Query *query = level->query;
	const RangeTblEntry *entry = rt_fetch(column->varno, query->rtable);

	if (column->varattno <= 0)
		return NULL;
	if (query->onConflict && column->varno == query->onConflict->exclRelIndex)
		return expand_output(reads, level->parent, query, column->varattno);
	if (entry->rtekind == RTE_SUBQUERY)
		return expand_output(reads, level, entry->subquery, column->varattno);
	if (entry->rtekind == RTE_CTE)
		return expand_cte_column(reads, level, entry, column->varattno);
	if (entry->rtekind == RTE_JOIN)
		return origin_expand(reads, level, list_nth(entry->joinaliasvars, column->varattno - 1));

	Node *key = compat_expand_group_columns(query, (Node *) column);

	return equal(key, column) ? NULL : origin_expand(reads, level, key);
}

static Node *
expand_var(const Scope *scope, Var *column)
{
	Level *level = level_above(scope->level, column->varlevelsup);

	column->varlevelsup = 0;
	column->varnosyn = InvalidOid;
	if (level == NULL)
		return (Node *) column;

	Node *computed = expand_column(scope->reads, level, column);
	const OnConflictExpr *conflict = level->query->onConflict;

	if (conflict == NULL || column->varno != conflict->exclRelIndex)
		column->varnosyn = rt_fetch(column->varno, level->query->rtable)->relid;
	return computed ? computed : (Node *) column;
}

static Node *
expand(Node *node, Scope *scope)
{
	if (node == NULL || IsA(node, Query))
		return node;
	if (IsA(node, Var))
		return expand_var(scope, copyObject((Var *) node));
	if (IsA(node, SubLink) && ((SubLink *) node)->subLinkType == EXPR_SUBLINK)
		return expand_output(scope->reads, scope->level, (Query *) ((SubLink *) node)->subselect,
							 1);
	if (IsA(node, Aggref) && !has_stream_rows(scope->reads, scope->level->query))
		return (Node *) makeNullConst(exprType(node), -1, InvalidOid);
	return expression_tree_mutator(node, expand, scope);
}

Node *
origin_expand(const Reads *reads, Level *level, Node *expression)
{
	Scope scope = {reads, level};

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	return expand(expression, &scope);
}

static bool
collect(Node *node, Search *search)
{
	if (node == NULL || IsA(node, Query))
		return false;
	if (nodeTag(node) == search->tag)
		search->found = lappend(search->found, node);
	return expression_tree_walker(node, collect, search);
}

List *
origin_find(Node *expression, NodeTag tag)
{
	Search search = {tag, NIL};

	collect(expression, &search);
	return search.found;
}

bool
name_among(const char *name, const char *words)
{
	return name != NULL && strstr(psprintf(" %s ", words), psprintf(" %s ", name)) != NULL;
}

char *
called_name(const Node *node)
{
	Oid function = InvalidOid;

	if (IsA(node, OpExpr))
		return get_opname(((const OpExpr *) node)->opno);
	if (IsA(node, FuncExpr))
		function = ((const FuncExpr *) node)->funcid;
	else if (IsA(node, Aggref))
		function = ((const Aggref *) node)->aggfnoid;
	else if (IsA(node, WindowFunc))
		function = ((const WindowFunc *) node)->winfnoid;
	return get_func_namespace(function) == PG_CATALOG_NAMESPACE ? get_func_name(function) : NULL;
}
