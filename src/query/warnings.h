/*
 * warnings.h
 *		Chooses the warnings for a query that has just been created or altered.
 */
#ifndef DSQOS_QUERY_WARNINGS_H
#define DSQOS_QUERY_WARNINGS_H

#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"

/* old is NULL for a new query, and parsed is NULL if the statement was not given again. */
extern void query_warn(const QueryDef *def, const QueryDef *old, const Query *parsed);

#endif
