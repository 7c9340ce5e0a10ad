/*
 * retype_table.h
 *		Changes the types of columns of a table that dsqos writes, converting its rows.
 *
 * The table is rewritten, with no check of rights, and its triggers do not fire.
 */
#ifndef DSQOS_QUERY_RETYPE_TABLE_H
#define DSQOS_QUERY_RETYPE_TABLE_H

#include "nodes/pg_list.h"

#include "view/convert_value.h"

typedef struct ColumnChange
{
	AttrNumber source; /* the old column that has the values; 0 for nulls */
	Oid type;
	int32 typmod;
	Oid collation;
	const Converter *converter;
} ColumnChange;

/* Adds a change of the named column to a list, unless it would change nothing. */
extern List *changes_add(List *changes, Oid table, const char *column, Oid type, int32 typmod,
						 const Converter *converter);

/* The same, by value_converter(). */
extern List *changes_add_cast(List *changes, Oid table, const char *column, Oid type, int32 typmod);

/* The server rebuilds the indexes.  Nothing that holds a query's tree may depend on the columns. */
extern void retype_table(Oid table, List *changes);

/* For changes that keep the types.  What dropped columns held becomes null. */
extern void rewrite_table(Oid table, List *changes);

/* Runs ALTER TABLE with these subcommands, which are strings.  The caller has locked the table. */
extern void alter_written_table(Oid table, List *commands);

/* Locks a relation whose columns command will change, and returns a copy of them as they are. */
extern TupleDesc lock_and_describe(Oid relid, const char *command);

/* The rows of a table, with a column for each of the ColumnChanges, until rows_put(). */
typedef struct ConvertedRows ConvertedRows;

extern ConvertedRows *rows_convert(Oid relid, List *changes);

/* Makes them the only rows of a table that starts with those columns.  Others are null. */
extern void rows_put(Oid relid, ConvertedRows *rows);

#endif
