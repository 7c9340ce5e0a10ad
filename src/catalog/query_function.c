/*
 * query_function.c
 *		Reads the function dsqos_store.query_<id>(), which holds a query's statement.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "catalog/query_function.h"

HeapTuple
query_function_tuple(const QueryDef *def)
{
	HeapTuple tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(def->function));

	if (tuple == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("query %s has lost its statement", query_display_name(def)),
				errhint("Drop it with dsqos.drop_query(), and create it again."));
	return tuple;
}

Query *
query_function_read(const QueryDef *def)
{
	bool isnull;
	Datum stored =
		SysCacheGetAttr(PROCOID, query_function_tuple(def), Anum_pg_proc_prosqlbody, &isnull);
	Node *body = isnull ? NULL : stringToNode(TextDatumGetCString(stored));

	if (body == NULL || !IsA(body, List) || linitial((List *) body) == NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_FUNCTION_DEFINITION),
			errmsg("the stored statement of query %s has been replaced", query_display_name(def)),
			errhint("Drop it with dsqos.drop_query(), and create it again."));
	return linitial_node(Query, (List *) linitial((List *) body));
}

Query *
query_function_load(const QueryDef *def)
{
	Query *query = query_function_read(def);

	AcquireRewriteLocks(query, true, false);
	return query;
}

Identity
query_become_owner(const QueryDef *def)
{
	if (!OidIsValid(def->function))
		query_function_tuple(def);
	return identity_enter(def->owner, def->settings);
}

void
query_require_known_layout(const QueryDef *def)
{
	if (def->layout < QUERY_LAYOUT_FIRST || def->layout > QUERY_LAYOUT_NEWEST)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("query %s is stored in layout %d, which this version of dsqos cannot read",
				   query_display_name(def), def->layout),
			errhint(
				"Install the newer dsqos that made it, or start it afresh with dsqos.alter_query(name, results => 'reset')."));
}
