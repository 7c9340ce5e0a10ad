/*
 * retype_query.h
 *		Defines a query again, after columns that it uses have changed their types.
 */
#ifndef DSQOS_API_RETYPE_QUERY_H
#define DSQOS_API_RETYPE_QUERY_H

#include "query/retype_store.h"

#define RETYPE_HINT "First change the query with dsqos.alter_query(), or drop it."

/* What cannot be found out once the types have changed. */
typedef struct QueryBefore
{
	int32 id;
	char *text; /* the user's SQL, or NULL if its names may have come to mean other things */
	char *deparsed;
	List *authors;
	StoredState state;
	List *indexes;
	int integer_divisions;
} QueryBefore;

/* Locks the query. */
extern QueryBefore retype_query_prepare(int32 id);

/*
 * Returns the IDs of the other queries that must now be defined again.  Unless same_columns, a
 * table has gained or lost a column meanwhile.
 */
extern List *retype_query(const QueryBefore *before, bool same_columns);

/* Converts the rows that a query holds, for those of the stream's columns (by name). */
extern void retype_query_held(const QueryDef *def, Oid stream, List *columns);

#endif
