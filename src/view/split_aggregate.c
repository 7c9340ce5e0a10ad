/*
 * split_aggregate.c
 *		Chooses how a view stores each aggregate: as a state, a set, distinct values or inputs.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parse_coerce.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "base/extension.h"
#include "compat.h"
#include "rewrite/expression.h"
#include "view/aggregate.h"
#include "view/pieces.h"
#include "view/refuse.h"
#include "view/split_aggregate.h"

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
	ViewColumn *column =
		splitter_add_column(splitter, COLUMN_ARGUMENT, filtered_argument(aggregate, value));

	column->aggregate = aggregate;
	column->comparison = comparison;
}

/* A DISTINCT aggregate has no state to merge, so its distinct arguments are kept instead. */
static void
add_distinct_aggregate(Splitter *splitter, Aggref *aggregate)
{
	Node *mark = aggregate->aggfilter ? (Node *) aggregate->aggfilter : makeBoolConst(true, false);
	ViewColumn *column = splitter_add_column(splitter, COLUMN_MARK, mark);
	ListCell *cell;

	column->aggregate = aggregate;
	column->type = BOOLOID;
	foreach (cell, aggregate->args)
	{
		TargetEntry *argument = lfirst(cell);
		List *fields = aggregate_argument_fields(argument->expr);
		ListCell *field;

		if (fields == NIL)
			add_argument(
				splitter, aggregate, argument->expr,
				aggregate->aggdistinct == NIL
					? splitter_comparison((Node *) argument->expr)
					: *get_sortgroupref_clause(argument->ressortgroupref, aggregate->aggdistinct));
		foreach (field, fields)
			add_argument(splitter, aggregate, lfirst(field), splitter_comparison(lfirst(field)));
	}

	/* The counts of closed groups would not add up to the count of their union. */
	if (aggregate->aggfnoid == F_COUNT_ANY && !splitter->shape->layout.rolls_up &&
		(splitter->def->close_column || splitter->def->session_gap_us > 0))
		splitter_add_column(splitter, COLUMN_COUNTED,
							(Node *) makeNullConst(INT8OID, -1, InvalidOid))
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
		ViewColumn *column = splitter_add_column(splitter, COLUMN_INPUT, stored);

		column->aggregate = splitter->aggregate;
		column->per_row = true;
	}
	return splitter_kept_column(splitter, index, value);
}

/* Whether closing can store the result in place of the inputs.  Other results may be as large. */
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
	call->aggdirectargs = (List *) splitter->restate((Node *) call->aggdirectargs, splitter);
	foreach (cell, pull_vars_of_level((Node *) call->aggdirectargs, 0))
		if (shape->layout.columns[lfirst_node(Var, cell)->varattno - 1].role != COLUMN_KEY)
			view_refuse("A direct argument uses a column that only depends on a key.",
						"Add the column to GROUP BY.", "keep aggregate %s",
						format_procedure(aggregate->aggfnoid));

	ViewColumn *column = splitter_add_column(splitter, COLUMN_MARK, mark);

	column->aggregate = splitter->aggregate = aggregate;
	column->type = BOOLOID;
	column->per_row = true;
	call->aggfilter = (Expr *) splitter_kept_column(splitter, shape->layout.ncolumns - 1, mark);
	if (has_outcome(splitter, aggregate))
	{
		column = splitter_add_column(splitter, COLUMN_OUTCOME, (Node *) aggregate);
		column->aggregate = aggregate;
		column->per_row = true;
	}
	if (!shape->layout.has_inputs)
	{
		Node *number = (Node *) makeNullConst(INT8OID, -1, InvalidOid);

		column = splitter_add_column(splitter, COLUMN_ARGUMENT, number);
		column->aggregate = aggregate;
		column->comparison = splitter_comparison(number);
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
		List *fields = aggregate_argument_fields(argument);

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

/* An extension's type may gain a hash function, as ltree did, and a restore would then see it. */
static bool
was_always_hashable(Oid hashable_type)
{
	if (hashable_type < FirstGenbkiObjectId)
		return get_typtype(hashable_type) != TYPTYPE_PSEUDO;
	return type_is_enum(hashable_type) || TypeCategory(hashable_type) == TYPCATEGORY_STRING;
}

/* The hash of a name ignores its collation. */
static bool
hash_follows_collation(Oid type, Oid collation)
{
	if (!OidIsValid(collation))
		return !type_is_collatable(type);
	return (type != NAMEOID && type != NAMEARRAYOID) || get_collation_isdeterministic(collation);
}

/*
 * Whether it is a count(DISTINCT) whose result a group's one row can hold, ready to read.  The
 * answer must never change, so it does not depend on what ALTER FUNCTION can, such as volatility.
 */
static bool
is_countable(const Splitter *splitter, const Aggref *aggregate)
{
	const ViewLayout *layout = &splitter->shape->layout;

	if (aggregate->aggfnoid != F_COUNT_ANY || aggregate->aggdistinct == NIL ||
		aggregate->aggorder != NIL || layout->rules == QUERY_LAYOUT_FIRST || view_slides(layout) ||
		layout->rolls_up || splitter->def->session_gap_us > 0)
		return false;

	const Node *argument = only_argument(aggregate);
	Oid type = getBaseType(exprType(argument));

	return linitial_node(SortGroupClause, aggregate->aggdistinct)->hashable &&
		   was_always_hashable(type) && hash_follows_collation(type, exprCollation(argument));
}

/* The state is a max(), so that a group keeps the number that any of its rows has. */
static void
add_set(Splitter *splitter, const Aggref *count)
{
	Node *argument = only_argument(count);
	ViewColumn *column = splitter_add_column(splitter, COLUMN_STATE, argument);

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

	ViewColumn *column = splitter_add_column(splitter, COLUMN_STATE, (Node *) aggregate);

	column->aggregate = aggregate;
	column->is_count = true;
	column->set = set;
	return true;
}

static void
add_aggregate(Splitter *splitter, Aggref *aggregate)
{
	if (is_countable(splitter, aggregate) && add_distinct_count(splitter, aggregate))
		return;
	if (needs_inputs(splitter, aggregate))
		add_aggregate_of_inputs(splitter, aggregate);
	else if (aggregate_ignores_repeats(aggregate))
		add_distinct_aggregate(splitter, aggregate);
	else
	{
		ViewColumn *column = splitter_add_column(splitter, COLUMN_STATE, (Node *) aggregate);

		column->aggregate = aggregate;
		column->type = aggregate_stored_type(aggregate);
		column->collation = InvalidOid;
		if (type_is_collatable(column->type))
			column->collation = OidIsValid(aggregate->aggcollid) ? aggregate->aggcollid
																 : get_typcollation(column->type);
	}
}

static Node *
keep_aggregate(Splitter *splitter, Aggref *aggregate)
{
	aggregate_check_key(aggregate);
	if (splitter_find_column(splitter->shape, (Node *) aggregate) < 0)
		add_aggregate(splitter, aggregate);
	return splitter_kept_column(splitter, splitter_find_column(splitter->shape, (Node *) aggregate),
								(Node *) aggregate);
}

/* The server's states for summing and averaging intervals changed type in version 17. */
Node *
split_aggregate(Splitter *splitter, Aggref *aggregate)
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
