/*
 * read_sources.c
 *		Finds the stored columns from which a view's read side computes each of its expressions.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "view/read_sources.h"

typedef struct Search
{
	List *shapes;
	List *levels; /* the query that a node belongs to, and then those around it */
	Bitmapset **sources;
	List **expressions;
} Search;

static bool add_sources(Node *node, Search *inner);

static Search
search_within(const Search *outer, Query *level, int levels_up)
{
	Search search = *outer;

	search.levels = list_copy_tail(outer->levels, levels_up);
	if (level)
		search.levels = lcons(level, search.levels);
	return search;
}

/* The branches of a set operation yield separate rows, so the first stands for all. */
static void
add_output(Query *query, AttrNumber column, const Search *outer, int levels_up)
{
	Search search = search_within(outer, query, levels_up);
	ListCell *cell;

	foreach (cell, query->targetList)
	{
		const TargetEntry *target = lfirst(cell);

		if (!target->resjunk && (column == 0 || column == target->resno))
			add_sources((Node *) target->expr, &search);
	}
}

static void
add_stored(const RangeTblEntry *entry, int column, const Search *search)
{
	ListCell *cell;

	foreach (cell, search->shapes)
	{
		const ViewShape *shape = lfirst(cell);

		if (list_member_ptr(shape->kept_entries, entry) && column >= 0 &&
			column < shape->layout.ncolumns && shape->layout.columns[column].role != COLUMN_KEY)
			*search->sources = bms_add_member(*search->sources,
											  source_number(foreach_current_index(cell), column));
	}
}

static void
add_of_cte(const RangeTblEntry *entry, AttrNumber column, const Search *search)
{
	ListCell *cell;

	foreach (cell, list_nth_node(Query, search->levels, entry->ctelevelsup)->cteList)
	{
		const CommonTableExpr *cte = lfirst(cell);

		if (strcmp(cte->ctename, entry->ctename) == 0)
			add_output(castNode(Query, cte->ctequery), column, search, (int) entry->ctelevelsup);
	}
}

static bool
add_sources(Node *node, Search *inner)
{
	if (node == NULL)
		return false;
	check_stack_depth();
	if (IsA(node, Query))
		add_output((Query *) node, 0, inner, 0);
	if (!IsA(node, Var))
		return expression_tree_walker(node, add_sources, inner);

	const Var *var = (const Var *) node;
	Search search = search_within(inner, NULL, (int) var->varlevelsup);
	RangeTblEntry *entry = rt_fetch(var->varno, linitial_node(Query, search.levels)->rtable);

	if (entry->rtekind == RTE_JOIN && var->varattno > 0)
		add_sources(list_nth(entry->joinaliasvars, var->varattno - 1), &search);
	else if (entry->rtekind == RTE_CTE && !entry->self_reference)
		add_of_cte(entry, var->varattno, &search);
	else if (entry->rtekind == RTE_SUBQUERY && entry->subquery)
		add_output(entry->subquery, var->varattno, &search, 0);
	else
		add_stored(entry, var->varattno - 1, &search);
	return false;
}

static void
add_expression(Node *node, const char *column, const Search *level)
{
	ReadExpression *expression = palloc0(sizeof(ReadExpression));
	Search search = *level;

	expression->column = column;
	search.sources = &expression->sources;
	add_sources(node, &search);
	*search.expressions = lappend(*search.expressions, expression);
}

static void
add_conditions(Node *node, const Search *search)
{
	ListCell *cell;

	check_stack_depth();
	if (node && IsA(node, BoolExpr))
		foreach (cell, ((BoolExpr *) node)->args)
			add_conditions(lfirst(cell), search);
	else
		add_expression(node, NULL, search);
}

static bool
visit_levels(Node *node, Search *outer)
{
	ListCell *cell;

	if (node == NULL)
		return false;
	if (IsA(node, FromExpr))
		add_conditions(((FromExpr *) node)->quals, outer);
	if (IsA(node, JoinExpr))
		add_conditions(((JoinExpr *) node)->quals, outer);
	if (!IsA(node, Query))
		return expression_tree_walker(node, visit_levels, outer);

	Query *query = (Query *) node;
	Search search = search_within(outer, query, 0);

	foreach (cell, query->targetList)
	{
		const TargetEntry *target = lfirst(cell);

		add_expression((Node *) target->expr,
					   outer->levels == NIL && !target->resjunk ? target->resname : NULL, &search);
	}
	add_conditions(query->havingQual, &search);
	return query_tree_walker(query, visit_levels, &search, 0);
}

List *
read_expressions(List *shapes)
{
	List *expressions = NIL;

	visit_levels((Node *) ((ViewShape *) linitial(shapes))->read,
				 &(Search){.shapes = shapes, .expressions = &expressions});
	return expressions;
}
