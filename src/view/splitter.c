/*
 * splitter.c
 *		Turns the core of a view's SELECT into stored columns, and restates it over them.
 *
 * The core's target list and HAVING are searched for what must be computed as rows
 * arrive.  Each find becomes a column of the layout, and a Var of the subquery "kept"
 * takes its place.  Within one QueryDef.layout, the same SELECT must always give the same
 * columns in the same order, on any server version: the stored table depends on it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/extension.h"
#include "compat.h"
#include "rewrite/expression.h"
#include "rewrite/inspect.h"
#include "view/pieces.h"
#include "view/refuse.h"
#include "view/split_aggregate.h"
#include "view/splitter.h"

static Node *
keep_piece(Node *expression, void *context)
{
	Splitter *splitter = context;
	const ViewLayout *layout = &splitter->shape->layout;
	int index = splitter_find_column(splitter->shape, expression);

	if (index < 0 ||
		(layout->columns[index].role == COLUMN_VALUE && contain_volatile_functions(expression)))
	{
		index = layout->ncolumns;
		splitter_add_column(splitter, COLUMN_VALUE, expression);
	}
	return splitter_kept_column(splitter, index, expression);
}

static Node *
keep_value(Splitter *splitter, Node *expression)
{
	int depth = splitter->depth;

	splitter->depth = 0;
	expression = pieces_keep(splitter->shape->core, expression, keep_piece, splitter);
	splitter->depth = depth;
	IncrementVarSublevelsUp(expression, depth, 0);
	return expression;
}

static Node *
keep_piece_of_key(Node *piece, void *context)
{
	Splitter *splitter = context;

	if (splitter_find_column(splitter->shape, piece) < 0)
		splitter_add_column(splitter, COLUMN_KEY, piece)->comparison = splitter_comparison(piece);
	return keep_piece(piece, splitter);
}

void
splitter_add_keys(Splitter *splitter, List *clauses)
{
	ListCell *cell;

	foreach (cell, clauses)
	{
		SortGroupClause *clause = lfirst(cell);
		Node *key = get_sortgroupclause_expr(clause, splitter->shape->core->targetList);

		/* A grouping set would make each piece null, and not the whole. */
		if (get_typtype(exprType(key)) == TYPTYPE_PSEUDO && !splitter->shape->layout.rolls_up)
			pieces_keep(splitter->shape->core, key, keep_piece_of_key, splitter);
		else if (splitter_find_column(splitter->shape, key) < 0)
			splitter_add_column(splitter, COLUMN_KEY, key)->comparison = *clause;
		else if (splitter->shape->layout.rolls_up)
			view_refuse("It stores the key once, so one set cannot have it and not its twin.",
						"Name the key in the same way in every set.",
						"have grouping sets with two keys that are the same expression");
	}

	/* A row of no fields has no pieces, but is still a key. */
	if (clauses != NIL && splitter->shape->layout.nkeys == 0)
		keep_piece_of_key(makeBoolConst(true, false), splitter);
}

void
splitter_add_tie_breaker(Splitter *splitter, Expr *value, int rank)
{
	ViewColumn *column = splitter_add_column(splitter, COLUMN_VALUE, (Node *) value);

	column->comparison = default_order(column->type, true);
	column->rank = rank;
	column->is_ours = true;
}

/* A key, or a column that goes ungrouped because its table's primary key is grouped. */
static Node *
keep_grouped(Splitter *splitter, Node *column)
{
	if (splitter->shape->layout.rules == QUERY_LAYOUT_FIRST &&
		splitter_find_column(splitter->shape, column) < 0)
		splitter_add_column(splitter, COLUMN_KEY, column)->comparison = splitter_comparison(column);
	return keep_value(splitter, column);
}

int
splitter_add_hidden(Splitter *splitter, Expr *value)
{
	if (IsA(value, Aggref))
		split_aggregate(splitter, (Aggref *) value);
	else
		splitter_add_column(splitter, COLUMN_KEY, (Node *) value)->comparison =
			splitter_comparison((Node *) value);
	return splitter->shape->layout.ncolumns - 1;
}

static bool
is_row_function(const Splitter *splitter, const Node *node)
{
	return IsA(node, FuncExpr) && (((const FuncExpr *) node)->funcid == splitter->weight_function ||
								   ((const FuncExpr *) node)->funcid == splitter->arrival_function);
}

/* A copy of an expression from a subquery, as the core itself would write it. */
static Node *
at_core_level(const Splitter *splitter, Node *node)
{
	Node *copy = copyObject(node);

	IncrementVarSublevelsUp(copy, -splitter->depth, 0);
	return copy;
}

static Node *
keep_grouping(Splitter *splitter, Node *call)
{
	ViewShape *shape = splitter->shape;

	if (!shape->layout.rolls_up)
		return (Node *) int4_constant(0);

	Node *column = splitter_kept_column(splitter, list_length(shape->groupings), call);

	shape->groupings = lappend(shape->groupings, call);
	splitter->grouping_vars = lappend(splitter->grouping_vars, column);
	return column;
}

/* Restates an expression of the core over the kept columns, adding to them as needed. */
static Node *
restate(Node *node, Splitter *splitter)
{
	ViewShape *shape = splitter->shape;
	bool grouped = shape->layout.kind->aggregated;

	if (node == NULL)
		return NULL;
	if (IsA(node, Aggref) && (int) ((Aggref *) node)->agglevelsup == splitter->depth)
	{
		Aggref *aggregate = (Aggref *) at_core_level(splitter, node);

		shape->aggregates = list_append_unique(shape->aggregates, aggregate);
		return split_aggregate(splitter, aggregate);
	}
	if (IsA(node, Var) && (int) ((Var *) node)->varlevelsup == splitter->depth)
		return (grouped ? keep_grouped : keep_value)(splitter, at_core_level(splitter, node));
	if (IsA(node, GroupingFunc) && (int) ((GroupingFunc *) node)->agglevelsup == splitter->depth)
		return keep_grouping(splitter, node);
	if (grouped && splitter->depth == 0 && !IsA(node, Const) &&
		splitter_find_column(shape, node) >= 0)
		return splitter_kept_column(splitter, splitter_find_column(shape, node), node);
	if (!grouped && is_row_function(splitter, node))
		return keep_value(splitter, node);
	if (!IsA(node, Query))
		return expression_tree_mutator(node, restate, splitter);

	splitter->depth++;
	node = (Node *) query_tree_mutator((Query *) node, restate, splitter, 0);
	splitter->depth--;
	return node;
}

/* With an ORDER BY, the server expands sets after DISTINCT ON, unless it must compare one. */
static bool
expands_sets_last(const Query *core)
{
	ListCell *cell;

	foreach (cell, core->targetList)
	{
		const TargetEntry *target = lfirst(cell);

		if (target->ressortgroupref != 0 && expression_returns_set((Node *) target->expr))
			return false;
	}
	return core->hasDistinctOn && core->sortClause != NIL;
}

static bool
is_present_time(Oid function, void *context)
{
	return function == F_NOW || function == F_TRANSACTION_TIMESTAMP ||
		   function == F_STATEMENT_TIMESTAMP || function == F_AGE_TIMESTAMPTZ ||
		   function == F_AGE_TIMESTAMP;
}

static bool
uses_present_time(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, SQLValueFunction))
		return exprType(node) != NAMEOID;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, uses_present_time, context, 0);
	return check_functions_in_node(node, is_present_time, context) ||
		   expression_tree_walker(node, uses_present_time, context);
}

/*
 * Whether an output, such as now() - at, relates a row to the present, and so is computed on each
 * read.  The time alone stamps the row, and DISTINCT must compare its values as rows arrive.
 */
static bool
ages(Splitter *splitter, const TargetEntry *target)
{
	const ViewLayout *layout = &splitter->shape->layout;
	Node *value = (Node *) target->expr;

	if (layout->rules == QUERY_LAYOUT_FIRST ||
		(layout->kind->keyed && target->ressortgroupref != 0))
		return false;
	return uses_present_time(value, NULL) && !expression_returns_set(value) &&
		   !contain_volatile_functions(value) &&
		   (contain_vars_of_level(value, 0) ||
			tree_calls_function(value, &splitter->arrival_function));
}

void
splitter_restate(Splitter *splitter, Query *read)
{
	bool grouped = splitter->shape->layout.kind->aggregated;
	bool sets_last = read->hasWindowFuncs || expands_sets_last(read);
	ListCell *cell;

	foreach (cell, read->targetList)
	{
		TargetEntry *target = lfirst(cell);
		Node *expression = (Node *) target->expr;

		if (splitter->shape->layout.rolls_up && IsA(expression, Const) &&
			get_sortgroupref_clause_noerr(target->ressortgroupref, read->groupClause))
			target->expr = (Expr *) keep_value(splitter, expression);
		else if (grouped || contain_windowfuncs(expression) || ages(splitter, target) ||
				 (sets_last && expression_returns_set(expression)))
			target->expr = (Expr *) restate(expression, splitter);
		else
			target->expr = (Expr *) keep_value(splitter, expression);
		target->resorigtbl = InvalidOid;
		target->resorigcol = 0;
	}
	read->havingQual = restate(read->havingQual, splitter);
}

static RangeTblEntry *
make_kept_entry(const ViewShape *shape)
{
	const ViewLayout *layout = &shape->layout;
	List *names = NIL;

	for (int i = 0; i < layout->ncolumns; i++)
		names = lappend(names, makeString(pstrdup(NameStr(layout->columns[i].name))));
	for (int i = 1; i <= list_length(shape->groupings); i++)
		names = lappend(names, makeString(psprintf(GROUPING_OUTPUT "%d", i)));
	return subquery_entry("kept", NULL, names);
}

Query *
splitter_split(const QueryDef *def, ViewShape *shape)
{
	Splitter splitter = {.def = def,
						 .restate = restate,
						 .shape = shape,
						 .capacity = 8,
						 .weight_function = extension_function("weight"),
						 .arrival_function = extension_function("arrival_time")};
	Query *read = copyObject(shape->core);
	ListCell *cell;

	shape->layout.rolls_up = read->groupingSets != NIL;
	if (shape->layout.rolls_up && def->layout == QUERY_LAYOUT_FIRST)
		view_refuse_in_first_layout();
	if (shape->layout.rolls_up && def->session_gap_us > 0)
		view_refuse("Each set of keys would have sessions of its own.",
					"Create a view for each set of keys.",
					"have both session_gap and GROUPING SETS, ROLLUP or CUBE");
	shape->layout.columns = palloc(sizeof(ViewColumn) * splitter.capacity);
	shape->layout.kind->split(&splitter, read);
	foreach (cell, splitter.grouping_vars)
	{
		Var *column = lfirst(cell);

		column->varattno = column->varattnosyn =
			(AttrNumber) (column->varattno + shape->layout.ncolumns);
	}
	query_set_from(read, make_kept_entry(shape), (Expr *) read->havingQual);
	compat_clear_permissions(read);
	read->havingQual = NULL;
	read->groupClause = read->groupingSets = NIL;
	read->groupDistinct = false;
	read->constraintDeps = NIL;
	read->hasAggs = false;
	read->hasSubLinks |= checkExprHasSubLink((Node *) read->targetList);
	read->hasTargetSRFs = expression_returns_set((Node *) read->targetList);
	return read;
}
