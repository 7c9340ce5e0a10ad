/*
 * on_time.c
 *		When a row's part of a view is final, after which the row would be a straggler.
 *
 * A time without a zone is read in the query's TimeZone, which also says how long its days are.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/int.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/date.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "rewrite/expression.h"
#include "rewrite/reads.h"
#include "view/on_time.h"

static Expr *
as_base_type(const Node *value)
{
	return relabel_as(copyObjectImpl(value), getBaseType(exprType(value)), -1, InvalidOid);
}

static Expr *
as_moment(Expr *time)
{
	Oid type = exprType((Node *) time);

	if (type == TIMESTAMPTZOID)
		return time;
	return function_call(type == DATEOID ? F_TIMESTAMPTZ_DATE : F_TIMESTAMPTZ_TIMESTAMP,
						 TIMESTAMPTZOID, list_make1(time));
}

static Expr *
later_by(Expr *moment, int64 span_us)
{
	return operator_call("+", moment, interval_constant(span_us));
}

/* on_time_closes_at() must agree with this. */
static Expr *
closes_at(const QueryDef *def, const Node *key)
{
	Interval *after = memcpy(palloc(sizeof(Interval)), def->close_after, sizeof(Interval));
	Const *length = makeConst(INTERVALOID, -1, InvalidOid, sizeof(Interval),
							  IntervalPGetDatum(after), false, false);

	return as_moment(operator_call("+", as_base_type(key), (Expr *) length));
}

/* When the group with this value of the close_column closes. */
static TimestampTz
on_time_closes_at(const QueryDef *def, Oid type, Datum key)
{
	Datum after = IntervalPGetDatum(def->close_after);

	if (type == TIMESTAMPTZOID)
		return DatumGetTimestampTz(DirectFunctionCall2(timestamptz_pl_interval, key, after));

	Datum local =
		DirectFunctionCall2(type == DATEOID ? date_pl_interval : timestamp_pl_interval, key, after);

	return DatumGetTimestampTz(DirectFunctionCall1(timestamp_timestamptz, local));
}

/* With min() or max(), each row is judged by its own time, whatever its group's. */
static Expr *
retained_until(const QueryDef *def, const ViewShape *shape)
{
	const Node *time = list_nth(shape->expressions, shape->layout.retain_column);

	if (IsA(time, Aggref))
	{
		const Aggref *aggregate = (const Aggref *) time;

		if (aggregate->aggfilter != NULL || list_length(aggregate->args) != 1)
			return NULL;
		time = (const Node *) linitial_node(TargetEntry, aggregate->args)->expr;
		if (getBaseType(exprType(time)) != aggregate->aggtype)
			return NULL;
	}
	return later_by(as_moment(as_base_type(time)), def->retain_us);
}

void
on_time_add_conditions(const QueryDef *def, const ViewShape *shape, Query *write)
{
	const ViewLayout *layout = &shape->layout;
	List *finals = NIL;
	ListCell *cell;

	if (layout->close_column >= 0)
		finals = list_make1(closes_at(def, list_nth(shape->expressions, layout->close_column)));
	if (view_expires_by_watermark(def, layout) &&
		(layout->close_column < 0 || layout->retain_column != layout->close_column))
		finals =
			lappend(finals, view_slides(layout)
								? later_by(row_time_call(layout->by_event_time), def->window_us)
								: retained_until(def, shape));
	foreach (cell, finals)
		if (lfirst(cell) != NULL)
			query_add_condition(write, on_time_call(lfirst(cell), layout->joins_streams));
}

static TimestampTz
session_end(TimestampTz last, int64 gap_us)
{
	TimestampTz end;

	return pg_add_s64_overflow(last, gap_us, &end) || !IS_VALID_TIMESTAMP(end) ? DT_NOEND : end;
}

TimestampTz
closing_time(const Results *results, TupleTableSlot *row)
{
	const ViewLayout *layout = results->layout;

	slot_getallattrs(row);
	if (view_has_sessions(layout))
		return session_end(
			DatumGetTimestampTz(row->tts_values[results->columns[layout->session_key + 2]]),
			results->def->session_gap_us);
	return on_time_closes_at(results->def, getBaseType(layout->columns[layout->close_column].type),
							 row->tts_values[results->columns[layout->close_column]]);
}

bool
closing_is_due(const Results *results, TupleTableSlot *row)
{
	if (results->closes < 0)
		return false;
	slot_getallattrs(row);
	return !row->tts_isnull[results->closes] &&
		   DatumGetTimestampTz(row->tts_values[results->closes]) <= results->acted_on;
}
