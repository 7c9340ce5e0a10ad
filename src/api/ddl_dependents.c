/*
 * ddl_dependents.c
 *		Names the query that stands in the way of a DROP or an ALTER TABLE.
 *
 * The server would name the function that holds the query's statement.  This runs before the
 * command and locks no relation; what it misses in a race, the server still refuses.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "api/ddl_dependents.h"
#include "compat.h"
#include "query/dependencies.h"

Oid
owned_relation(const RangeVar *name)
{
	Oid relation = name ? RangeVarGetRelid(name, NoLock, true) : InvalidOid;

	return OidIsValid(relation) && compat_owns_relation(relation, GetUserId()) ? relation
																			   : InvalidOid;
}

static void
refuse_if_used(const ObjectAddress *object, bool dropping)
{
	QueryDef *def = dependency_first_query(object);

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
				if (OidIsValid(object.objectId) && dependency_first_query(&object) != NULL)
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
