/*
 * write_query.h
 *		Builds the statement that a view runs on each batch.
 */
#ifndef DSQOS_VIEW_WRITE_QUERY_H
#define DSQOS_VIEW_WRITE_QUERY_H

#include "view/methods.h"

/*
 * The statement for each batch.  It yields the layout's columns; then the slice, if the view
 * slides; then, for groups with no key, the number of rows that went into them.
 */
extern Query *view_write_query(const QueryDef *def, const ViewShape *shape);

/* Marks the aggregate, in place, as yielding its serialized state. */
extern Expr *partial_aggregate(Aggref *aggregate);

#endif
