/*
 * time_window.c
 *		Slides a view over the rows that arrived in the last window_time.
 *
 * The window slides on every read, whether or not expiry.c has removed the old rows yet.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/fmgroids.h"

#include "base/extension.h"
#include "rewrite/expression.h"
#include "view/time_window.h"

static Expr *
slice_of_row(const ViewLayout *layout)
{
	Expr *arrival = function_call(extension_function("arrival_time"), TIMESTAMPTZOID, NIL);

	if (layout->grain_us == 0)
		return arrival;
	return function_call(
		F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ, TIMESTAMPTZOID,
		list_make3(interval_constant(layout->grain_us), arrival, timestamptz_constant(0)));
}

static Expr *
covers(const QueryDef *def, Expr *slice, Expr *part)
{
	Expr *now = function_call(F_STATEMENT_TIMESTAMP, TIMESTAMPTZOID, NIL);

	return operator_call(">", slice, operator_call("-", now, interval_constant(def->window_us)));
}

const ViewWindow window_of_time = {
	.slice_type = TIMESTAMPTZOID, .slice_of_row = slice_of_row, .covers = covers};
