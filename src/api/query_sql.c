/*
 * query_sql.c
 *		dsqos.query_sql(), behind the column dsqos_queries.sql.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "api/query_stats.h"
#include "query/current_sql.h"

PG_FUNCTION_INFO_V1(dsqos_query_sql);
Datum
dsqos_query_sql(PG_FUNCTION_ARGS)
{
	const QueryDef *def = query_catalog_get(PG_GETARG_INT32(0));

	if (def == NULL || !may_see_query(def))
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(query_current_sql(def)));
}
