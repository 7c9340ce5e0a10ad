/*
 * time_window.c
 *		Slides a view over the rows of the last window_time, by the watermark or by arrival.
 *
 * The window slides on every read, whether or not expiry.c has removed the old rows yet.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/fmgroids.h"

#include "base/extension.h"
#include "rewrite/expression.h"
#include "rewrite/reads.h"
#include "view/time_window.h"

static Expr *
slice_of_row(const ViewLayout *layout)
{
	Expr *time = row_time_call(layout->by_event_time);

	if (layout->grain_us == 0)
		return time;
	return function_call(
		F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ, TIMESTAMPTZOID,
		list_make3(interval_constant(layout->grain_us), time, timestamptz_constant(0)));
}

static Expr *
covers(const QueryDef *def, Expr *slice, Expr *part)
{
	Expr *now = def->by_event_time
					? function_call(extension_function("query_watermark"), TIMESTAMPTZOID,
									list_make1(int4_constant(def->id)))
					: function_call(F_STATEMENT_TIMESTAMP, TIMESTAMPTZOID, NIL);

	return operator_call(">", slice, operator_call("-", now, interval_constant(def->window_us)));
}

const ViewWindow window_of_time = {
	.slice_type = TIMESTAMPTZOID, .slice_of_row = slice_of_row, .covers = covers};
