/*
 * ddl_cascade.c
 *		Drops a query together with whatever depends on it.
 *
 * A view goes by a DROP command, so that dsqos_on_drop sees the queries that go with it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "api/ddl_cascade.h"
#include "catalog/query_catalog.h"
#include "catalog/store.h"
#include "query/definition.h"
#include "query/query.h"

static void
drop_readers(Oid stream)
{
	ListCell *cell;

	foreach (cell, query_catalog_reading(stream))
		cascade_drop_query(((QueryDef *) lfirst(cell))->id);
}

void
cascade_drop_query(int32 id)
{
	const QueryDef *def = query_catalog_get(id);
	ListCell *cell;

	check_stack_depth();
	if (def == NULL)
		return;
	definition_lock_deletes(def);
	foreach (cell, def->change_streams)
		drop_readers(lfirst_oid(cell));

	const char *view = get_rel_name(def->view);

	if (view)
		store_execute(psprintf(
			"DROP VIEW %s CASCADE",
			quote_qualified_identifier(get_namespace_name(get_rel_namespace(def->view)), view)));
	if ((def = query_catalog_get(id)) != NULL)
		query_drop(def);
}
