/*
 * ddl_dependents.c
 *		Names the query that stands in the way of a DROP or an ALTER TABLE.
 *
 * The server would name the function that holds the query's statement.  This runs before the
 * command and locks no relation; what it misses in a race, the server still refuses.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "api/ddl_dependents.h"
#include "catalog/access.h"
#include "catalog/store.h"
#include "compat.h"

Oid
owned_relation(const RangeVar *name)
{
	Oid relation = name ? RangeVarGetRelid(name, NoLock, true) : InvalidOid;

	return OidIsValid(relation) && compat_owns_relation(relation, GetUserId()) ? relation
																			   : InvalidOid;
}

static QueryDef *
query_of_function(Oid function)
{
	static const char prefix[] = "query_";
	char *name = get_func_namespace(function) == store_namespace() ? get_func_name(function) : NULL;

	if (name == NULL || strncmp(name, prefix, strlen(prefix)) != 0)
		return NULL;
	return query_catalog_get((int32) strtol(name + strlen(prefix), NULL, 10));
}

static List *
queries_using(const ObjectAddress *object)
{
	Relation dependencies = table_open(DependRelationId, AccessShareLock);
	List *queries = NIL;
	ScanKeyData keys[3];
	HeapTuple tuple;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(object->classId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(object->objectId));
	ScanKeyInit(&keys[2], Anum_pg_depend_refobjsubid, BTEqualStrategyNumber, F_INT4EQ,
				Int32GetDatum(object->objectSubId));

	SysScanDesc scan = systable_beginscan(dependencies, DependReferenceIndexId, true, NULL,
										  object->objectSubId != 0 ? 3 : 2, keys);

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_depend row = (Form_pg_depend) GETSTRUCT(tuple);
		QueryDef *def = row->classid == ProcedureRelationId && row->deptype == DEPENDENCY_NORMAL
							? query_of_function(row->objid)
							: NULL;

		if (def != NULL)
			queries = lappend(queries, def);
	}
	systable_endscan(scan);
	table_close(dependencies, AccessShareLock);
	return queries;
}

static void
refuse_if_used(const ObjectAddress *object, bool dropping)
{
	List *queries = queries_using(object);
	QueryDef *def = queries ? linitial(queries) : NULL;

	if (def != NULL)
		ereport(ERROR,
				errcode(dropping ? ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST
								 : ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot %s %s because %s %s depends on it",
					   dropping ? "drop" : "alter the type of", getObjectDescription(object, false),
					   OidIsValid(def->view) ? "continuous view" : "action",
					   query_display_name(def)),
				errhint("Change the query with dsqos.alter_query(), or drop it%s.",
						dropping ? ", as CASCADE would" : ""));
}

void
dependents_check_drop(const DropStmt *drop)
{
	ListCell *cell;

	foreach (cell, drop->behavior == DROP_RESTRICT ? drop->objects : NIL)
	{
		ObjectAddress object = InvalidObjectAddress;
		Relation unused;

		switch (drop->removeType)
		{
			case OBJECT_TABLE:
			case OBJECT_VIEW:
			case OBJECT_MATVIEW:
			case OBJECT_FOREIGN_TABLE:
			case OBJECT_SEQUENCE:
				ObjectAddressSet(object, RelationRelationId,
								 owned_relation(makeRangeVarFromNameList(lfirst(cell))));
				break;
			case OBJECT_FUNCTION:
			case OBJECT_ROUTINE:
			case OBJECT_AGGREGATE:
			case OBJECT_OPERATOR:
			case OBJECT_TYPE:
			case OBJECT_DOMAIN:
			case OBJECT_COLLATION:
			case OBJECT_TSCONFIGURATION:
			case OBJECT_TSDICTIONARY:
				/* The lock is the one that the command takes next. */
				object = get_object_address(drop->removeType, lfirst(cell), &unused,
											AccessExclusiveLock, true);
				if (OidIsValid(object.objectId) && queries_using(&object) != NIL)
					check_object_ownership(GetUserId(), drop->removeType, object, lfirst(cell),
										   NULL);
				break;
			default:
				return;
		}
		if (OidIsValid(object.objectId))
			refuse_if_used(&object, true);
	}
}

void
dependents_check_column(Oid table, const AlterTableCmd *command)
{
	bool dropping = command->subtype == AT_DropColumn;
	ListCell *cell;

	if (dropping && command->behavior == DROP_CASCADE)
		return;

	/* A child that is no partition may keep a column that its parent loses. */
	foreach (cell, dropping && get_rel_relkind(table) != RELKIND_PARTITIONED_TABLE
					   ? list_make1_oid(table)
					   : find_all_inheritors(table, NoLock, NULL))
	{
		ObjectAddress column = {RelationRelationId, lfirst_oid(cell),
								get_attnum(lfirst_oid(cell), command->name)};

		if (column.objectSubId > 0)
			refuse_if_used(&column, dropping);
	}
}
