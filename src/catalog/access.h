/*
 * access.h
 *		Access to the extension's own tables.
 *
 * They are read and written as the server treats its catalogs: directly, with no
 * check of rights, and under a snapshot that sees every commit so far.
 */
#ifndef DSQOS_CATALOG_ACCESS_H
#define DSQOS_CATALOG_ACCESS_H

#include "access/genam.h"
#include "datatype/timestamp.h"
#include "storage/lockdefs.h"
#include "utils/array.h"
#include "utils/relcache.h"

typedef struct CatalogScan
{
	Relation table;
	SysScanDesc scan;
	HeapTuple tuple; /* the row that catalog_next() last returned */
} CatalogScan;

extern Relation catalog_open(const char *table, LOCKMODE mode);

/* With no index, scans the whole table.  Keys name the table's columns. */
extern CatalogScan catalog_scan(const char *table, const char *index, LOCKMODE mode, int nkeys,
								ScanKey keys);

/* values and nulls may be NULL.  What they point to lasts until the next call. */
extern bool catalog_next(CatalogScan *scan, Datum *values, bool *nulls);
extern void catalog_replace(CatalogScan *scan, Datum *values, bool *nulls);
extern void catalog_end(CatalogScan *scan);

extern void catalog_insert(const char *table, Datum *values, bool *nulls);
extern int64 catalog_delete(const char *table, const char *index, int nkeys, ScanKey keys);
extern int64 catalog_nextval(const char *sequence);

/* A text column, or NULL; an interval column in microseconds, or 0. */
extern char *catalog_text(const Datum *values, const bool *nulls, int column);
extern int64 catalog_us(const Datum *values, const bool *nulls, int column);

extern ScanKeyData oid_key(AttrNumber column, Oid value);
extern ScanKeyData int4_key(AttrNumber column, int32 value);

#endif
