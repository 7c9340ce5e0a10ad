/*
 * orphans.c
 *		Finds what is left of streams and queries that were restored without their definitions.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/varlena.h"

#include "api/args.h"
#include "api/orphans.h"
#include "catalog/query_function.h"
#include "catalog/schema_copy.h"
#include "catalog/store.h"
#include "query/definition.h"

bool
is_orphan_stream(Oid table)
{
	return has_stream_trigger(table) && !is_stream(table);
}

/* The view of the query's owner that reads its results, or InvalidOid. */
static Oid
view_of(const QueryDef *orphan)
{
	Identity caller = identity_enter_catalog();
	Oid view = InvalidOid;
	bool null;

	SPI_connect();
	SPI_execute(psprintf("SELECT c.oid FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid "
						 "JOIN pg_class c ON c.oid = r.ev_class "
						 "WHERE d.classid = 'pg_rewrite'::regclass AND c.relkind = 'v' "
						 "AND d.refclassid = 'pg_class'::regclass AND d.refobjid = %u::oid "
						 "AND c.relowner = %u::oid ORDER BY 1 LIMIT 1",
						 store_find(orphan->id, "results"), orphan->owner),
				false, 0);
	if (SPI_processed > 0)
		view =
			DatumGetObjectId(SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &null));
	SPI_finish();
	identity_leave(caller);
	return view;
}

static bool
has_results(const QueryDef *orphan)
{
	return OidIsValid(store_find(orphan->id, "results"));
}

static List *
orphan_queries(void)
{
	List *orphans = query_catalog_orphans();
	ListCell *cell;

	foreach (cell, orphans)
	{
		QueryDef *orphan = lfirst(cell);

		orphan->view = has_results(orphan) ? view_of(orphan) : InvalidOid;
		if (OidIsValid(orphan->view))
		{
			orphan->schema = get_namespace_name(get_rel_namespace(orphan->view));
			orphan->name = get_rel_name(orphan->view);
		}
	}
	return orphans;
}

QueryDef *
orphan_view(Oid view)
{
	ListCell *cell;

	foreach (cell, OidIsValid(view) ? orphan_queries() : NIL)
		if (((QueryDef *) lfirst(cell))->view == view)
			return lfirst(cell);
	return NULL;
}

QueryDef *
orphan_named(const char *qualified_name)
{
	RangeVar *name =
		makeRangeVarFromNameList(textToQualifiedNameList(cstring_to_text(qualified_name)));
	ListCell *cell;

	if (name->schemaname == NULL || strcmp(name->schemaname, STORE_SCHEMA) != 0)
		return orphan_view(RangeVarGetRelid(name, NoLock, true));
	foreach (cell, orphan_queries())
		if (((QueryDef *) lfirst(cell))->id == query_id_in_name(name->relname))
			return lfirst(cell);
	return NULL;
}

/* An orphan's statement has been through a dump, which spells some things out, so sql goes too. */
QueryDef *
orphan_action(const char *sql)
{
	char *dumped = NULL;
	QueryDef *found = NULL;
	ListCell *cell;

	foreach (cell, query_catalog_orphans())
	{
		QueryDef *orphan = lfirst(cell);

		if (has_results(orphan) || !has_privs_of_role(GetUserId(), orphan->owner))
			continue;
		if (dumped == NULL)
			dumped = pg_get_querydef(
				definition_parse(pg_get_querydef(definition_parse(sql), false)), false);
		if ((found == NULL || orphan->owner == GetUserId()) &&
			strcmp(dumped, pg_get_querydef(query_function_read(orphan), false)) == 0)
			found = orphan;
	}
	return found;
}

void
orphan_adopt(QueryDef *def, const QueryDef *orphan)
{
	definition_require_owner(orphan);
	def->id = orphan->id;
	def->function = orphan->function;
	def->owner = orphan->owner;
	def->view = orphan->view;
	store_drop(def->id, "window");
	ereport(NOTICE, errmsg("adopting what a restore left of query \"%s\"", def->name));
}

void
find_orphans(Health *health)
{
	ListCell *cell;

	foreach (cell, tables_with_stream_trigger())
		if (is_orphan_stream(lfirst_oid(cell)) && may_see_stream(lfirst_oid(cell)))
			add_finding(health, "stream %s has no definition",
						DatumGetCString(
							DirectFunctionCall1(regclassout, ObjectIdGetDatum(lfirst_oid(cell)))));
	foreach (cell, orphan_queries())
	{
		const QueryDef *orphan = lfirst(cell);

		if (may_see_all_stats() || has_privs_of_role(GetUserId(), orphan->owner))
			add_finding(health, "%s %s has no definition", has_results(orphan) ? "view" : "action",
						quote_qualified_identifier(orphan->schema, orphan->name));
	}
}
