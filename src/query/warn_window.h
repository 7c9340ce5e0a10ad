/*
 * warn_window.h
 *		Warns of a join whose own condition on time reaches further than its window.
 */
#ifndef DSQOS_QUERY_WARN_WINDOW_H
#define DSQOS_QUERY_WARN_WINDOW_H

#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"

extern void warn_of_short_window(const QueryDef *def, const Query *query);

#endif
