/*
 * query_function.h
 *		Reads the function dsqos_store.query_<id>(), which holds a query's statement.
 */
#ifndef DSQOS_CATALOG_QUERY_FUNCTION_H
#define DSQOS_CATALOG_QUERY_FUNCTION_H

#include "access/htup.h"
#include "nodes/parsenodes.h"

#include "base/identity.h"
#include "catalog/query_catalog.h"

/* A copy of its row in pg_proc.  Raises an error if it has been dropped. */
extern HeapTuple query_function_tuple(const QueryDef *def);

/* A fresh copy of the analysed statement, with its relations locked. */
extern Query *query_function_load(const QueryDef *def);

/* The same with no lock taken, for looking at the tree alone. */
extern Query *query_function_read(const QueryDef *def);

/* Call it before deriving from the statement what the query stores; see QUERY_LAYOUT_FIRST. */
extern void query_require_known_layout(const QueryDef *def);

/* Takes on the function's owner and the query's settings.  Undo it with identity_leave(). */
extern Identity query_become_owner(const QueryDef *def);

#endif
