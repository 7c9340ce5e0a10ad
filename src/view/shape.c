/*
 * shape.c
 *		Decides what a view stores: its kind, its window and its columns.
 *
 * This runs again on the stored SELECT whenever a process needs a view's layout.  So any change
 * to what it decides for a SELECT that is accepted today needs a new QUERY_LAYOUT_NEWEST, with
 * today's decision kept for the views whose QueryDef.layout is older.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/values.h"
#include "catalog/query_function.h"
#include "compat.h"
#include "rewrite/reads.h"
#include "rewrite/running_windows.h"
#include "view/aggregate.h"
#include "view/find_split.h"
#include "view/kind_distinct.h"
#include "view/kind_groups.h"
#include "view/kind_latest.h"
#include "view/kind_rows.h"
#include "view/kind_sessions.h"
#include "view/order.h"
#include "view/row_window.h"
#include "view/shape.h"
#include "view/splitter.h"
#include "view/time_window.h"
#include "view/trace_column.h"
#include "view/top_shape.h"

#define SLICES_PER_WINDOW 100

/* Lets a key be recognised wherever it occurs, however the query came to name it. */
static void
spell_out_columns(Query *core)
{
	Node *targets = compat_expand_group_columns(core, (Node *) core->targetList);
	Node *having = compat_expand_group_columns(core, core->havingQual);

	compat_drop_group_entry(core);
	core->targetList = (List *) compat_expand_join_columns(core, targets);
	core->havingQual = compat_expand_join_columns(core, having);
}

static const ViewKind *
choose_kind(const Query *core)
{
	if (core->hasAggs || core->groupClause || core->groupingSets || core->havingQual)
		return &view_of_groups;
	return core->distinctClause && !core->hasWindowFuncs ? &view_of_latest : &view_of_rows;
}

static void
survey_streams(const QueryDef *def, ViewShape *shape)
{
	const Reads *reads = reads_survey(shape->core, def->sources);
	ListCell *cell;

	shape->layout.streams = reads->streams;
	shape->layout.joins_streams = reads_are_joined(reads);
	foreach (cell, reads->reads)
		shape->layout.several_streams |=
			((Read *) lfirst(cell))->stream != ((Read *) linitial(reads->reads))->stream;
}

/* In a join of streams, the window is the join's.  With running functions, it is theirs. */
static void
choose_window(const QueryDef *def, ViewShape *shape)
{
	static const ViewWindow no_window = {0};
	ViewLayout *layout = &shape->layout;

	layout->window = &no_window;
	if ((def->window_us == 0 && def->window_rows == 0) || layout->joins_streams || def->holds_rows)
		return;
	if (def->close_column || def->session_gap_us > 0)
		view_refuse("A result that slides is never final.", "Use retain to remove old groups.",
					"have both a sliding window and %s",
					def->close_column ? "close_column" : "session_gap");
	if (def->retain_us > 0)
		view_refuse("The window already says when rows leave.", "Give only one of them.",
					"have both a sliding window and retain");
	layout->window = def->window_us > 0 ? &window_of_time : &window_of_rows;
	if (def->window_us > 0 && layout->kind->keyed)
		layout->grain_us = Max(def->window_us / SLICES_PER_WINDOW, 1);
}

static const TargetEntry *
find_output(const Query *query, const char *name, const char *option)
{
	ListCell *cell;

	foreach (cell, query->targetList)
	{
		const TargetEntry *target = lfirst(cell);

		if (!target->resjunk && target->resname && strcmp(target->resname, name) == 0)
			return target;
	}
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("%s \"%s\" is not a column of the view", option, name),
			errhint("Add it to the select list."));
}

/* The kept column that an option's time comes from unchanged, or -1. */
static int
trace_time(const ViewShape *shape, const char *name, const char *option)
{
	const Node *output = (const Node *) find_output(shape->read, name, option)->expr;
	Oid type = getBaseType(exprType(output));

	if (type != TIMESTAMPTZOID && type != TIMESTAMPOID && type != DATEOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("%s \"%s\" has type %s", option, name, format_type_be(type)),
				errhint("Choose a column of type timestamptz, timestamp or date."));

	int index = trace_column(shape, output);

	if (index < 0 && shape->layout.nparts > 1)
		view_refuse(
			"One of the view's stored parts does not have that time.",
			"Have each subquery over a stream yield it, and join them by it; or create a view for each.",
			"have %s \"%s\"", option, name);
	return index;
}

static int
choose_close_column(const ViewShape *shape, const char *name)
{
	int index = trace_time(shape, name, "close_column");

	if (index < 0 || shape->layout.columns[index].role !=
						 (shape->layout.kind->keyed ? COLUMN_KEY : COLUMN_VALUE))
		view_refuse("Only a key says for good which rows belong to a group.",
					"Choose a column that the view groups by, such as date_trunc('minute', at).",
					"close by column \"%s\"", name);
	return index;
}

static int
choose_retain_column(const ViewShape *shape, const char *name)
{
	int index = trace_time(shape, name, "retain_column");

	if (shape->read->groupClause && index != shape->layout.close_column)
		index = -1;

	const ViewColumn *column = index < 0 ? NULL : &shape->layout.columns[index];

	if (column == NULL || column->role == COLUMN_MARK ||
		(column->role == COLUMN_STATE && !aggregate_state_is_result(column->aggregate)))
		view_refuse("That column is computed when the view is read.",
					"Choose a key, or the min() or max() of a time.", "retain by column \"%s\"",
					name);
	return index;
}

static void
check_retention(const QueryDef *def)
{
	int64 open_us = def->close_after ? interval_to_us(def->close_after) : def->session_gap_us;

	if (def->retain_column && def->retain_us < open_us)
		view_refuse("Groups would be due for removal before they close.", "Give a longer retain.",
					"have a retain that is shorter than its %s",
					def->close_after ? "close_after" : "session_gap");
}

/* Puts the read side of one part in the place of each occurrence of its core. */
static ViewShape *
shape_of_part(const QueryDef *def, List *cores, int nparts)
{
	ViewShape *shape = palloc0(sizeof(ViewShape));
	ListCell *cell;

	shape->core = copyObject(linitial_node(Query, cores));
	shape->layout.kind = choose_kind(shape->core);
	if (shape->layout.kind->aggregated)
		spell_out_columns(shape->core);
	shape->layout.nparts = nparts;
	shape->layout.rules = def->layout;
	shape->layout.by_event_time = def->by_event_time;
	shape->layout.session_key = -1;
	if (def->session_gap_us > 0)
		shape->layout.kind = sessions_in_place_of(def, shape->layout.kind);
	survey_streams(def, shape);
	choose_window(def, shape);
	shape->layout.retains = def->retain_us > 0;

	Query *read = splitter_split(def, shape);

	order_mark_columns(shape);
	if (shape->layout.has_marks)
		shape->layout.kind =
			def->session_gap_us > 0 ? &view_of_distinct_sessions : &view_of_distinct_groups;
	else if (shape->layout.nsets > 0)
		shape->layout.kind = &view_of_counted_groups;
	foreach (cell, cores)
	{
		Query *core = lfirst(cell);

		*core = *copyObject(read);
		shape->kept_entries = lappend(shape->kept_entries, linitial(core->rtable));
	}
	return shape;
}

List *
view_shapes(const QueryDef *def, Query *query)
{
	query_require_known_layout(def);

	const Running *running = def->holds_rows ? running_find(def, query) : NULL;

	if (running)
		query = running->statement;

	List *parts = view_find_cores(def, query);
	List *shapes = NIL;
	ListCell *cell;

	if (list_length(parts) > 1 && def->session_gap_us > 0)
		view_refuse("Each part would have sessions of its own.",
					"Create a view for each subquery, and combine the views when you read.",
					"have both session_gap and several stored parts");
	foreach (cell, parts)
		shapes = lappend(shapes, shape_of_part(view_part(def, foreach_current_index(cell)),
											   lfirst(cell), list_length(parts)));
	foreach (cell, shapes)
	{
		ViewShape *shape = lfirst(cell);

		if (shape->layout.joins_streams && list_length(parts) > 1)
			view_refuse_join_among_parts();
		shape->read = query;
		shape->running = running;
		shape->layout.close_column =
			def->close_column ? choose_close_column(shape, def->close_column) : -1;
		shape->layout.retain_column =
			def->retain_column ? choose_retain_column(shape, def->retain_column) : -1;
		check_retention(def);
		top_reshape(shape);
	}
	return shapes;
}

ViewShape *
view_shape(const QueryDef *def, Query *query)
{
	List *shapes = view_shapes(def, query);

	if (def->part >= list_length(shapes))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("view \"%s\" has no stored part %d", def->name, def->part));
	return list_nth(shapes, def->part);
}
