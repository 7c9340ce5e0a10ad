/*
 * profile.c
 *		dsqos.profile(): what the worker has measured of a query's operators.
 */
#include "postgres.h"

#include "api/args.h"
#include "exec/profile_sums.h"
#include "query/definition.h"
#include "api/result_rows.h"

PG_FUNCTION_INFO_V1(dsqos_profile);

/*
 * The pipeline's cost is the sum of each operator's cost times the selectivities before it.
 * That product is the operator's reach: the rows it is given for each row of the stream.
 */
static void
put_pipeline(ResultRows *rows, const ProfileOperator *operators, int count)
{
	double pipeline_cost_us = 0;

	for (int i = 0; i < count; i++)
		pipeline_cost_us += operators[i].time_us / operators[i].batch_rows;
	for (int i = 0; i < count; i++)
	{
		const ProfileOperator *step = &operators[i];
		bool ran = step->rows_in > 0;

		result_datum(rows, ObjectIdGetDatum(step->stream), true);
		result_datum(rows, Int32GetDatum(i + 1), true);
		result_text(rows, step->name);
		result_datum(rows, Float8GetDatum(ran ? step->time_us / step->rows_in : 0), ran);
		result_datum(rows, Float8GetDatum(ran ? step->rows_out / step->rows_in : 0), ran);
		result_float(rows, step->rows_in / step->batch_rows);
		result_float(rows, pipeline_cost_us);
		result_end_row(rows);
	}
}

Datum
dsqos_profile(PG_FUNCTION_ARGS)
{
	QueryDef *def = query_catalog_lookup(arg_text(fcinfo, 0, "name"), false);
	int count;

	if (!may_see_all_stats())
		definition_require_owner(def);

	ResultRows *rows = result_begin(fcinfo);
	ProfileOperator *operators = profile_read(def, &count);

	for (int first = 0, end = 0; first < count; first = end)
	{
		while (end < count && operators[end].stream == operators[first].stream)
			end++;
		put_pipeline(rows, operators + first, end - first);
	}
	return (Datum) 0;
}
