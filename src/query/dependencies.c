/*
 * dependencies.c
 *		What the server records as depending on an object, and which query each belongs to.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_rewrite.h"
#include "rewrite/rewriteSupport.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/store.h"
#include "query/dependencies.h"

static QueryDef *
query_of_function(Oid function)
{
	static const char prefix[] = "query_";
	char *name = get_func_namespace(function) == store_namespace() ? get_func_name(function) : NULL;

	if (name == NULL || strncmp(name, prefix, strlen(prefix)) != 0)
		return NULL;
	return query_catalog_get((int32) strtol(name + strlen(prefix), NULL, 10));
}

static QueryDef *
query_of_rule(Oid rule)
{
	Relation rules = table_open(RewriteRelationId, AccessShareLock);
	HeapTuple tuple = get_catalog_object_by_oid(rules, Anum_pg_rewrite_oid, rule);
	Form_pg_rewrite row = tuple ? (Form_pg_rewrite) GETSTRUCT(tuple) : NULL;

	table_close(rules, AccessShareLock);
	if (row == NULL || strcmp(NameStr(row->rulename), ViewSelectRuleName) != 0)
		return NULL;
	return query_catalog_by_view(row->ev_class);
}

List *
dependencies_on(const ObjectAddress *object)
{
	Relation catalog = table_open(DependRelationId, AccessShareLock);
	List *found = NIL;
	ScanKeyData keys[3];
	HeapTuple tuple;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(object->classId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(object->objectId));
	ScanKeyInit(&keys[2], Anum_pg_depend_refobjsubid, BTEqualStrategyNumber, F_INT4EQ,
				Int32GetDatum(object->objectSubId));

	SysScanDesc scan = systable_beginscan(catalog, DependReferenceIndexId, true, NULL,
										  object->objectSubId != 0 ? 3 : 2, keys);

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_depend row = (Form_pg_depend) GETSTRUCT(tuple);

		if (row->deptype != DEPENDENCY_NORMAL)
			continue;

		Dependency *dependency = palloc(sizeof(Dependency));

		*dependency = (Dependency){{row->classid, row->objid, row->objsubid}, NULL, tuple->t_self};
		if (row->classid == ProcedureRelationId)
			dependency->query = query_of_function(row->objid);
		else if (row->classid == RewriteRelationId)
			dependency->query = query_of_rule(row->objid);
		found = lappend(found, dependency);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

QueryDef *
dependency_first_query(const ObjectAddress *object)
{
	ListCell *cell;

	foreach (cell, dependencies_on(object))
	{
		const Dependency *dependency = lfirst(cell);

		if (dependency->query && dependency->dependent.classId == ProcedureRelationId)
			return dependency->query;
	}
	return NULL;
}

void
dependency_remove(Dependency *dependency)
{
	Relation catalog = table_open(DependRelationId, RowExclusiveLock);

	CatalogTupleDelete(catalog, &dependency->tid);
	table_close(catalog, RowExclusiveLock);
	CommandCounterIncrement();
}
