/*
 * explain.h
 *		Says in words how a query is run and what it stores.
 */
#ifndef DSQOS_QUERY_EXPLAIN_H
#define DSQOS_QUERY_EXPLAIN_H

#include "catalog/query_catalog.h"

/* Lines of text, as C strings. */
extern List *query_explain(const QueryDef *def);

#endif
