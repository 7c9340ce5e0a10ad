/*
 * change_rules.c
 *		Decides whether a view can have a change stream, and what that stream's time is.
 */
#include "postgres.h"

#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "base/extension.h"
#include "base/values.h"
#include "catalog/query_function.h"
#include "compat.h"
#include "rewrite/inspect.h"
#include "shmem/commit_note.h"
#include "view/change_rules.h"
#include "view/layout_cache.h"
#include "view/methods.h"
#include "view/shape.h"

#define FORWARD_EVERY_US INT64CONST(100000)

/* The index of the FROM entry of query that is kept, or has it in its own FROM; else 0. */
static int
entry_above(const Query *query, const RangeTblEntry *kept)
{
	ListCell *cell;

	foreach (cell, query->rtable)
	{
		const RangeTblEntry *entry = lfirst(cell);

		if (entry == kept || (entry->subquery && entry_above(entry->subquery, kept) > 0))
			return foreach_current_index(cell) + 1;
	}
	return 0;
}

static bool
can_be_padded(int rtindex, Node *item, bool padded)
{
	ListCell *cell;

	if (IsA(item, RangeTblRef))
		return padded && ((RangeTblRef *) item)->rtindex == rtindex;
	if (IsA(item, JoinExpr))
	{
		JoinType type = ((JoinExpr *) item)->jointype;

		return can_be_padded(rtindex, ((JoinExpr *) item)->larg,
							 padded || type == JOIN_RIGHT || type == JOIN_FULL) ||
			   can_be_padded(rtindex, ((JoinExpr *) item)->rarg,
							 padded || type == JOIN_LEFT || type == JOIN_FULL);
	}
	foreach (cell, castNode(FromExpr, item)->fromlist)
		if (can_be_padded(rtindex, lfirst(cell), padded))
			return true;
	return false;
}

/* What, between query and the stored rows, lets one group decide another's row; or NULL. */
static const char *
what_relates_groups(const Query *query, const RangeTblEntry *kept)
{
	int rtindex = entry_above(query, kept);

	if (rtindex == 0)
		return "a subquery expression";
	if (query->limitCount || query->limitOffset)
		return "LIMIT or OFFSET";
	if (query->hasWindowFuncs)
		return "a window function";
	if (query->distinctClause)
		return "a DISTINCT over its groups";
	if (query_is_grouped(query))
		return "a second aggregation";
	if (query->setOperations)
		return "a set operation";
	if (can_be_padded(rtindex, (Node *) query->jointree, false))
		return "an outer join to its groups";

	const RangeTblEntry *below = rt_fetch(rtindex, query->rtable);

	return below == kept ? NULL : what_relates_groups(below->subquery, kept);
}

static const char *
find_obstacle(const ViewShape *shape)
{
	if (shape->layout.nparts > 1)
		return "Its rows depend on several stored parts.";
	if (view_slides(&shape->layout))
		return "It slides, so its rows change as time or other rows pass.";
	if (shape->layout.rolls_up)
		return "Its rows depend on one another, through GROUPING SETS, ROLLUP or CUBE.";

	const char *what = list_length(shape->kept_entries) > 1
						   ? "a second read of its groups"
						   : what_relates_groups(shape->read, linitial(shape->kept_entries));

	return what ? psprintf("Its rows depend on one another, through %s.", what) : NULL;
}

/* Follows a column down through joins and subqueries.  *query becomes the level of the result. */
static const Node *
origin_of(const Query **query, const Node *value)
{
	while (value && IsA(value, Var) && ((const Var *) value)->varattno > 0 &&
		   ((const Var *) value)->varlevelsup == 0)
	{
		const Var *var = (const Var *) value;
		const RangeTblEntry *entry = rt_fetch(var->varno, (*query)->rtable);

		if (rte_group_expressions(entry) != NIL)
			value = list_nth(rte_group_expressions(entry), var->varattno - 1);
		else if (entry->rtekind == RTE_JOIN)
			value = list_nth(entry->joinaliasvars, var->varattno - 1);
		else if (entry->subquery && !entry->subquery->setOperations)
		{
			*query = entry->subquery;
			value = (Node *) get_tle_by_resno((*query)->targetList, var->varattno)->expr;
		}
		else
			return value;
	}
	return value && !IsA(value, Var) ? value : NULL;
}

/* What the core computes for an output that is stored as it is shown, or NULL. */
static const Node *
stored_expression(const ViewShape *shape, const TargetEntry *output)
{
	const Query *level = shape->read;
	const Var *var = (const Var *) origin_of(&level, (Node *) output->expr);

	if (var == NULL || !IsA(var, Var) ||
		rt_fetch(var->varno, level->rtable) != linitial(shape->kept_entries))
		return NULL;
	return list_nth(shape->expressions, var->varattno - 1);
}

/* The argument of a plain max(), or NULL. */
static const Node *
maximised(const Node *value)
{
	const Aggref *call = value && IsA(value, Aggref) ? (const Aggref *) value : NULL;

	if (call == NULL || call->aggfilter ||
		get_func_namespace(call->aggfnoid) != PG_CATALOG_NAMESPACE ||
		strcmp(get_func_name(call->aggfnoid), "max") != 0)
		return NULL;
	return (Node *) linitial_node(TargetEntry, call->args)->expr;
}

/* Whether value is the time that the watermark goes by.  For an event_time, sets *zone. */
static bool
is_row_time(const QueryDef *def, const Query *level, const Node *value, const char **zone)
{
	value = origin_of(&level, value);
	if (value && IsA(value, FuncExpr))
		return !def->by_event_time &&
			   ((const FuncExpr *) value)->funcid == extension_function("arrival_time");
	if (value == NULL || !IsA(value, Var) || !def->by_event_time)
		return false;

	const Var *var = (const Var *) value;
	Oid relation = rt_fetch(var->varno, level->rtable)->relid;
	const StreamDef *stream = OidIsValid(relation) ? stream_catalog_get(relation) : NULL;

	if (stream == NULL || stream->time.column == NULL ||
		get_attnum(relation, stream->time.column) != var->varattno)
		return false;
	*zone = stream->time.zone;
	return true;
}

static bool
is_time_column(const QueryDef *def, const ViewShape *shape, const TargetEntry *output,
			   const char **zone)
{
	Oid type = getBaseType(exprType((Node *) output->expr));

	if (output->resjunk || (type != TIMESTAMPTZOID && type != TIMESTAMPOID))
		return false;
	if (def->close_column)
		return strcmp(output->resname, def->close_column) == 0;
	if (def->session_gap_us > 0)
		return is_row_time(def, shape->core, maximised(stored_expression(shape, output)), zone);

	return !shape->layout.kind->aggregated && !shape->layout.joins_streams &&
		   is_row_time(def, shape->core, stored_expression(shape, output), zone);
}

ChangeRules
change_rules_of(const QueryDef *def)
{
	const ViewShape *shape = view_shape(def, query_function_read(def));
	ChangeRules rules = {.obstacle = find_obstacle(shape),
						 .closes = def->close_column != NULL || def->session_gap_us > 0};
	Identity caller = query_become_owner(def);
	ListCell *cell;

	rules.time_zone = pg_get_timezone_name(session_timezone);
	identity_leave(caller);
	if (rules.obstacle)
		return rules;
	rules.has_final_rows = rules.closes || !shape->layout.kind->keyed;
	rules.final_kind = rules.closes ? CHANGE_CLOSE : CHANGE_INSERT;
	foreach (cell, shape->read->targetList)
		if (rules.time_column == 0 && is_time_column(def, shape, lfirst(cell), &rules.time_zone))
			rules.time_column = lfirst_node(TargetEntry, cell)->resno;
	return rules;
}

/* The earliest time that a change still to come can have.  Days go by the view's time zone. */
static TimestampTz
hold_back(const QueryDef *def, const StreamDef *stream, TimestampTz frontier)
{
	TimestampTz time = frontier - def->session_gap_us;

	if (def->window_us > 0 && view_layout_get(def)->joins_streams)
		time -= def->window_us;
	if (change_stream_takes(stream, CHANGE_DELETE))
		time -= def->retain_us;
	if (def->close_after == NULL)
		return time;
	if (!IS_VALID_TIMESTAMP(time - 2 * interval_to_us(def->close_after)))
		return DT_NOBEGIN;
	return DatumGetTimestampTz(DirectFunctionCall2(
		timestamptz_mi_interval, TimestampTzGetDatum(time), IntervalPGetDatum(def->close_after)));
}

TimestampTz
changes_forward_watermark(const QueryDef *def, TimestampTz frontier)
{
	ListCell *cell;

	if (TIMESTAMP_NOT_FINITE(frontier))
		return DT_NOEND;
	foreach (cell, def->change_streams)
	{
		const StreamDef *stream = stream_catalog_get(lfirst_oid(cell));

		if (stream == NULL)
			continue;

		TimestampTz watermark = hold_back(def, stream, frontier);

		/* Without a column, a change's time is that of its arrival. */
		if (stream->time.column == NULL)
			watermark = Min(watermark, clock_wall(clock_now()));
		if (IS_VALID_TIMESTAMP(watermark))
			commit_note_advance(stream->stream, watermark);
	}
	return frontier + FORWARD_EVERY_US;
}
