/*
 * canonical.h
 *		Says what an expression means, whatever the SELECT around it.
 */
#ifndef DSQOS_VIEW_CANONICAL_H
#define DSQOS_VIEW_CANONICAL_H

#include "view/layout.h"

/*
 * An expression of query with each column replaced by where it comes from, down to tables' OIDs
 * and attribute numbers.  The result is no expression: it is only for equal(), and for searching.
 */
extern Node *view_canonical(Query *query, Node *expression);

/*
 * The same for comparing two SELECTs, of which only one reads each stream in exchanged.  A column
 * of such a stream is known by its name and type, and a running function by its arguments.
 * query is a level of shape's core.
 */
extern Node *view_canonical_across(const ViewShape *shape, Query *query, Node *expression,
								   List *exchanged);

#endif
