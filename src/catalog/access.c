/*
 * access.c
 *		Access to the extension's own tables.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "base/extension.h"
#include "base/values.h"
#include "catalog/access.h"

static Oid
required_relation(const char *name)
{
	Oid relid = extension_relation(name);

	if (!OidIsValid(relid))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation \"%s.%s\" does not exist", EXTENSION_SCHEMA, name),
				errhint("Run CREATE EXTENSION dsqos in this database."));
	return relid;
}

Relation
catalog_open(const char *table, LOCKMODE mode)
{
	return table_open(required_relation(table), mode);
}

CatalogScan
catalog_scan(const char *table, const char *index, LOCKMODE mode, int nkeys, ScanKey keys)
{
	CatalogScan scan = {.table = catalog_open(table, mode)};

	scan.scan = systable_beginscan(scan.table, index ? required_relation(index) : InvalidOid,
								   index != NULL, NULL, nkeys, keys);
	return scan;
}

bool
catalog_next(CatalogScan *scan, Datum *values, bool *nulls)
{
	CHECK_FOR_INTERRUPTS();
	scan->tuple = systable_getnext(scan->scan);
	if (scan->tuple && values)
		heap_deform_tuple(scan->tuple, RelationGetDescr(scan->table), values, nulls);
	return scan->tuple != NULL;
}

void
catalog_replace(CatalogScan *scan, Datum *values, bool *nulls)
{
	HeapTuple tuple = heap_form_tuple(RelationGetDescr(scan->table), values, nulls);

	CatalogTupleUpdate(scan->table, &scan->tuple->t_self, tuple);
	heap_freetuple(tuple);
}

void
catalog_end(CatalogScan *scan)
{
	systable_endscan(scan->scan);
	table_close(scan->table, NoLock);
}

void
catalog_insert(const char *table, Datum *values, bool *nulls)
{
	Relation rel = catalog_open(table, RowExclusiveLock);
	HeapTuple tuple = heap_form_tuple(RelationGetDescr(rel), values, nulls);

	CatalogTupleInsert(rel, tuple);
	heap_freetuple(tuple);
	table_close(rel, NoLock);
}

int64
catalog_delete(const char *table, const char *index, int nkeys, ScanKey keys)
{
	CatalogScan scan = catalog_scan(table, index, RowExclusiveLock, nkeys, keys);
	int64 deleted = 0;

	for (; catalog_next(&scan, NULL, NULL); deleted++)
		CatalogTupleDelete(scan.table, &scan.tuple->t_self);
	catalog_end(&scan);
	CommandCounterIncrement();
	return deleted;
}

int64
catalog_nextval(const char *sequence)
{
	return nextval_internal(required_relation(sequence), false);
}

char *
catalog_text(const Datum *values, const bool *nulls, int column)
{
	return nulls[column] ? NULL : TextDatumGetCString(values[column]);
}

int64
catalog_us(const Datum *values, const bool *nulls, int column)
{
	return nulls[column] ? 0 : interval_to_us(DatumGetIntervalP(values[column]));
}

ScanKeyData
oid_key(AttrNumber column, Oid value)
{
	ScanKeyData key;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
	return key;
}

ScanKeyData
int4_key(AttrNumber column, int32 value)
{
	ScanKeyData key;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_INT4EQ, Int32GetDatum(value));
	return key;
}
