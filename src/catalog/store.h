/*
 * store.h
 *		The relations that a query keeps, named dsqos_store.query_<id>_<suffix>.
 *
 * They belong to the query's owner, who has no rights on the schema, so nothing here
 * checks rights.  They are found by name, since a restore changes their OIDs.
 * query_drop() drops them all.  Suffixes that start with "window" are the joins'.
 */
#ifndef DSQOS_CATALOG_STORE_H
#define DSQOS_CATALOG_STORE_H

#include "access/skey.h"
#include "nodes/parsenodes.h"
#include "utils/relcache.h"

#include "catalog/query_catalog.h"

/* The rows that this process has written to such tables, each of which upkeep may have to visit. */
extern int64 store_rows_written;

extern Oid store_namespace(void);
extern char *store_name(int32 id, const char *suffix);

/* Takes no lock.  InvalidOid if there is none. */
extern Oid store_find(int32 id, const char *suffix);

/* The OIDs of the query's tables and views whose suffix starts with prefix, which may be "". */
extern List *store_list(int32 id, const char *prefix);

/* columns are ColumnDefs (see makeColumnDef), and options DefElems such as fillfactor. */
extern Oid store_create_table(const QueryDef *def, const char *suffix, List *columns, bool logged,
							  List *options);

/* A btree on the columns of those names (C strings). */
extern Oid store_create_index(const QueryDef *def, Oid table, const char *suffix, List *columns);

/* The same from a statement that has its indexParams, with any expressions analysed. */
extern Oid store_define_index(const QueryDef *def, Oid table, const char *suffix,
							  IndexStmt *create);

/* The owner could read them in pg_stats, and they may be of rows that a view hides. */
extern void store_forbid_statistics(Oid table, int first_attno, int last_attno);

/* For writing.  Raises a transient error if it is not there. */
extern Relation store_open_index(const QueryDef *def, const char *suffix);

extern void store_drop_relations(List *relations);

/* Drops what store_list() finds; an error if anything else depends on it. */
extern void store_drop(int32 id, const char *prefix);

/* The two keys that find, in a catalog's name column, the query's names with this prefix. */
extern void store_name_keys(int32 id, const char *prefix, AttrNumber column, ScanKeyData keys[2]);

/* Runs DDL as the extension's owner, so it must evaluate no expression of a user's. */
extern void store_execute(const char *statement);

#endif
