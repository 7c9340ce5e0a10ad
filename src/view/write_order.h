/*
 * write_order.h
 *		Makes a view's statement take a batch's rows in the stream's order, whatever its plan.
 */
#ifndef DSQOS_VIEW_WRITE_ORDER_H
#define DSQOS_VIEW_WRITE_ORDER_H

#include "view/layout.h"

/*
 * Extends the ORDER BY, so that the newest of tied rows comes first.  The rows of a join of streams
 * have no one order, so there it must already have order_age_values().
 */
extern void write_order_newest_first(Query *write, const ViewLayout *layout);

/*
 * Lets each group meet its rows oldest first.  *keys are the SortGroupClauses that are about to
 * group them.  Returns the statement to use in the place of write.  Not for a join of streams.
 */
extern Query *write_order_oldest_first(Query *write, const ViewLayout *layout, List **keys);

/* Returns what to group by in place of keys, so that only rows that are alike fall together. */
extern List *write_order_row_by_row(Query *write, const ViewShape *shape, List *keys);

#endif
