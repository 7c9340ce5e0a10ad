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

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parse_oper.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "base/extension.h"
#include "compat.h"
#include "rewrite/expression.h"
#include "view/aggregate.h"
#include "view/refuse.h"
#include "view/pieces.h"
#include "view/splitter.h"

#define MAX_STORED_COLUMNS 1000

/* The result is valid until the next column is added. */
static ViewColumn *
add_column(Splitter *splitter, ColumnRole role, Node *expression)
{
	static const char *const prefixes[] = {"key",      "value",   "state", "mark",
										   "argument", "counted", "input", "outcome"};
	ViewShape *shape = splitter->shape;
	ViewLayout *layout = &shape->layout;

	if (layout->ncolumns == MAX_STORED_COLUMNS)
		view_refuse("Each is a column of a table.", "Split it into several views.",
					"keep more than %d keys, values and aggregates", MAX_STORED_COLUMNS);
	if (layout->ncolumns == splitter->capacity)
	{
		splitter->capacity *= 2;
		layout->columns = repalloc(layout->columns, sizeof(ViewColumn) * splitter->capacity);
	}

	ViewColumn *column = &layout->columns[layout->ncolumns++];

	*column = (ViewColumn){.role = role,
						   .type = exprType(expression),
						   .typmod = exprTypmod(expression),
						   .collation = exprCollation(expression)};

	/* These are null in the rows of other parts, which a domain might forbid in a restore. */
	if (role == COLUMN_ARGUMENT || role == COLUMN_INPUT || role == COLUMN_OUTCOME ||
		layout->window->slice_per_row || (role == COLUMN_VALUE && layout->kind->aggregated))
		column->type = getBaseTypeAndTypmod(column->type, &column->typmod);
	snprintf(NameStr(column->name), NAMEDATALEN, "%s_%d", prefixes[role], layout->ncolumns);
	shape->expressions = lappend(shape->expressions, expression);
	layout->nkeys += role == COLUMN_KEY;
	layout->nvalues += role == COLUMN_VALUE;
	layout->has_marks |= role == COLUMN_MARK;
	return column;
}

int
splitter_find_column(const ViewShape *shape, const Node *expression)
{
	for (int i = 0; i < shape->layout.ncolumns; i++)
	{
		const Aggref *aggregate = shape->layout.columns[i].aggregate;

		if (!shape->layout.columns[i].is_set && equal(aggregate ? (const void *) aggregate : list_nth(shape->expressions, i),
				  expression))
			return i;
	}
	return -1;
}

static Node *
kept_column(const Splitter *splitter, int index, const Node *like)
{
	return (Node *) makeVar(1, (AttrNumber) (index + 1), exprType(like), exprTypmod(like),
							exprCollation(like), splitter->depth);
}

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
		add_column(splitter, COLUMN_VALUE, expression);
	}
	return kept_column(splitter, index, expression);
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

static SortGroupClause
default_comparison(const Node *value)
{
	SortGroupClause clause = {.type = T_SortGroupClause};

	get_sort_group_operators(exprType(value), false, true, false, &clause.sortop, &clause.eqop,
							 NULL, &clause.hashable);
	return clause;
}

static Node *
keep_piece_of_key(Node *piece, void *context)
{
	Splitter *splitter = context;

	if (splitter_find_column(splitter->shape, piece) < 0)
		add_column(splitter, COLUMN_KEY, piece)->comparison = default_comparison(piece);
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
			add_column(splitter, COLUMN_KEY, key)->comparison = *clause;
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
	ViewColumn *column = add_column(splitter, COLUMN_VALUE, (Node *) value);

	column->comparison = default_order(column->type, true);
	column->rank = rank;
}

/* A key, or a column that goes ungrouped because its table's primary key is grouped. */
static Node *
keep_grouped(Splitter *splitter, Node *column)
{
	if (splitter->shape->layout.rules == QUERY_LAYOUT_FIRST &&
		splitter_find_column(splitter->shape, column) < 0)
		add_column(splitter, COLUMN_KEY, column)->comparison = default_comparison(column);
	return keep_value(splitter, column);
}

/*
 * An argument is evaluated only for rows that pass the FILTER, as in the aggregate itself.  A
 * volatile FILTER is left out: the COLUMN_MARK evaluates it, and a second answer could differ.
 */
static Node *
filtered_argument(const Aggref *aggregate, Expr *argument)
{
	if (aggregate->aggfilter == NULL || contain_volatile_functions((Node *) aggregate->aggfilter))
		return (Node *) argument;
	return (Node *) case_when(
		aggregate->aggfilter, argument,
		(Expr *) makeNullConst(exprType((Node *) argument), -1, exprCollation((Node *) argument)));
}

static void
add_argument(Splitter *splitter, Aggref *aggregate, Expr *value, SortGroupClause comparison)
{
	ViewColumn *column = add_column(splitter, COLUMN_ARGUMENT, filtered_argument(aggregate, value));

	column->aggregate = aggregate;
	column->comparison = comparison;
}

/* A DISTINCT aggregate has no state to merge, so its distinct arguments are kept instead. */
static void
add_distinct_aggregate(Splitter *splitter, Aggref *aggregate)
{
	Node *mark = aggregate->aggfilter ? (Node *) aggregate->aggfilter : makeBoolConst(true, false);
	ViewColumn *column = add_column(splitter, COLUMN_MARK, mark);
	ListCell *cell;

	column->aggregate = aggregate;
	column->type = BOOLOID;
	foreach (cell, aggregate->args)
	{
		TargetEntry *argument = lfirst(cell);
		List *fields = view_argument_fields(argument->expr);
		ListCell *field;

		if (fields == NIL)
			add_argument(
				splitter, aggregate, argument->expr,
				aggregate->aggdistinct == NIL
					? default_comparison((Node *) argument->expr)
					: *get_sortgroupref_clause(argument->ressortgroupref, aggregate->aggdistinct));
		foreach (field, fields)
			add_argument(splitter, aggregate, lfirst(field), default_comparison(lfirst(field)));
	}

	/* The counts of closed groups would not add up to the count of their union. */
	if (aggregate->aggfnoid == F_COUNT_ANY && !splitter->shape->layout.rolls_up &&
		(splitter->def->close_column || splitter->def->session_gap_us > 0))
		add_column(splitter, COLUMN_COUNTED, (Node *) makeNullConst(INT8OID, -1, InvalidOid))
			->aggregate = aggregate;
}

/* Aggregates share an input if they compute it alike. */
static Node *
keep_input(Node *value, void *context)
{
	Splitter *splitter = context;
	const ViewShape *shape = splitter->shape;

	if (IsA(value, Const))
		return copyObject(value);

	Node *stored = filtered_argument(splitter->aggregate, (Expr *) value);
	int index = contain_volatile_functions(stored) ? shape->layout.ncolumns : 0;

	while (index < shape->layout.ncolumns && (shape->layout.columns[index].role != COLUMN_INPUT ||
											  !equal(stored, list_nth(shape->expressions, index))))
		index++;
	if (index == shape->layout.ncolumns)
	{
		ViewColumn *column = add_column(splitter, COLUMN_INPUT, stored);

		column->aggregate = splitter->aggregate;
		column->per_row = true;
	}
	return kept_column(splitter, index, value);
}

static Node *restate(Node *node, Splitter *splitter);

/* Whether closing can store the result in place of the inputs.  Any other may be as large as they.
 */
static bool
has_outcome(const Splitter *splitter, const Aggref *aggregate)
{
	if ((!splitter->def->close_column && splitter->def->session_gap_us == 0) ||
		splitter->shape->layout.rolls_up || get_typtype(aggregate->aggtype) == TYPTYPE_PSEUDO)
		return false;
	return aggregate->aggkind != AGGKIND_NORMAL ||
		   aggregate_is_ours(aggregate->aggfnoid, "first") ||
		   aggregate_is_ours(aggregate->aggfnoid, "last");
}

/* The mark says which of the stored inputs have passed this aggregate's FILTER. */
static void
add_aggregate_of_inputs(Splitter *splitter, Aggref *aggregate)
{
	ViewShape *shape = splitter->shape;
	Node *mark = aggregate->aggfilter ? (Node *) aggregate->aggfilter : makeBoolConst(true, false);
	Aggref *call = copyObject(aggregate);
	int depth = splitter->depth;
	ListCell *cell;

	if (!grouping_is_sortable(shape->core->groupClause))
		view_refuse("Its rows are sorted on reading, and the type of a key has no order.",
					"Cast the key to a type that has one, such as text.",
					"keep aggregate %s for these keys", format_procedure(aggregate->aggfnoid));
	splitter->depth = 0;
	call->aggdirectargs = (List *) restate((Node *) call->aggdirectargs, splitter);
	foreach (cell, pull_vars_of_level((Node *) call->aggdirectargs, 0))
		if (shape->layout.columns[lfirst_node(Var, cell)->varattno - 1].role != COLUMN_KEY)
			view_refuse("A direct argument uses a column that only depends on a key.",
						"Add the column to GROUP BY.", "keep aggregate %s",
						format_procedure(aggregate->aggfnoid));

	ViewColumn *column = add_column(splitter, COLUMN_MARK, mark);

	column->aggregate = splitter->aggregate = aggregate;
	column->type = BOOLOID;
	column->per_row = true;
	call->aggfilter = (Expr *) kept_column(splitter, shape->layout.ncolumns - 1, mark);
	if (has_outcome(splitter, aggregate))
	{
		column = add_column(splitter, COLUMN_OUTCOME, (Node *) aggregate);
		column->aggregate = aggregate;
		column->per_row = true;
	}
	if (!shape->layout.has_inputs)
	{
		Node *number = (Node *) makeNullConst(INT8OID, -1, InvalidOid);

		column = add_column(splitter, COLUMN_ARGUMENT, number);
		column->aggregate = aggregate;
		column->comparison = default_comparison(number);
		column->per_row = shape->layout.has_inputs = true;
	}
	foreach (cell, call->args)
	{
		TargetEntry *argument = lfirst(cell);

		argument->expr =
			(Expr *) pieces_keep(shape->core, (Node *) argument->expr, keep_input, splitter);
	}
	shape->input_calls = lappend(shape->input_calls, call);
	splitter->depth = depth;
}

/* Whether add_distinct_aggregate() would have to store a value of a pseudo-type. */
static bool
has_unstorable_argument(const Aggref *aggregate)
{
	ListCell *cell;
	ListCell *field;

	foreach (cell, aggregate->args)
	{
		Expr *argument = lfirst_node(TargetEntry, cell)->expr;
		List *fields = view_argument_fields(argument);

		foreach (field, fields ? fields : list_make1(argument))
			if (get_typtype(exprType(lfirst(field))) == TYPTYPE_PSEUDO)
				return true;
	}
	return false;
}

static bool
needs_inputs(const Splitter *splitter, const Aggref *aggregate)
{
	if (splitter->shape->layout.rules == QUERY_LAYOUT_FIRST)
		return false;
	return aggregate_ignores_repeats(aggregate) ? has_unstorable_argument(aggregate)
												: aggregate_needs_inputs(aggregate);
}

static Node *
only_argument(const Aggref *aggregate)
{
	return (Node *) linitial_node(TargetEntry, aggregate->args)->expr;
}

/* Whether it is a count(DISTINCT) whose result a group's one row can hold, ready to read. */
static bool
is_countable(const Splitter *splitter, const Aggref *aggregate)
{
	const ViewLayout *layout = &splitter->shape->layout;

	if (aggregate->aggfnoid != F_COUNT_ANY || aggregate->aggdistinct == NIL ||
		aggregate->aggorder != NIL || layout->rules == QUERY_LAYOUT_FIRST || view_slides(layout) ||
		layout->rolls_up || splitter->def->session_gap_us > 0)
		return false;

	const Node *argument = only_argument(aggregate);

	return get_typtype(exprType(argument)) != TYPTYPE_PSEUDO &&
		   linitial_node(SortGroupClause, aggregate->aggdistinct)->hashable &&
		   (OidIsValid(exprCollation(argument)) || !type_is_collatable(exprType(argument))) &&
		   !contain_volatile_functions((Node *) unconstify(Aggref *, aggregate));
}

/* The state is a max(), so that a group keeps the number that any of its rows has. */
static void
add_set(Splitter *splitter, const Aggref *count)
{
	Node *argument = only_argument(count);
	ViewColumn *column = add_column(splitter, COLUMN_STATE, argument);

	column->is_set = true;
	column->value_type = getBaseType(exprType(argument));
	column->value_collation = exprCollation(argument);
	column->comparison = *linitial_node(SortGroupClause, count->aggdistinct);
	column->type = INT8OID;
	column->typmod = -1;
	column->collation = InvalidOid;
	column->aggregate =
		aggregate_call(F_MAX_INT8, INT8OID, list_make1(makeNullConst(INT8OID, -1, InvalidOid)));
	splitter->shape->layout.nsets++;
}

/* Counts of the same argument share a set.  Returns false if there is no room. */
static bool
add_distinct_count(Splitter *splitter, Aggref *aggregate)
{
	const ViewShape *shape = splitter->shape;
	const ViewLayout *layout = &shape->layout;
	int set = 0;
	int ncounts = 0;

	while (set < layout->ncolumns &&
		   !(layout->columns[set].is_set &&
			 equal(list_nth(shape->expressions, set), only_argument(aggregate))))
		set++;
	for (int i = set; i < layout->ncolumns; i++)
		ncounts += column_counts_set(&layout->columns[i], set);
	if (ncounts == MAX_COUNTS_PER_SET || (ncounts == 0 && layout->nsets == MAX_VALUE_SETS))
		return false;
	if (ncounts == 0)
		add_set(splitter, aggregate);

	ViewColumn *column = add_column(splitter, COLUMN_STATE, (Node *) aggregate);

	column->aggregate = aggregate;
	column->is_count = true;
	column->set = set;
	return true;
}

static Node *
keep_aggregate(Splitter *splitter, Aggref *aggregate)
{
	aggregate_check_key(aggregate);
	if (splitter_find_column(splitter->shape, (Node *) aggregate) >= 0 ||
		(is_countable(splitter, aggregate) && add_distinct_count(splitter, aggregate)))
		;
	else if (needs_inputs(splitter, aggregate))
		add_aggregate_of_inputs(splitter, aggregate);
	else if (aggregate_ignores_repeats(aggregate))
		add_distinct_aggregate(splitter, aggregate);
	else
	{
		ViewColumn *column = add_column(splitter, COLUMN_STATE, (Node *) aggregate);

		column->aggregate = aggregate;
		column->type = aggregate_stored_type(aggregate);
		column->collation = InvalidOid;
		if (type_is_collatable(column->type))
			column->collation = OidIsValid(aggregate->aggcollid) ? aggregate->aggcollid
																 : get_typcollation(column->type);
	}
	return kept_column(splitter, splitter_find_column(splitter->shape, (Node *) aggregate),
					   (Node *) aggregate);
}

int
splitter_add_hidden(Splitter *splitter, Expr *value)
{
	if (IsA(value, Aggref))
		keep_aggregate(splitter, (Aggref *) value);
	else
		add_column(splitter, COLUMN_KEY, (Node *) value)->comparison =
			default_comparison((Node *) value);
	return splitter->shape->layout.ncolumns - 1;
}

/* The server's states for summing and averaging intervals changed type in version 17. */
static Node *
keep_portably(Splitter *splitter, Aggref *aggregate)
{
	if (aggregate->aggdistinct != NIL ||
		(aggregate->aggfnoid != F_SUM_INTERVAL && aggregate->aggfnoid != F_AVG_INTERVAL))
		return keep_aggregate(splitter, aggregate);

	Aggref *sum = copyObject(aggregate);
	Aggref *count = copyObject(aggregate);

	sum->aggfnoid = extension_function("sum_intervals");
	count->aggfnoid = F_COUNT_ANY;
	count->aggtype = INT8OID;

	Node *total = keep_aggregate(splitter, sum);

	if (aggregate->aggfnoid == F_SUM_INTERVAL)
		return total;

	Expr *divisor =
		function_call(F_FLOAT8_INT8, FLOAT8OID, list_make1(keep_aggregate(splitter, count)));

	return (Node *) function_call(F_INTERVAL_DIV, INTERVALOID, list_make2(total, divisor));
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

	Node *column = kept_column(splitter, list_length(shape->groupings), call);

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
		return keep_portably(splitter, aggregate);
	}
	if (IsA(node, Var) && (int) ((Var *) node)->varlevelsup == splitter->depth)
		return (grouped ? keep_grouped : keep_value)(splitter, at_core_level(splitter, node));
	if (IsA(node, GroupingFunc) && (int) ((GroupingFunc *) node)->agglevelsup == splitter->depth)
		return keep_grouping(splitter, node);
	if (grouped && splitter->depth == 0 && !IsA(node, Const) &&
		splitter_find_column(shape, node) >= 0)
		return kept_column(splitter, splitter_find_column(shape, node), node);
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
