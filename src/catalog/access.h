/*
 * access.h
 *		Access to the extension's own tables.
 *
 * They are read and written as the server treats its catalogs: directly, with no check of
 * rights and no triggers, and under a snapshot that sees every commit so far.  Locks on them
 * last until the transaction ends.
 *
 * Columns are bound by name, so a table may be of another version than the library.  A column
 * that the table lacks reads as its default, if it has one or is nullable.  A column that the
 * descriptor lacks keeps its value in an update, and takes its SQL default in an insert.
 */
#ifndef DSQOS_CATALOG_ACCESS_H
#define DSQOS_CATALOG_ACCESS_H

#include "access/genam.h"
#include "storage/lockdefs.h"
#include "utils/relcache.h"

#include "catalog/descriptor.h"

/* A table that is open, and where it has each column of the descriptor. */
typedef struct CatalogBinding
{
	const CatalogTable *table;
	Relation relation;
	AttrNumber attnos[MAX_CATALOG_COLUMNS]; /* InvalidAttrNumber for a column that it lacks */
} CatalogBinding;

typedef struct CatalogScan
{
	CatalogBinding binding;
	SysScanDesc scan;
	HeapTuple tuple; /* the row that catalog_next() last returned */
} CatalogScan;

typedef struct CatalogKey
{
	const char *column;
	Datum value;
	StrategyNumber strategy; /* 0 for equality, which needs no function */
	RegProcedure function;
} CatalogKey;

extern void catalog_lock(const CatalogTable *table, LOCKMODE mode);
extern bool catalog_has_column(const CatalogTable *table, const char *name);
extern void catalog_require_column(const CatalogTable *table, const char *name);

/* With no index, scans the whole table. */
extern CatalogScan catalog_scan(const CatalogTable *table, const char *index, LOCKMODE mode,
								int nkeys, const CatalogKey *keys);

/* row may be NULL.  What it points to lasts until the next call. */
extern bool catalog_next(CatalogScan *scan, CatalogRow *row);
extern void catalog_end(CatalogScan *scan);

/* These act on the row that catalog_next() last returned. */
extern void catalog_replace(CatalogScan *scan, const CatalogRow *row);
extern void catalog_remove(CatalogScan *scan);

/*
 * For the one row with this key, which changes so often that under an old snapshot the index would
 * lead to very many dead versions.  These remember where the live one is.  The key's column must
 * be an integer or a regclass, and whoever writes the row must hold a lock that keeps others out.
 */
extern bool catalog_get_hot(const CatalogTable *table, const char *index, CatalogKey key,
							void *fields);
extern void catalog_put_hot(const CatalogTable *table, const char *index, CatalogKey key,
							const void *fields);

extern void catalog_insert(const CatalogRow *row);
extern void catalog_insert_fields(const CatalogTable *table, const void *fields);
extern int64 catalog_delete(const CatalogTable *table, const char *index, int nkeys,
							const CatalogKey *keys);
extern int64 catalog_nextval(const char *sequence);

static inline CatalogKey
oid_key(const char *column, Oid value)
{
	return (CatalogKey){.column = column, .value = ObjectIdGetDatum(value)};
}

static inline CatalogKey
int4_key(const char *column, int32 value)
{
	return (CatalogKey){.column = column, .value = Int32GetDatum(value)};
}

#endif
