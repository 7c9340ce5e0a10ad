/*
 * write_order.c
 *		Makes a view's statement take a batch's rows in the stream's order, whatever its plan.
 *
 * A batch is scanned in order, and hashed grouping keeps that order; a join or a sort need not.
 * The rows that one stream row yields have no order of their own, so their bytes give them one.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"

#include "rewrite/expression.h"
#include "rewrite/reads.h"
#include "view/write_order.h"

typedef struct Lifting
{
	List *columns; /* the Vars that the subquery yields */
	Index depth;
} Lifting;

/* Whether FROM is one stream, with nothing else but, if allowed, functions of its rows. */
static bool
only_scans(const Query *query, bool allow_functions)
{
	int scans = 0;
	ListCell *cell;

	if (query->hasSubLinks || query->setOperations || (query->hasTargetSRFs && !allow_functions))
		return false;
	foreach (cell, query->rtable)
	{
		const RangeTblEntry *entry = lfirst(cell);

		if (entry->rtekind == RTE_SUBQUERY &&
			(entry->subquery->sortClause || !only_scans(entry->subquery, allow_functions)))
			return false;
		if (entry->rtekind != RTE_JOIN &&
			!(allow_functions && contain_vars_of_level((Node *) entry->functions, 0)))
			scans++;
	}
	return scans == 1;
}

static Var *
at_own_level(const Var *var)
{
	Var *copy = copyObjectImpl(var);

	copy->varlevelsup = 0;
	return copy;
}

static List *
columns_used(const Query *write)
{
	List *columns = NIL;
	ListCell *cell;

	foreach (cell, pull_vars_of_level((Node *) write->targetList, 0))
		columns = list_append_unique(columns, at_own_level(lfirst(cell)));
	return columns;
}

static Oid
image_operator(const char *name)
{
	return OpernameGetOprid(
		list_make2(makeString(pstrdup("pg_catalog")), makeString(pstrdup(name))), RECORDOID,
		RECORDOID);
}

static SortGroupClause *
by_image_of(Query *write, List *values)
{
	RowExpr *row = makeNode(RowExpr);
	SortGroupClause model = {
		.type = T_SortGroupClause, .eqop = image_operator("*="), .sortop = image_operator("*<")};

	row->args = values;
	row->row_typeid = RECORDOID;
	row->location = -1;
	for (int i = 1; i <= list_length(row->args); i++)
		row->colnames = lappend(row->colnames, makeString(psprintf("f%d", i)));
	return compare_by(query_add_output(write, (Expr *) row), &model);
}

/* Adds an output that tells any two different rows apart, and returns a clause to sort by it. */
static SortGroupClause *
order_by_image(Query *write)
{
	return by_image_of(write, columns_used(write));
}

/* Adds the outputs that put the rows in a total order, and returns their SortGroupClauses. */
static List *
stream_order(Query *write, bool newest_first)
{
	SortGroupClause model = default_order(INT8OID, newest_first);
	List *order = list_make1(compare_by(query_add_output(write, row_position_call()), &model));

	return only_scans(write, false) ? order : lappend(order, order_by_image(write));
}

void
write_order_newest_first(Query *write, const ViewLayout *layout)
{
	write->sortClause =
		list_concat(write->sortClause, layout->joins_streams ? list_make1(order_by_image(write))
															 : stream_order(write, true));
}

/* A join's rows have no position, and a volatile input differs even between copies of a row. */
List *
write_order_row_by_row(Query *write, const ViewShape *shape, List *keys)
{
	const ViewLayout *layout = &shape->layout;
	List *order = layout->joins_streams ? NIL : stream_order(write, false);
	List *values = NIL;

	for (int i = 0; i < layout->ncolumns; i++)
	{
		Node *value = list_nth(shape->expressions, i);

		if (layout->columns[i].role == COLUMN_INPUT &&
			(layout->joins_streams ||
			 (list_length(order) > 1 && contain_volatile_functions(value))))
			values = lappend(values, copyObject(value));
	}
	order = list_concat(order, keys);
	if (values != NIL)
		order = lappend(order, by_image_of(write, values));
	linitial_node(SortGroupClause, order)->hashable = false;
	return order;
}

static Node *
lift(Node *node, Lifting *lifting)
{
	ListCell *cell;

	if (node == NULL)
		return NULL;
	if (IsA(node, Var) && ((Var *) node)->varlevelsup == lifting->depth)
		foreach (cell, lifting->columns)
			if (equal(lfirst(cell), at_own_level((Var *) node)))
				return (Node *) makeVar(1, (AttrNumber) (foreach_current_index(cell) + 1),
										exprType(node), exprTypmod(node), exprCollation(node),
										lifting->depth);
	if (!IsA(node, Query))
		return expression_tree_mutator(node, lift, lifting);

	lifting->depth++;
	node = (Node *) query_tree_mutator((Query *) node, lift, lifting, 0);
	lifting->depth--;
	return node;
}

/* The same select list, over a subquery that sorts the rows of FROM. */
static Query *
over_sorted_rows(Query *rows)
{
	Lifting lifting = {columns_used(rows), 0};
	RangeTblEntry *entry = subquery_entry("sorted", rows, NIL);
	Query *write = select_from(entry);
	ListCell *cell;

	write->targetList = (List *) lift((Node *) rows->targetList, &lifting);
	write->hasAggs = rows->hasAggs;
	write->hasSubLinks = rows->hasSubLinks;
	write->hasTargetSRFs = rows->hasTargetSRFs;
	rows->hasAggs = rows->hasTargetSRFs = false;
	rows->targetList = NIL;
	foreach (cell, lifting.columns)
		query_add_output(rows, lfirst(cell));
	rows->sortClause = stream_order(rows, false);
	entry->eref->colnames = query_output_names(rows);
	return write;
}

Query *
write_order_oldest_first(Query *write, const ViewLayout *layout, List **keys)
{
	ListCell *cell;

	/*
	 * A DISTINCT aggregate's values part a group's rows, so no one state could have them in order.
	 * Then, or if the keys must be sorted, each row is yielded apart for merge.c to add up.
	 */
	if ((layout->has_marks || !grouping_is_hashable(*keys)) && grouping_is_sortable(*keys))
	{
		*keys = list_concat(stream_order(write, false), *keys);
		linitial_node(SortGroupClause, *keys)->hashable = false;
		return write;
	}
	foreach (cell, *keys)
		lfirst_node(SortGroupClause, cell)->sortop = InvalidOid;
	return only_scans(write, true) ? write : over_sorted_rows(write);
}
