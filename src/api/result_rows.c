/*
 * result_rows.c
 *		Builds the rows of a set-returning function, a value at a time.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/result_rows.h"
#include "base/values.h"
#include "catalog/access.h"

ResultRows *
result_begin(FunctionCallInfo fcinfo)
{
	ResultRows *rows = palloc0(sizeof(ResultRows));

	InitMaterializedSRF(fcinfo, 0);
	rows->info = (ReturnSetInfo *) fcinfo->resultinfo;
	return rows;
}

void
result_datum(ResultRows *rows, Datum value, bool present)
{
	if (rows->filled == MAX_RESULT_COLUMNS)
		elog(ERROR, "too many result columns");
	rows->values[rows->filled] = value;
	rows->nulls[rows->filled++] = !present;
}

void
result_int(ResultRows *rows, int64 value)
{
	result_datum(rows, Int64GetDatum(value), true);
}

void
result_float(ResultRows *rows, double value)
{
	result_datum(rows, Float8GetDatum(value), true);
}

void
result_bool(ResultRows *rows, bool value)
{
	result_datum(rows, BoolGetDatum(value), true);
}

void
result_text(ResultRows *rows, const char *value)
{
	result_datum(rows, value ? CStringGetTextDatum(value) : 0, value != NULL);
}

void
result_interval(ResultRows *rows, int64 us, bool present)
{
	result_datum(rows, IntervalPGetDatum(interval_from_us(us)), present);
}

void
result_end_row(ResultRows *rows)
{
	if (rows->filled < rows->info->setDesc->natts)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the dsqos library is older than the installed extension"),
				errhint("Install the newer library, and reconnect."));
	tuplestore_putvalues(rows->info->setResult, rows->info->setDesc, rows->values, rows->nulls);
	rows->filled = 0;
}
