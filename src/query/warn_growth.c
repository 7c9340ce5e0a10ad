/*
 * warn_growth.c
 *		Warns of a view that stores more with every row.
 *
 * How many values a key takes is in general not known, so only what is certain to differ from
 * row to row, or from commit to commit, counts.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"

#include "base/extension.h"
#include "catalog/query_function.h"
#include "query/origin.h"
#include "query/running_state.h"
#include "query/warn_clock.h"
#include "query/warn_growth.h"
#include "view/aggregate.h"
#include "view/group_inputs.h"
#include "view/kind_rows.h"
#include "view/kind_top.h"

static bool
never_repeats(const Reads *reads, Node *value)
{
	value = strip_implicit_coercions(value);
	if (value == NULL)
		return false;
	if (IsA(value, Var))
	{
		const Var *column = (const Var *) value;

		if (column->varattno <= 0 || !list_member_oid(reads->streams, origin_relation(column)))
			return false;

		Relation stream = table_open(origin_relation(column), AccessShareLock);
		Node *fallback = build_column_default(stream, column->varattno);

		table_close(stream, NoLock);
		return origin_find(fallback, T_Var) == NIL && never_repeats(reads, fallback);
	}
	if (IsA(value, FuncExpr) && ((FuncExpr *) value)->funcid == extension_function("arrival_time"))
		return true;
	return IsA(value, NextValueExpr) || (is_clock(value) && exprType(value) != DATEOID) ||
		   name_among(called_name(value), "nextval gen_random_uuid uuidv4 uuidv7");
}

/* Why the view grows with every row, or NULL. */
static const char *
cause_of_growth(const QueryDef *def, const ViewShape *shape)
{
	if (shape->layout.kind == &view_of_rows_in_turn)
		return "It shows only its top rows, but has to store the others too.";
	if (shape->layout.kind == &view_of_rows)
		return "It stores each row that it yields.";

	for (int i = 0; i < shape->layout.ncolumns; i++)
		if (shape->layout.columns[i].per_row && shape->layout.columns[i].role == COLUMN_MARK &&
			!group_inputs_has_outcome(&shape->layout, i))
			return psprintf("It stores each row's arguments for %s().",
							get_func_name(shape->layout.columns[i].aggregate->aggfnoid));

	const Reads *reads = reads_survey(shape->core, def->sources);
	ListCell *cell;

	foreach (cell, shape->aggregates)
		if (!aggregate_ignores_repeats(lfirst_node(Aggref, cell)) &&
			name_among(called_name(lfirst(cell)), "array_agg string_agg"))
			return psprintf("%s() keeps every value.", called_name(lfirst(cell)));
	foreach (cell, shape->expressions)
	{
		const ViewColumn *column = &shape->layout.columns[foreach_current_index(cell)];

		if ((column->role == COLUMN_KEY || column->role == COLUMN_ARGUMENT || column->is_set) &&
			never_repeats(reads, origin_expand(reads, reads->top, lfirst(cell))))
			return "It stores a row for each value of an exact time, a serial number or a UUID.";
	}
	return NULL;
}

void
warn_of_growth(const QueryDef *def, const ViewShape *shape)
{
	const char *cause = cause_of_growth(def, shape);

	if (cause == NULL)
		return;
	ereport(
		WARNING, errmsg("view \"%s\" will grow with every row", def->name), errdetail("%s", cause),
		running_state_exists(def) ? errhint("Give retain. Its window_time only forgets quiet keys.")
		: def->window_us > 0 || def->window_rows > 0
			? errhint("Give retain. The window of a join limits only which rows meet.")
			: errhint("Give retain, window_time or window_rows. To keep everything, have an "
					  "action write to a table."));
}

void
warn_of_kept_keys(const QueryDef *def)
{
	const Running *running =
		def->window_us == 0 && def->holds_rows ? running_find(def, query_function_load(def)) : NULL;
	ListCell *cell;

	foreach (cell, running ? running->windows : NIL)
	{
		if (((RunningWindow *) lfirst(cell))->nkeys == 0)
			continue;
		ereport(WARNING, errmsg("the state of query \"%s\" will grow with its keys", def->name),
				errdetail("Its window functions remember every value of PARTITION BY for ever."),
				errhint("Give window_time, to forget a key that has been quiet for that long."));
		return;
	}
}
