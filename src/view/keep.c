/*
 * keep.c
 *		Carries a view's stored results over to a changed definition.
 *
 * A part that only gains columns keeps its table.  One that loses some is copied to a new table.
 */
#include "postgres.h"

#include "catalog/query_function.h"
#include "view/carry_rows.h"
#include "view/keep.h"
#include "view/match_parts.h"
#include "view/read_sources.h"
#include "view/results.h"
#include "view/spans.h"
#include "view/table.h"
#include "view/tombstone.h"

static const Succession *
succession_from(List *successions, int old_part)
{
	ListCell *cell;

	foreach (cell, successions)
		if (lfirst(cell) && ((Succession *) lfirst(cell))->old_def->part == old_part)
			return lfirst(cell);
	return NULL;
}

/* Whether some of the old sources are dropped, and none goes on among the new ones. */
static bool
loses_history(List *successions, const Bitmapset *old_sources, const Bitmapset *sources)
{
	bool loses = false;

	for (int source = -1; (source = bms_next_member(old_sources, source)) >= 0;)
	{
		const Succession *succession = succession_from(successions, source_part(source));
		int heir = succession ? succession->heirs[source_column(source)] : -1;

		if (heir >= 0 && bms_is_member(source_number(succession->def->part, heir), sources))
			return false;
		loses |= heir < 0;
	}
	return loses;
}

/* Whoever leaves a column out means its history to go.  Whoever edits one may not. */
static void
refuse_redefined_columns(const QueryDef *def, List *shapes, List *old_shapes, List *successions)
{
	List *old_expressions = read_expressions(old_shapes);
	ListCell *cell;
	ListCell *old_cell;

	foreach (cell, read_expressions(shapes))
	{
		const ReadExpression *now = lfirst(cell);

		foreach (old_cell, now->column && now->sources ? old_expressions : NIL)
		{
			const ReadExpression *old = lfirst(old_cell);

			if (old->column && strcmp(old->column, now->column) == 0 &&
				loses_history(successions, old->sources, now->sources))
				refuse_to_keep(
					def, psprintf("Column \"%s\" would change, and lose its history.", now->column),
					"Give the new column another name, or drop the old one first.");
		}
	}
}

static Results *
open_results(const QueryDef *def, const ViewShape *shape)
{
	Results *results = results_open(def, &shape->layout);

	if (results == NULL)
		refuse_to_keep(def, "An index on them is missing or has been replaced.", NULL);
	return results;
}

static bool
is_copied(const Succession *succession)
{
	return succession->drops_columns || succession->drops_keys;
}

/* Tombstones go first if the read side would no longer hide just what they hide. */
static Carry *
leave_old_layout(const Succession *succession)
{
	const ViewLayout *old = &succession->old->layout;

	if (!is_copied(succession) &&
		(!view_has_tombstones(old) || view_has_tombstones(&succession->shape->layout)))
		return NULL;
	view_table_repair(succession->old_def, old);

	Identity caller = query_become_owner(succession->old_def);
	Results *results = open_results(succession->old_def, succession->old);
	Allowance unlimited = ALLOWANCE_UNLIMITED;

	tombstones_count(results);
	tombstones_clear(results, &unlimited);

	Carry *carry = is_copied(succession) ? carry_prepare(succession, results) : NULL;

	results_close(results);
	identity_leave(caller);
	return carry;
}

static Oid
keep_part(const Succession *succession, Carry *carry)
{
	const ViewWindow *window = succession->shape->layout.window;
	Oid table = carry ? view_table_replace(succession) : view_table_reshape(succession);

	if (carry == NULL && window->narrow == NULL)
		return table;

	Identity caller = query_become_owner(succession->def);
	Results *results = open_results(succession->def, succession->shape);

	if (carry)
		carry_rows(carry, results);
	if (window->narrow)
		window->narrow(results);
	results_close(results);
	identity_leave(caller);
	return table;
}

List *
view_keep_results(const QueryDef *def, List *shapes, const QueryDef *old_def, List *old_shapes)
{
	List *successions = match_parts(def, shapes, old_def, old_shapes);
	Carry *carries[MAX_VIEW_PARTS] = {0};
	List *tables = NIL;

	refuse_redefined_columns(def, shapes, old_shapes, successions);
	for (int from = 0; from < list_length(old_shapes); from++)
	{
		const Succession *succession = succession_from(successions, from);

		if (succession)
			carries[succession->def->part] = leave_old_layout(succession);
		if (succession == NULL || succession->def->part != from || is_copied(succession))
			view_table_retire(view_part(old_def, from));
	}
	for (int to = 0; to < list_length(shapes); to++)
	{
		const Succession *succession = list_nth(successions, to);
		const ViewShape *shape = list_nth(shapes, to);

		tables =
			lappend_oid(tables, succession ? keep_part(succession, carries[to])
										   : view_table_create(view_part(def, to), &shape->layout));
	}
	spans_note_change(def, shapes, successions, tables);
	return tables;
}
