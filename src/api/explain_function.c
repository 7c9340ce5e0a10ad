/*
 * explain_function.c
 *		dsqos.explain(), which is open to those who may see the query's SQL.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "api/args.h"
#include "api/query_stats.h"
#include "query/definition.h"
#include "query/explain.h"

PG_FUNCTION_INFO_V1(dsqos_explain);
Datum
dsqos_explain(PG_FUNCTION_ARGS)
{
	const QueryDef *def = query_catalog_lookup(arg_text(fcinfo, 0, "name"), false);
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	ListCell *cell;

	if (!may_see_query(def))
		definition_require_owner(def);
	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	foreach (cell, query_explain(def))
	{
		Datum line = CStringGetTextDatum(lfirst(cell));
		bool is_null = false;

		tuplestore_putvalues(result->setResult, result->setDesc, &line, &is_null);
	}
	PG_RETURN_VOID();
}
