/*
 * write_query.c
 *		Builds the statement that a view runs on each batch.
 *
 * It is the core's FROM and WHERE under a new select list.  Its aggregates are marked
 * as partial here, so that the plan has the right types throughout; view.c then tells
 * the plan's Agg node to stop short of the final functions.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "parser/parse_clause.h"
#include "parser/parse_oper.h"
#include "utils/fmgroids.h"
#include "utils/timestamp.h"

#include "base/extension.h"
#include "view/aggregate.h"
#include "view/shape.h"

static TargetEntry *
add_target(Query *write, Node *expression)
{
	AttrNumber position = (AttrNumber) (list_length(write->targetList) + 1);
	TargetEntry *target =
		makeTargetEntry((Expr *) expression, position, psprintf("column_%d", position), false);

	write->targetList = lappend(write->targetList, target);
	return target;
}

/* Takes the operators from model, or from the target's type if model has none. */
static SortGroupClause *
compare_by(TargetEntry *target, const SortGroupClause *model)
{
	SortGroupClause *clause = makeNode(SortGroupClause);

	if (model && OidIsValid(model->eqop))
		*clause = *model;
	else
		get_sort_group_operators(exprType((Node *) target->expr), true, true, false,
								 &clause->sortop, &clause->eqop, NULL, &clause->hashable);
	target->ressortgroupref = target->resno;
	clause->tleSortGroupRef = target->ressortgroupref;
	return clause;
}

static Node *
partial_aggregate(Aggref *aggregate)
{
	aggregate->aggtranstype = aggregate_state_type(aggregate);
	mark_partial_aggref(aggregate, AGGSPLIT_INITIAL_SERIAL);
	return (Node *) aggregate;
}

static Node *
call(Oid function, List *arguments)
{
	return (Node *) makeFuncExpr(function, TIMESTAMPTZOID, arguments, InvalidOid, InvalidOid,
								 COERCE_EXPLICIT_CALL);
}

/* The start of the row's slice of time, or else what the batch holds as its arrival time. */
static Node *
slot_expression(const ViewLayout *layout)
{
	Node *arrival = call(extension_function("arrival_time"), NIL);

	if (layout->grain_us == 0)
		return arrival;

	Interval *grain = palloc0(sizeof(Interval));

	grain->time = layout->grain_us;
	return call(F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ,
				list_make3(makeConst(INTERVALOID, -1, InvalidOid, sizeof(Interval),
									 IntervalPGetDatum(grain), false, false),
						   arrival,
						   makeConst(TIMESTAMPTZOID, -1, InvalidOid, sizeof(TimestampTz),
									 TimestampTzGetDatum(0), false, FLOAT8PASSBYVAL)));
}

/* A window of rows sends each row's number in place of its arrival time; see row_window.c. */
static Node *
look_up_arrivals(Node *node, Oid *arrival_function)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid == *arrival_function)
		return call(extension_function("numbered_arrival"), list_make1(node));
	if (IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, look_up_arrivals, arrival_function, 0);
	return expression_tree_mutator(node, look_up_arrivals, arrival_function);
}

static Query *
bare_from(const Query *core)
{
	Query *write = copyObjectImpl(core);

	write->canSetTag = true; /* the core may have been a WITH query */
	write->targetList = NIL;
	write->groupClause = write->distinctClause = write->sortClause = write->windowClause = NIL;
	write->havingQual = write->limitCount = write->limitOffset = NULL;
	write->limitOption = LIMIT_OPTION_COUNT;
	write->hasAggs = write->hasWindowFuncs = write->hasDistinctOn = write->groupDistinct = false;
	write->constraintDeps = NIL;
	return write;
}

static void
keep_first_of_each(Query *write, const ViewLayout *layout, List *keys)
{
	write->distinctClause = keys;
	if (layout->nkeys == layout->ncolumns)
		return;

	ListCell *cell;

	write->hasDistinctOn = true;
	foreach (cell, keys)
		if (OidIsValid(lfirst_node(SortGroupClause, cell)->sortop))
			write->sortClause = lappend(write->sortClause, copyObject(lfirst(cell)));
	for (int rank = 1; rank <= layout->ncolumns; rank++)
		for (int i = 0; i < layout->ncolumns; i++)
			if (layout->columns[i].rank == rank)
				write->sortClause =
					lappend(write->sortClause, compare_by(list_nth(write->targetList, i),
														  &layout->columns[i].comparison));
}

static void
group_by(Query *write, const ViewLayout *layout, List *keys)
{
	write->groupClause = keys;

	/* With no GROUP BY there is a result even if no row passed, and it must not be stored. */
	if (layout->nkeys == 0)
	{
		add_target(write, partial_aggregate(aggregate_call(F_COUNT_, INT8OID, NIL)));
		write->hasAggs = true;
	}
}

Query *
view_write_query(const ViewShape *shape)
{
	const ViewLayout *layout = &shape->layout;
	Query *write = bare_from(shape->core);
	List *keys = NIL;

	for (int i = 0; i < layout->ncolumns; i++)
	{
		const ViewColumn *column = &layout->columns[i];
		TargetEntry *target = add_target(write, copyObject(list_nth(shape->expressions, i)));

		if (column->role == COLUMN_STATE)
		{
			partial_aggregate((Aggref *) target->expr);
			write->hasAggs = true;
		}
		else if (column->role != COLUMN_VALUE)
			keys = lappend(keys, compare_by(target, &column->comparison));
	}
	write->hasTargetSRFs = expression_returns_set((Node *) write->targetList);

	if (layout->sliding == SLIDING_ROWS)
	{
		Oid arrival_function = extension_function("arrival_time");

		write = (Query *) look_up_arrivals((Node *) write, &arrival_function);
	}
	if (layout->sliding != SLIDING_NONE)
	{
		TargetEntry *slot = add_target(write, slot_expression(layout));

		if (layout->kind != VIEW_ROWS)
			keys = lappend(keys, compare_by(slot, NULL));
	}

	if (layout->kind == VIEW_LATEST)
		keep_first_of_each(write, layout, keys);
	else if (layout->kind == VIEW_GROUPS)
		group_by(write, layout, keys);
	return write;
}
