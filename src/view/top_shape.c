/*
 * top_shape.c
 *		Turns a view of rows that shows only its top ones into one that stores only those.
 *
 * The read side still ranks what is stored, so a row too many does no harm.  It gains only an
 * order for ties.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_clause.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "rewrite/expression.h"
#include "view/find_top.h"
#include "view/kind_rows.h"
#include "view/kind_top.h"
#include "view/order.h"
#include "view/top_shape.h"

/* A batch that changes a key's top reads all of it into memory. */
#define MAX_PLACES 10000

/* The stored column that a clause compares, or -1 if the reader computes its value. */
static int
compared_column(const Top *top, SortGroupClause *clause)
{
	const Node *value = get_sortgroupclause_expr(clause, top->level->targetList);

	return IsA(value, Var) && ((const Var *) value)->varlevelsup == 0 && OidIsValid(clause->sortop)
			   ? ((const Var *) value)->varattno - 1
			   : -1;
}

static List *
compared_columns(const Top *top, List *clauses)
{
	List *columns = NIL;
	ListCell *cell;

	foreach (cell, clauses)
		columns = lappend_int(columns, compared_column(top, lfirst(cell)));
	return columns;
}

/* Whether the rows that retain removes are always the last ones of their key, or all of them. */
static bool
expires_from_the_end(const ViewLayout *layout, const Top *top, List *keys)
{
	if (layout->retain_column < 0)
		return layout->close_column >= 0;
	if (list_member_int(keys, layout->retain_column))
		return true;

	SortGroupClause *first = top->order ? linitial(top->order) : NULL;

	/* A null never expires. */
	return first && compared_column(top, first) == layout->retain_column && first->nulls_first &&
		   first->sortop == default_order(layout->columns[layout->retain_column].type, true).sortop;
}

static bool
can_drop_rest(const ViewLayout *layout, const Top *top)
{
	List *keys = compared_columns(top, top->partition);
	ListCell *cell;

	if (top->needs_rest || top->places > MAX_PLACES || view_slides(layout) ||
		(top->with_ties && top->order == NIL) || list_member_int(keys, -1) ||
		list_member_int(compared_columns(top, top->order), -1))
		return false;
	foreach (cell, top->partition)
	{
		Oid type = layout->columns[compared_column(top, lfirst(cell))].type;

		if (lfirst_node(SortGroupClause, cell)->eqop !=
			lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr)
			return false;
	}
	return (layout->close_column < 0 || list_member_int(keys, layout->close_column)) &&
		   (!layout->retains || expires_from_the_end(layout, top, keys));
}

static bool
same_clauses(const Top *a, List *of_a, const Top *b, List *of_b)
{
	return equal(of_a, of_b) && equal(compared_columns(a, of_a), compared_columns(b, of_b));
}

/* What several reads of the same stored rows need together. */
static Top
widest_of(List *tops)
{
	Top widest = *(Top *) linitial(tops);
	ListCell *cell;

	for_each_from (cell, tops, 1)
	{
		const Top *top = lfirst(cell);

		widest.places = Max(widest.places, top->places);
		widest.with_ties |= top->with_ties;
		widest.needs_rest |= top->needs_rest ||
							 !same_clauses(top, top->partition, &widest, widest.partition) ||
							 !same_clauses(top, top->order, &widest, widest.order);
	}
	return widest;
}

static void
mark_keys_and_ranks(ViewLayout *layout, const Top *top)
{
	ListCell *cell;

	foreach (cell, list_concat_copy(top->partition, top->order))
	{
		int index = compared_column(top, lfirst(cell));
		ViewColumn *column = &layout->columns[index];

		if (column->role == COLUMN_KEY || column->rank > 0)
			continue;
		column->comparison = *lfirst_node(SortGroupClause, cell);
		if (foreach_current_index(cell) >= list_length(top->partition))
		{
			column->rank = ++layout->top.nranks;
			continue;
		}
		column->role = COLUMN_KEY;
		snprintf(NameStr(column->name), NAMEDATALEN, "key_%d", index + 1);
		layout->nkeys++;
		layout->nvalues--;
	}
}

static int
add_value(ViewShape *shape, Expr *value)
{
	ViewLayout *layout = &shape->layout;
	int index = layout->ncolumns++;

	layout->columns = repalloc(layout->columns, sizeof(ViewColumn) * layout->ncolumns);
	layout->columns[index] = (ViewColumn){
		.role = COLUMN_VALUE, .type = exprType((Node *) value), .typmod = -1, .is_ours = true};
	snprintf(NameStr(layout->columns[index].name), NAMEDATALEN, "value_%d", index + 1);
	shape->expressions = lappend(shape->expressions, value);
	layout->nvalues++;
	return index;
}

/* Adds the columns that are greater in a later row.  The last is the turn, which the merge sets. */
static List *
add_ages(ViewShape *shape, bool ranked)
{
	ViewLayout *layout = &shape->layout;
	List *values = order_age_values(layout);
	List *ages = NIL;
	ListCell *cell;

	foreach (cell, lappend(values, int8_constant(0)))
	{
		int index = add_value(shape, lfirst(cell));
		ViewColumn *column = &layout->columns[index];

		column->comparison = default_order(column->type, true);
		column->rank = ranked ? layout->top.nranks + foreach_current_index(cell) + 1 : 0;
		ages = lappend_int(ages, index);
	}
	layout->top.turn = llast_int(ages);
	return ages;
}

static List *
latest_first(Query *level, const ViewLayout *layout, List *ages)
{
	List *clauses = NIL;
	ListCell *cell;

	foreach (cell, ages)
	{
		const ViewColumn *column = &layout->columns[lfirst_int(cell)];
		TargetEntry *target =
			query_add_output(level, (Expr *) plain_var(1, lfirst_int(cell) + 1, column->type));
		SortGroupClause *clause = copyObjectImpl(&column->comparison);

		target->resjunk = true;
		clause->tleSortGroupRef = assignSortGroupRef(target, level->targetList);
		clauses = lappend(clauses, clause);
	}
	return clauses;
}

/* Each row_number() gets a window of its own, since rank() must go on seeing the ties. */
static void
break_ties(const Top *top, const ViewLayout *layout, List *ages)
{
	Query *level = top->level;
	List *by_age = latest_first(level, layout, ages);
	ListCell *cell;

	foreach (cell, top_window_calls(level))
	{
		WindowFunc *call = lfirst(cell);

		if (call->winfnoid != F_ROW_NUMBER)
			continue;

		const WindowClause *shared = top_window_of(level, call);
		WindowClause *own = makeNode(WindowClause);

		own->partitionClause = copyObject(shared->partitionClause);
		own->orderClause = copyObject(list_concat_copy(shared->orderClause, by_age));
		own->frameOptions = FRAMEOPTION_DEFAULTS;
		level->windowClause = lappend(level->windowClause, own);
		call->winref = own->winref = list_length(level->windowClause);
	}
	if (top->by_limit && !top->with_ties)
		level->sortClause = list_concat_copy(level->sortClause, by_age);
}

static void
name_kept_columns(RangeTblEntry *kept, const ViewLayout *layout)
{
	kept->eref->colnames = NIL;
	for (int i = 0; i < layout->ncolumns; i++)
		kept->eref->colnames =
			lappend(kept->eref->colnames, makeString(pstrdup(NameStr(layout->columns[i].name))));
}

void
top_reshape(ViewShape *shape)
{
	ViewLayout *layout = &shape->layout;
	List *tops = NIL;
	ListCell *cell;

	if (layout->kind != &view_of_rows || layout->rules < QUERY_LAYOUT_SECOND)
		return;
	foreach (cell, shape->kept_entries)
	{
		Top *top = top_find(shape->read, lfirst(cell));

		if (top)
			tops = lappend(tops, top);
	}
	if (tops == NIL)
		return;

	Top widest = widest_of(tops);
	bool drops =
		list_length(tops) == list_length(shape->kept_entries) && can_drop_rest(layout, &widest);

	layout->kind = drops ? &view_of_top_rows : &view_of_rows_in_turn;
	if (drops)
	{
		layout->top.places = (int) widest.places;
		layout->top.with_ties = widest.with_ties;
		layout->top.seat = add_value(shape, int4_constant(0));
		mark_keys_and_ranks(layout, &widest);
		order_mark_columns(shape);
	}

	List *ages = add_ages(shape, drops);

	foreach (cell, tops)
		break_ties(lfirst(cell), layout, ages);
	foreach (cell, shape->kept_entries)
		name_kept_columns(lfirst(cell), layout);
}
