/*
 * canonical.h
 *		Says what an expression means, whatever the SELECT around it.
 */
#ifndef DSQOS_VIEW_CANONICAL_H
#define DSQOS_VIEW_CANONICAL_H

#include "nodes/parsenodes.h"

/*
 * An expression of query with each column replaced by where it comes from, down to tables' OIDs
 * and attribute numbers.  The result is no expression: it is only for equal(), and for searching.
 */
extern Node *view_canonical(Query *query, Node *expression);

#endif
