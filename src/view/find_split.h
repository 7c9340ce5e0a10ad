/*
 * find_split.h
 *		Finds the levels of a view's SELECT at which its results are kept.
 */
#ifndef DSQOS_VIEW_FIND_SPLIT_H
#define DSQOS_VIEW_FIND_SPLIT_H

#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"
#include "view/refuse.h"

/*
 * Writes out query's WITH clauses in place, and returns a list for each stored part: the
 * occurrences in query of its core, which are all equal.  The streams are def->sources, or any
 * stream while that is NIL.
 */
extern List *view_find_cores(const QueryDef *def, Query *query);

extern void view_refuse_join_among_parts(void);

#endif
