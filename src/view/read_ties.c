/*
 * read_ties.c
 *		Keeps the order in which rows are stored from deciding which of them a reader gets.
 *
 * That order depends on batches and on vacuum.  So a SELECT that picks rows sorts tied ones by its
 * own outputs, and those that still tie look the same.  What is added must print as valid SQL.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parse_clause.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "rewrite/expression.h"
#include "rewrite/inspect.h"
#include "view/order.h"
#include "view/read_ties.h"

static bool
names_table(const RangeTblEntry *entry, void *table)
{
	return entry->relid == *(Oid *) table;
}

/* An anonymous record claims an order even if one of its fields has none. */
static bool
is_sortable(const Node *value)
{
	Oid type = exprType(value);

	return get_typtype(type) != TYPTYPE_PSEUDO &&
		   OidIsValid(lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr) &&
		   (!type_is_collatable(type) || OidIsValid(exprCollation(value)));
}

static void
sort_by(Query *query, TargetEntry *target)
{
	SortGroupClause model = default_order(exprType((Node *) target->expr), false);

	if (targetIsInSortList(target, InvalidOid, query->sortClause))
		return;
	model.tleSortGroupRef = assignSortGroupRef(target, query->targetList);
	query->sortClause = lappend(query->sortClause, copyObjectImpl(&model));
}

static void
sort_by_text(Query *query, const Expr *value)
{
	CoerceViaIO *text = makeNode(CoerceViaIO);
	CollateExpr *bytes = makeNode(CollateExpr);

	text->arg = copyObjectImpl(value);
	text->resulttype = TEXTOID;
	text->resultcollid = DEFAULT_COLLATION_OID;
	text->coerceformat = COERCE_EXPLICIT_CAST;
	bytes->arg = (Expr *) text;
	bytes->collOid = C_COLLATION_OID;
	text->location = bytes->location = -1;

	TargetEntry *target = query_add_output(query, (Expr *) bytes);

	target->resjunk = true;
	sort_by(query, target);
}

static void
sort_by_outputs(Query *query)
{
	bool may_add_junk = !query->setOperations && (!query->distinctClause || query->hasDistinctOn);
	ListCell *cell;

	/* An ORDER BY must begin with the keys of DISTINCT ON. */
	foreach (cell, query->distinctClause)
		if (!get_sortgroupref_clause_noerr(lfirst_node(SortGroupClause, cell)->tleSortGroupRef,
										   query->sortClause))
			query->sortClause = lappend(query->sortClause, copyObjectImpl(lfirst(cell)));
	foreach (cell, list_copy(query->targetList))
	{
		TargetEntry *target = lfirst(cell);
		Node *value = (Node *) target->expr;

		if (target->resjunk || IsA(value, Const) || expression_returns_set(value) ||
			contain_volatile_functions(value))
			continue;
		if (is_sortable(value))
			sort_by(query, target);
		if (may_add_junk && order_has_spellings(value))
			sort_by_text(query, target->expr);
	}
}

static bool
picks_rows(const Query *query)
{
	if (query->limitOption == LIMIT_OPTION_WITH_TIES ||
		!grouping_is_sortable(query->distinctClause))
		return false;

	/* An ORDER BY would make the server expand sets after DISTINCT ON, and not before. */
	if (query->hasDistinctOn && query->hasTargetSRFs && query->sortClause == NIL)
		return false;
	return query->limitCount || query->limitOffset || query->hasDistinctOn;
}

static bool
break_ties(Node *node, Oid *table)
{
	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, break_ties, table);

	Query *query = (Query *) node;

	/* The level that scans the table is read_query.c's, and has no ties. */
	if (!tree_has_entry(node, names_table, table) ||
		(query->rtable && linitial_node(RangeTblEntry, query->rtable)->relid == *table))
		return false;
	query_tree_walker(query, break_ties, table, 0);
	if (picks_rows(query))
		sort_by_outputs(query);
	return false;
}

void
view_break_ties(Query *read, Oid table)
{
	break_ties((Node *) read, &table);
}
