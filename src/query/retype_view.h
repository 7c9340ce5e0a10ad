/*
 * retype_view.h
 *		Gives a continuous view's columns other types, and its change streams' too.
 */
#ifndef DSQOS_QUERY_RETYPE_VIEW_H
#define DSQOS_QUERY_RETYPE_VIEW_H

#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"

/*
 * Fits them to a new statement, once the store has been converted.  The view stays the same
 * relation, and its read side must be replaced next.  Returns the IDs of the other queries that
 * used a changed column, which must be defined again.
 */
extern List *retype_view(const QueryDef *def, const Query *statement);

/* Lets the server change a column under queries.  Returns their IDs, as above. */
extern List *release_column(Oid relation, AttrNumber column);

#endif
