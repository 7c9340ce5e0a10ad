/*
 * held_table.h
 *		The tables of a query's held rows: made, dropped, and kept in step with their streams.
 */
#ifndef DSQOS_JOIN_HELD_TABLE_H
#define DSQOS_JOIN_HELD_TABLE_H

#include "utils/relcache.h"

#include "catalog/query_catalog.h"

/* The table's first columns.  Its index has the first three. */
enum
{
	HELD_DUE,
	HELD_TIE, /* the hash of the key of held_add_tied(), or null */
	HELD_POSITION,
	HELD_WEIGHT,
	HELD_ARRIVAL,
	HELD_OWN_COLUMNS
};

/*
 * Leaves the query with a table for each of streams, which are among def->sources, and no other.
 * With keep, a table that is still wanted keeps its rows.
 */
extern void held_rebuild(const QueryDef *def, List *streams, bool keep);

/* Follow ALTER TABLE on one of the query's streams. */
extern void held_follow_columns(const QueryDef *def, Oid stream);
extern void held_rename_column(const QueryDef *def, Oid stream, const char *old_name,
							   const char *new_name);

/* The table of the stream's held rows, or InvalidOid. */
extern Oid held_table(const QueryDef *def, Oid stream);

/* The index that orders the table's rows by when they are due. */
extern char *held_index_suffix(const QueryDef *def, Oid stream);
extern void held_create_index(const QueryDef *def, Oid stream);

/* For each attribute of the stream, its index in the table or -1. */
extern int *held_find_places(Relation table, Relation stream);

#endif
