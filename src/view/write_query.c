/*
 * write_query.c
 *		Builds the statement that a view runs on each batch.
 *
 * It is the core's FROM and WHERE under a new select list.  Its aggregates are marked
 * as partial here, so that the plan has the right types throughout; kind_groups.c then tells
 * the plan's Agg node to stop short of the final functions.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "utils/fmgroids.h"

#include "base/extension.h"
#include "rewrite/expression.h"
#include "rewrite/inspect.h"
#include "view/aggregate.h"
#include "view/gather.h"
#include "view/on_time.h"
#include "view/write_order.h"
#include "view/write_query.h"

Expr *
partial_aggregate(Aggref *aggregate)
{
	aggregate->aggtranstype = aggregate_state_type(aggregate);
	mark_partial_aggref(aggregate, AGGSPLIT_INITIAL_SERIAL);
	return (Expr *) aggregate;
}

/*
 * The statement groups only rows that are alike, so it yields their number, and the inputs of any
 * one.  A function of the row, such as dsqos.weight(), must then be inside an aggregate.
 */
static Expr *
input_or_count(const ViewColumn *column, Expr *value)
{
	Oid weight = extension_function("weight");
	Oid arrival = extension_function("arrival_time");

	if (column->role == COLUMN_OUTCOME)
		return (Expr *) makeNullConst(column->type, column->typmod, column->collation);
	if (column->role == COLUMN_ARGUMENT)
		return partial_aggregate(aggregate_call(F_COUNT_, INT8OID, NIL));
	if (!tree_calls_function((Node *) value, &weight) &&
		!tree_calls_function((Node *) value, &arrival))
		return value;

	Aggref *any =
		aggregate_call(extension_function("latest"), exprType((Node *) value), list_make1(value));

	any->aggcollid = any->inputcollid = exprCollation((Node *) value);
	return partial_aggregate(any);
}

Query *
view_write_query(const QueryDef *def, const ViewShape *shape)
{
	const ViewLayout *layout = &shape->layout;
	Query *write = query_bare_from(shape->core);
	List *keys = NIL;

	write->canSetTag = true; /* the core may have been a WITH query */
	for (int i = 0; i < layout->ncolumns; i++)
	{
		const ViewColumn *column = &layout->columns[i];
		TargetEntry *target =
			query_add_output(write, copyObjectImpl(list_nth(shape->expressions, i)));

		/* distinct_counts.c fills these in, from the outputs that follow the columns. */
		if (column->is_set)
			target->expr = (Expr *) makeNullConst(INT8OID, -1, InvalidOid);
		else if (column->is_count)
			target->expr = int8_constant(0);
		else if (column->role == COLUMN_STATE)
		{
			partial_aggregate((Aggref *) target->expr);
			write->hasAggs = true;
		}
		else if (column->per_row && column->role != COLUMN_MARK)
		{
			target->expr = input_or_count(column, target->expr);
			write->hasAggs = true;
		}
		else if (column->role != COLUMN_VALUE && column->role != COLUMN_COUNTED)
			keys = lappend(keys, compare_by(target, &column->comparison));
	}
	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].is_set)
		{
			query_add_output(write, partial_aggregate(gather_call(shape, i)));
			write->hasAggs = true;
		}
	write->hasTargetSRFs = expression_returns_set((Node *) write->targetList);

	on_time_add_conditions(def, shape, write);

	if (view_slides(layout))
	{
		TargetEntry *slice = query_add_output(write, layout->window->slice_of_row(layout));

		if (layout->kind->keyed)
			keys = lappend(keys, compare_by(slice, NULL));
	}
	if (layout->has_inputs)
		keys = write_order_row_by_row(write, shape, keys);
	else if (layout->shows_order && !layout->joins_streams && !view_picks_rows(layout))
		write = write_order_oldest_first(write, layout, &keys);
	if (layout->kind->reduce)
		layout->kind->reduce(write, layout, keys);
	return write;
}
