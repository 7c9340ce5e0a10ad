/*
 * current_sql.h
 *		Gives a query's statement as text that runs today.
 */
#ifndef DSQOS_QUERY_CURRENT_SQL_H
#define DSQOS_QUERY_CURRENT_SQL_H

#include "catalog/query_catalog.h"

/* Locks the relations that the statement names. */
extern char *query_current_sql(const QueryDef *def);

#endif
