/*
 * keep.c
 *		Carries a view's stored results over to a changed definition.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/regproc.h"

#include "catalog/query_function.h"
#include "view/canonical.h"
#include "view/decorrelate.h"
#include "view/keep.h"
#include "view/parts.h"
#include "view/results.h"
#include "view/table.h"
#include "view/tombstone.h"

static void
refuse_to_keep(const QueryDef *def, const char *reason)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
			errmsg("cannot keep the results of view \"%s\" through this change", def->name),
			errdetail("%s", reason), errhint("Start them afresh with results => 'reset'."));
}

/* What a column holds, in a form that equal() can compare between two SELECTs. */
static List *
column_meaning(const ViewShape *shape, int index)
{
	const ViewColumn *column = &shape->layout.columns[index];
	bool shared =
		column->role == COLUMN_INPUT || (column->per_row && column->role == COLUMN_ARGUMENT);
	Node *aggregate = shared ? NULL : view_canonical(shape->core, (Node *) column->aggregate);
	List *meaning =
		list_make2(view_canonical(shape->core, list_nth(shape->expressions, index)), aggregate);
	int traits[] = {column->role,
					(int) column->type,
					column->typmod,
					(int) column->collation,
					column->is_ours,
					column->rank,
					column->rank > 0 ? (int) column->comparison.sortop : 0,
					column->rank > 0 && column->comparison.nulls_first};

	for (size_t i = 0; i < lengthof(traits); i++)
		meaning = lappend(meaning, makeInteger(traits[i]));
	return meaning;
}

static const char *
describe_loss(const ViewColumn *column)
{
	if (column->is_ours)
		return "It would no longer pick its top rows in the same way.";
	if (column->is_set)
		return "A count(DISTINCT) is changed or gone, or would be stored in another way.";
	if (column->aggregate)
		return psprintf("The aggregate %s is changed or gone.",
						format_procedure(column->aggregate->aggfnoid));
	return column->role == COLUMN_KEY ? "A key is changed or gone."
									  : "A stored column is changed or gone.";
}

static bool
closes_alike(const QueryDef *def, const QueryDef *old)
{
	if (def->close_after == NULL || old->close_after == NULL)
		return def->close_after == old->close_after && def->session_gap_us == old->session_gap_us;
	return memcmp(def->close_after, old->close_after, sizeof(Interval)) == 0;
}

/*
 * Sets origins, for each new column, to the old one that it continues, or -1.  Every old one must
 * continue.  Returns why they cannot, or NULL.
 */
static const char *
match_columns(const QueryDef *def, const ViewShape *shape, const QueryDef *old_def,
			  const ViewShape *old, int *origins)
{
	const ViewLayout *layout = &shape->layout;
	List *meanings = NIL;

	if (view_has_top(&old->layout) &&
		(!view_has_top(layout) || layout->top.places > old->layout.top.places))
		return psprintf("It has kept only its top %d, and would need rows beyond those.",
						old->layout.top.places);
	if (view_has_top(layout) &&
		(!view_has_top(&old->layout) || layout->top.with_ties != old->layout.top.with_ties))
		refuse_to_keep(
			def,
			"It would start to keep only its top rows, or change whether it keeps their ties.");
	if (strcmp(layout->kind->holds, old->layout.kind->holds) != 0)
		return "It would change between rows, distinct rows, groups and sessions.";
	if (!closes_alike(def, old_def))
		return "What is final would change with close_column, close_after or session_gap.";
	if (layout->window != old->layout.window)
		return "It would gain or lose a window, or change the kind of its window.";
	for (int i = 0; i < layout->ncolumns; i++)
	{
		origins[i] = -1;
		meanings = lappend(meanings, column_meaning(shape, i));
	}

	for (int from = 0; from < old->layout.ncolumns; from++)
	{
		List *meaning = column_meaning(old, from);
		int to = 0;

		while (to < layout->ncolumns &&
			   (origins[to] >= 0 || !equal(meaning, list_nth(meanings, to))))
			to++;
		if (to == layout->ncolumns)
			return describe_loss(&old->layout.columns[from]);
		origins[to] = from;
	}
	for (int i = 0; i < layout->ncolumns; i++)
		if (origins[i] < 0 &&
			(layout->columns[i].role == COLUMN_KEY || layout->columns[i].rank > 0))
			refuse_to_keep(
				def, "It would have a new key, or a new order for DISTINCT ON or its top rows.");
	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].is_count && origins[i] >= 0 &&
			origins[layout->columns[i].set] != old->layout.columns[origins[i]].set)
			return "A count(DISTINCT) would lose its values to one that names the same argument in another way.";
	if (layout->close_column >= 0 && origins[layout->close_column] != old->layout.close_column)
		return "Its groups would close by another column.";
	return NULL;
}

/* Without retain, the read side will no longer hide what they hide. */
static void
clear_tombstones(const QueryDef *def, const ViewLayout *layout)
{
	Identity caller = query_become_owner(def);
	Results *results = results_open(def, layout);
	Allowance unlimited = {.entries = PG_INT64_MAX, .until = DT_NOEND};

	if (results)
	{
		tombstones_count(results);
		tombstones_clear(results, &unlimited);
		results_close(results);
	}
	identity_leave(caller);
}

static const char *
find_obstacle(const QueryDef *def, const ViewShape *shape, const QueryDef *old_def,
			  const ViewShape *old)
{
	if ((shape->layout.nparts > 1 || old->layout.nparts > 1) &&
		list_difference_oid(old->layout.streams, shape->layout.streams) != NIL)
		return "One of its stored parts is gone, or would read another stream.";
	return match_columns(def, shape, old_def, old, palloc(sizeof(int) * shape->layout.ncolumns));
}

/* Every WHERE and ON under a FROM item, in a form that equal() can compare. */
static List *
filters_of(Query *query, Node *item)
{
	List *filters = NIL;
	ListCell *cell;

	check_stack_depth();
	if (IsA(item, RangeTblRef))
		return NIL;
	if (IsA(item, JoinExpr))
		return list_make3(view_canonical(query, ((JoinExpr *) item)->quals),
						  filters_of(query, ((JoinExpr *) item)->larg),
						  filters_of(query, ((JoinExpr *) item)->rarg));
	foreach (cell, castNode(FromExpr, item)->fromlist)
		filters = lappend(filters, filters_of(query, lfirst(cell)));
	foreach (cell, query->rtable)
	{
		Query *below = lfirst_node(RangeTblEntry, cell)->subquery;

		/* A lateral one's filters refer to levels that view_canonical() would not have. */
		if (below && refers_outside((Node *) below))
			filters = lappend(filters, below);
		else if (below)
			filters = lappend(filters, filters_of(below, (Node *) below->jointree));
	}
	return lappend(filters, view_canonical(query, ((FromExpr *) item)->quals));
}

static bool
filters_alike(const ViewShape *a, const ViewShape *b)
{
	return equal(filters_of(a->core, (Node *) a->core->jointree),
				 filters_of(b->core, (Node *) b->core->jointree));
}

/*
 * For each new part, the old one that it continues, or -1.  Every old one must continue.  Those
 * whose filters are unchanged choose first, and the others must then have just one choice, unless
 * the parts are as many as before and can stay in their places.
 */
static int *
match_parts(const QueryDef *def, List *shapes, const QueryDef *old_def, List *old_shapes)
{
	int nparts = list_length(shapes);
	int *origins = memset(palloc(sizeof(int) * nparts), -1, sizeof(int) * nparts);
	List *changed = NIL;
	ListCell *cell;

	foreach (cell, old_shapes)
	{
		int to = 0;

		while (to < nparts &&
			   (origins[to] >= 0 || !filters_alike(list_nth(shapes, to), lfirst(cell)) ||
				find_obstacle(def, list_nth(shapes, to), old_def, lfirst(cell))))
			to++;
		if (to < nparts)
			origins[to] = foreach_current_index(cell);
		else
			changed = lappend_int(changed, foreach_current_index(cell));
	}
	foreach (cell, changed)
	{
		int from = lfirst_int(cell);
		const char *reason = "One of its stored parts is gone.";
		List *choices = NIL;

		for (int to = 0; to < nparts; to++)
		{
			if (origins[to] >= 0)
				continue;
			reason = find_obstacle(def, list_nth(shapes, to), old_def, list_nth(old_shapes, from));
			if (reason == NULL)
				choices = lappend_int(choices, to);
		}
		if (nparts == list_length(old_shapes) && list_member_int(choices, from))
			choices = list_make1_int(from);
		if (list_length(choices) != 1)
			refuse_to_keep(def,
						   choices ? "Several of the new subqueries could continue one stored part."
								   : reason);
		origins[linitial_int(choices)] = from;
	}
	return origins;
}

static Oid
keep_part(const QueryDef *def, const ViewShape *shape, const QueryDef *old_def,
		  const ViewShape *old)
{
	int *origins = palloc(sizeof(int) * shape->layout.ncolumns);

	match_columns(def, shape, old_def, old, origins);
	if (def->part != old_def->part)
		view_table_take_retired(def, old_def);

	Oid table = view_table_reshape(def, &shape->layout, old_def, &old->layout, origins);

	if (shape->layout.window->narrow)
	{
		Results *results = results_open(def, &shape->layout);

		if (results == NULL)
			refuse_to_keep(def, "An index on them has been replaced.");
		shape->layout.window->narrow(results);
		results_close(results);
	}
	return table;
}

List *
view_keep_results(const QueryDef *def, List *shapes, const QueryDef *old_def, List *old_shapes)
{
	int *origins = match_parts(def, shapes, old_def, old_shapes);
	List *tables = NIL;

	for (int to = 0; to < list_length(shapes); to++)
	{
		if (origins[to] < 0)
			continue;

		const ViewLayout *layout = &((ViewShape *) list_nth(shapes, to))->layout;
		const ViewLayout *old = &((ViewShape *) list_nth(old_shapes, origins[to]))->layout;

		if (view_has_tombstones(old) && !view_has_tombstones(layout))
			clear_tombstones(view_part(old_def, origins[to]), old);
		if (origins[to] != to)
			view_table_retire(view_part(old_def, origins[to]));
	}
	for (int to = 0; to < list_length(shapes); to++)
	{
		const ViewShape *shape = list_nth(shapes, to);
		const QueryDef *part = view_part(def, to);
		int from = origins[to];

		tables = lappend_oid(tables, from < 0 ? view_table_create(part, &shape->layout)
											  : keep_part(part, shape, view_part(old_def, from),
														  list_nth(old_shapes, from)));
	}
	return tables;
}
