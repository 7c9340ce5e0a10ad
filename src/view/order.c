/*
 * order.c
 *		Finds the columns of a view in which the order of the rows can show.
 *
 * array_agg() shows it outright.  A key, min() or max() shows it by which of several equal values
 * it keeps.  Such a view must take rows in the stream's order, or its batches would show too.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/extension.h"
#include "rewrite/expression.h"
#include "rewrite/reads.h"
#include "view/order.h"

bool
order_has_spellings(const Node *expression)
{
	int32 typmod = exprTypmod(expression);
	Oid type = getBaseTypeAndTypmod(exprType(expression), &typmod);
	Oid collation = exprCollation(expression);
	const TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY);
	Oid equal_image = get_opfamily_proc(entry->btree_opf, entry->btree_opintype,
										entry->btree_opintype, BTEQUALIMAGE_PROC);

	/* bpchar claims equal images, but ignores trailing spaces. */
	if (!OidIsValid(equal_image) || (type == BPCHAROID && typmod < 0) ||
		(type_is_collatable(type) && !OidIsValid(collation)))
		return true;
	return !DatumGetBool(
		OidFunctionCall1Coll(equal_image, collation, ObjectIdGetDatum(entry->btree_opintype)));
}

/* Nothing is known of a user's aggregate, so the order is taken to show in it. */
static bool
aggregate_shows_order(const Aggref *aggregate)
{
	const char *name = get_func_name(aggregate->aggfnoid);

	if (aggregate->aggfnoid >= FirstGenbkiObjectId)
		return get_func_namespace(aggregate->aggfnoid) != get_namespace_oid("dsqos", false);
	if (strcmp(name, "min") == 0 || strcmp(name, "max") == 0)
		return order_has_spellings((Node *) linitial_node(TargetEntry, aggregate->args)->expr);
	return strcmp(name, "array_agg") == 0 || strcmp(name, "string_agg") == 0 ||
		   strcmp(name, "any_value") == 0;
}

static bool
column_shows_order(const ViewColumn *column, const Node *expression)
{
	if (column->per_row)
		return false;
	if (column->role == COLUMN_STATE)
		return aggregate_shows_order(column->aggregate);
	if (column->role == COLUMN_ARGUMENT && column->aggregate->aggfnoid == F_COUNT_ANY)
		return false;
	return column->role != COLUMN_VALUE && column->role != COLUMN_COUNTED &&
		   order_has_spellings(expression);
}

void
order_mark_columns(ViewShape *shape)
{
	ViewLayout *layout = &shape->layout;

	for (int i = 0; i < layout->ncolumns; i++)
	{
		ViewColumn *column = &layout->columns[i];

		column->shows_order = column_shows_order(column, list_nth(shape->expressions, i));
		layout->shows_order |= column->shows_order;
	}
}

List *
order_of_ranks(const ViewLayout *layout, List *targets)
{
	List *clauses = NIL;

	for (int rank = 1; rank <= layout->nvalues; rank++)
		for (int i = 0; i < layout->ncolumns; i++)
			if (layout->columns[i].rank == rank)
				clauses = lappend(clauses,
								  compare_by(list_nth(targets, i), &layout->columns[i].comparison));
	return clauses;
}

/*
 * One stream's rows are merged in order, so a tie goes to the row in hand.  Several streams take
 * turns as their batches fall, so a row has to record how new it is.
 */
List *
order_age_values(const ViewLayout *layout)
{
	List *values = NIL;

	if (layout->several_streams || layout->joins_streams)
		values = list_make1(function_call(extension_function("arrival_time"), TIMESTAMPTZOID, NIL));
	if (layout->joins_streams)
	{
		values = lappend(values, row_position_call());
		llast_node(FuncExpr, values)->funcresulttype = INT8ARRAYOID;
	}
	return values;
}
