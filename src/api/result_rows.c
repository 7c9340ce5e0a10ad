/*
 * result_rows.c
 *		Builds the rows of a function's result, a value at a time.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/result_rows.h"
#include "base/values.h"

ResultRows *
result_begin(FunctionCallInfo fcinfo)
{
	ResultRows *rows = palloc0(sizeof(ResultRows));

	InitMaterializedSRF(fcinfo, 0);
	rows->desc = ((ReturnSetInfo *) fcinfo->resultinfo)->setDesc;
	rows->store = ((ReturnSetInfo *) fcinfo->resultinfo)->setResult;
	return rows;
}

ResultRows *
result_begin_one(FunctionCallInfo fcinfo)
{
	ResultRows *rows = palloc0(sizeof(ResultRows));

	if (get_call_result_type(fcinfo, NULL, &rows->desc) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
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

static void
require_filled(const ResultRows *rows)
{
	if (rows->filled < rows->desc->natts)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the dsqos library is older than the installed extension"),
				errhint("Install the newer library, and reconnect."));
}

void
result_end_row(ResultRows *rows)
{
	require_filled(rows);
	tuplestore_putvalues(rows->store, rows->desc, rows->values, rows->nulls);
	rows->filled = 0;
}

Datum
result_end_one(ResultRows *rows)
{
	require_filled(rows);
	return HeapTupleGetDatum(
		heap_form_tuple(BlessTupleDesc(rows->desc), rows->values, rows->nulls));
}

void
result_time(ResultRows *rows, TimestampTz time)
{
	result_datum(rows, TimestampTzGetDatum(time), time != DT_NOBEGIN);
}
