/*
 * keep.c
 *		Carries a view's stored results over to a changed definition.
 */
#include "postgres.h"

#include "utils/regproc.h"

#include "catalog/query_function.h"
#include "view/canonical.h"
#include "view/keep.h"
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

/* For each new column, the old one that it continues, or -1.  Every old one must continue. */
static int *
match_columns(const QueryDef *def, const ViewShape *shape, const QueryDef *old_def,
			  const ViewShape *old)
{
	const ViewLayout *layout = &shape->layout;
	int *origins = palloc(sizeof(int) * layout->ncolumns);
	List *meanings = NIL;

	if (view_has_top(&old->layout) &&
		(!view_has_top(layout) || layout->top.places > old->layout.top.places))
		refuse_to_keep(def,
					   psprintf("It has kept only its top %d, and would need rows beyond those.",
								old->layout.top.places));
	if (view_has_top(layout) &&
		(!view_has_top(&old->layout) || layout->top.with_ties != old->layout.top.with_ties))
		refuse_to_keep(
			def,
			"It would start to keep only its top rows, or change whether it keeps their ties.");
	if (strcmp(layout->kind->holds, old->layout.kind->holds) != 0)
		refuse_to_keep(def, "It would change between rows, distinct rows, groups and sessions.");
	if (!closes_alike(def, old_def))
		refuse_to_keep(def,
					   "What is final would change with close_column, close_after or session_gap.");
	if (layout->window != old->layout.window)
		refuse_to_keep(def, "It would gain or lose a window, or change the kind of its window.");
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
			refuse_to_keep(def, describe_loss(&old->layout.columns[from]));
		origins[to] = from;
	}
	for (int i = 0; i < layout->ncolumns; i++)
		if (origins[i] < 0 &&
			(layout->columns[i].role == COLUMN_KEY || layout->columns[i].rank > 0))
			refuse_to_keep(
				def, "It would have a new key, or a new order for DISTINCT ON or its top rows.");
	if (layout->close_column >= 0 && origins[layout->close_column] != old->layout.close_column)
		refuse_to_keep(def, "Its groups would close by another column.");
	return origins;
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

Oid
view_keep_results(const QueryDef *def, const ViewShape *shape, const QueryDef *old_def,
				  const ViewShape *old)
{
	int *origins = match_columns(def, shape, old_def, old);

	if (view_has_tombstones(&old->layout) && !view_has_tombstones(&shape->layout))
		clear_tombstones(old_def, &old->layout);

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
