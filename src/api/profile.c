/*
 * profile.c
 *		dsqos.profile(): what the worker has measured of a query's operators.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"

#include "api/args.h"
#include "exec/profile.h"
#include "query/definition.h"

PG_FUNCTION_INFO_V1(dsqos_profile);

enum
{
	PROFILE_STREAM,
	PROFILE_STEP,
	PROFILE_OPERATOR,
	PROFILE_COST,
	PROFILE_SELECTIVITY,
	PROFILE_REACH,
	PROFILE_PIPELINE_COST,
	PROFILE_COLUMNS
};

/*
 * The pipeline's cost is the sum of each operator's cost times the selectivities before it.
 * That product is the operator's reach: the rows it is given for each row of the stream.
 */
static void
put_pipeline(ReturnSetInfo *result, const ProfileOperator *operators, int count)
{
	double pipeline_cost_us = 0;

	for (int i = 0; i < count; i++)
		pipeline_cost_us += operators[i].time_us / operators[i].batch_rows;
	for (int i = 0; i < count; i++)
	{
		const ProfileOperator *step = &operators[i];
		Datum values[PROFILE_COLUMNS] = {0};
		bool nulls[PROFILE_COLUMNS] = {0};

		values[PROFILE_STREAM] = ObjectIdGetDatum(step->stream);
		values[PROFILE_STEP] = Int32GetDatum(i + 1);
		values[PROFILE_OPERATOR] = CStringGetTextDatum(step->name);
		values[PROFILE_REACH] = Float8GetDatum(step->rows_in / step->batch_rows);
		values[PROFILE_PIPELINE_COST] = Float8GetDatum(pipeline_cost_us);
		if (step->rows_in > 0)
		{
			values[PROFILE_COST] = Float8GetDatum(step->time_us / step->rows_in);
			values[PROFILE_SELECTIVITY] = Float8GetDatum(step->rows_out / step->rows_in);
		}
		else
			nulls[PROFILE_COST] = nulls[PROFILE_SELECTIVITY] = true;
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
}

Datum
dsqos_profile(PG_FUNCTION_ARGS)
{
	QueryDef *def = query_catalog_lookup(arg_text(fcinfo, 0, "name"), false);
	int count;

	if (!may_see_all_stats())
		definition_require_owner(def);
	InitMaterializedSRF(fcinfo, 0);

	ProfileOperator *operators = profile_read(def, &count);

	for (int first = 0, end = 0; first < count; first = end)
	{
		while (end < count && operators[end].stream == operators[first].stream)
			end++;
		put_pipeline((ReturnSetInfo *) fcinfo->resultinfo, operators + first, end - first);
	}
	return (Datum) 0;
}
