/*
 * order.h
 *		Finds the columns of a view in which the order of the rows can show.
 */
#ifndef DSQOS_VIEW_ORDER_H
#define DSQOS_VIEW_ORDER_H

#include "view/layout.h"

/* Whether two values of expression can be equal and yet differ, as 1.0 and 1.00 do. */
extern bool order_has_spellings(const Node *expression);

/* Sets shows_order in the shape's layout, and in each of its columns. */
extern void order_mark_columns(ViewShape *shape);

/* The SortGroupClauses by which DISTINCT ON ranks rows, given a TargetEntry for each column. */
extern List *order_of_ranks(const ViewLayout *layout, List *targets);

/* What a stored row needs, beyond the order of merging, to show that it is the later of two. */
extern List *order_age_values(const ViewLayout *layout);

#endif
