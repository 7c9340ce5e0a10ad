/*
 * schema_copy.h
 *		Keeps a copy of each definition where a schema-only dump finds it.
 *
 * Such a dump leaves out the rows of dsqos.stream and dsqos.query.  A row's copy is a List of
 * "column=value" Strings, with relations by their qualified names.  A stream's is the arguments of
 * its trigger, and a query's the SET clauses of its function.  Only a restore reads a copy.
 */
#ifndef DSQOS_CATALOG_SCHEMA_COPY_H
#define DSQOS_CATALOG_SCHEMA_COPY_H

#include "nodes/pg_list.h"

#include "catalog/descriptor.h"

#define STREAM_TRIGGER "dsqos_rows_changed"

extern List *schema_copy_encode(const CatalogRow *row);

/* Sets the columns that copy has.  Returns false if it names a relation that does not exist. */
extern bool schema_copy_decode(List *copy, CatalogRow *row);

/* These return NIL if there is no copy. */
extern List *schema_copy_in_trigger(Oid table);
extern List *schema_copy_in_function(Oid function);

/*
 * These do nothing if the trigger or the function is missing.  The caller holds
 * ShareUpdateExclusiveLock on the table, or lock_query().
 */
extern void schema_copy_to_trigger(Oid table, List *copy);
extern void schema_copy_to_function(Oid function, List *copy);

extern bool has_stream_trigger(Oid table);
extern List *tables_with_stream_trigger(void);

#endif
