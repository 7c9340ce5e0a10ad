/*
 * store.c
 *		The relations that a query keeps, named dsqos_store.query_<id>_<suffix>.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/toasting.h"
#include "commands/defrem.h"
#include "commands/tablecmds.h"
#include "executor/spi.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "base/identity.h"
#include "catalog/store.h"
#include "compat.h"

int64 store_rows_written;

Oid
store_namespace(void)
{
	return get_namespace_oid(STORE_SCHEMA, false);
}

char *
store_name(int32 id, const char *suffix)
{
	return psprintf("query_%d_%s", id, suffix);
}

Oid
store_find(int32 id, const char *suffix)
{
	char *name = store_name(id, suffix);
	Oid found = get_relname_relid(name, store_namespace());

	pfree(name);
	return found;
}

void
store_name_keys(int32 id, const char *prefix, AttrNumber column, ScanKeyData keys[2])
{
	char *first = store_name(id, prefix);
	Name bounds = palloc(2 * sizeof(NameData));

	/* Names sort bytewise, and ours are printable ASCII. */
	namestrcpy(&bounds[0], first);
	namestrcpy(&bounds[1], psprintf("%s\x7f", first));
	ScanKeyInit(&keys[0], column, BTGreaterEqualStrategyNumber, F_NAMEGE, NameGetDatum(&bounds[0]));
	ScanKeyInit(&keys[1], column, BTLessStrategyNumber, F_NAMELT, NameGetDatum(&bounds[1]));
}

List *
store_list(int32 id, const char *prefix)
{
	ScanKeyData keys[2];
	Oid namespace = store_namespace();
	List *found = NIL;
	HeapTuple tuple;

	store_name_keys(id, prefix, Anum_pg_class_relname, keys);

	Relation classes = table_open(RelationRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(classes, ClassNameNspIndexId, true, NULL, 2, keys);

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_class class = (Form_pg_class) GETSTRUCT(tuple);

		if (class->relnamespace == namespace &&
			(class->relkind == RELKIND_RELATION || class->relkind == RELKIND_VIEW))
			found = lappend_oid(found, class->oid);
	}
	systable_endscan(scan);
	table_close(classes, AccessShareLock);
	return found;
}

Oid
store_create_table(const QueryDef *def, const char *suffix, List *columns, bool logged,
				   List *options)
{
	CreateStmt *create = makeNode(CreateStmt);

	create->relation = makeRangeVar(STORE_SCHEMA, store_name(def->id, suffix), -1);
	create->relation->relpersistence = logged ? RELPERSISTENCE_PERMANENT : RELPERSISTENCE_UNLOGGED;
	create->tableElts = columns;
	create->options = options;
	create->accessMethod = "heap";

	Identity caller = identity_enter_catalog();
	Oid table = DefineRelation(create, RELKIND_RELATION, def->owner, NULL, NULL).objectId;

	CommandCounterIncrement();
	NewRelationCreateToastTable(table, (Datum) 0);
	identity_leave(caller);
	return table;
}

Oid
store_create_index(const QueryDef *def, Oid table, const char *suffix, List *columns)
{
	IndexStmt *create = makeNode(IndexStmt);
	ListCell *cell;

	foreach (cell, columns)
	{
		IndexElem *element = makeNode(IndexElem);

		element->name = lfirst(cell);
		create->indexParams = lappend(create->indexParams, element);
	}

	return store_define_index(def, table, suffix, create);
}

Oid
store_define_index(const QueryDef *def, Oid table, const char *suffix, IndexStmt *create)
{
	create->idxname = store_name(def->id, suffix);
	create->relation = makeRangeVar(STORE_SCHEMA, get_rel_name(table), -1);
	create->accessMethod = "btree";
	create->transformed = true;

	Identity caller = identity_enter_catalog();
	Oid index = define_index_unchecked(table, create).objectId;

	identity_leave(caller);
	CommandCounterIncrement();
	return index;
}

void
store_forbid_statistics(Oid table, int first_attno, int last_attno)
{
	Relation attributes = table_open(AttributeRelationId, RowExclusiveLock);
	int target_column = Anum_pg_attribute_attstattarget;
	Datum none = Int32GetDatum(0);
	bool isnull = false;

	for (int attno = first_attno; attno <= last_attno; attno++)
	{
		HeapTuple tuple =
			SearchSysCacheCopy2(ATTNUM, ObjectIdGetDatum(table), Int16GetDatum((int16) attno));

		tuple = heap_modify_tuple_by_cols(tuple, RelationGetDescr(attributes), 1, &target_column,
										  &none, &isnull);
		CatalogTupleUpdate(attributes, &tuple->t_self, tuple);
	}
	table_close(attributes, RowExclusiveLock);
	CommandCounterIncrement();
}

/* A restore makes the indexes last.  This SQLSTATE tells the worker to come back. */
Relation
store_open_index(const QueryDef *def, const char *suffix)
{
	Oid index = store_find(def->id, suffix);

	if (!OidIsValid(index))
		ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
				errmsg("the stored state of query %s has no index yet", query_display_name(def)),
				errhint("Let the restore finish, or rebuild it with dsqos.alter_query()."));
	return index_open(index, RowExclusiveLock);
}

void
store_drop_relations(List *relations)
{
	ObjectAddresses *doomed = new_object_addresses();
	ListCell *cell;

	foreach (cell, relations)
	{
		ObjectAddress address;

		ObjectAddressSet(address, RelationRelationId, lfirst_oid(cell));
		add_exact_object_address(&address, doomed);
	}
	performMultipleDeletions(doomed, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	free_object_addresses(doomed);
	CommandCounterIncrement();
}

void
store_drop(int32 id, const char *prefix)
{
	store_drop_relations(store_list(id, prefix));
}

void
store_execute(const char *statement)
{
	Identity previous = identity_enter_catalog();

	SPI_connect();
	if (SPI_execute(statement, false, 0) < 0)
		elog(ERROR, "could not run \"%s\"", statement);
	SPI_finish();
	identity_leave(previous);
}
