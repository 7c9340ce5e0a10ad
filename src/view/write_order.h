/*
 * write_order.h
 *		Makes a view's statement take a batch's rows in the stream's order, whatever its plan.
 */
#ifndef DSQOS_VIEW_WRITE_ORDER_H
#define DSQOS_VIEW_WRITE_ORDER_H

#include "view/layout.h"

/* The first two are not for a join of streams, whose rows have no one order. */

/* Extends the ORDER BY of a DISTINCT ON, so that the newest of tied rows comes first. */
extern void write_order_newest_first(Query *write);

/*
 * Lets each group meet its rows oldest first.  *keys are the SortGroupClauses that are about to
 * group them.  Returns the statement to use in the place of write.
 */
extern Query *write_order_oldest_first(Query *write, const ViewLayout *layout, List **keys);

/* Adds an output that tells any two different rows apart, and returns a clause to sort by it. */
extern SortGroupClause *write_order_by_image(Query *write);

#endif
