/*
 * grouping_sets.h
 *		Rolls a view's stored groups up to its GROUPING SETS, ROLLUP or CUBE, on reading.
 */
#ifndef DSQOS_VIEW_GROUPING_SETS_H
#define DSQOS_VIEW_GROUPING_SETS_H

#include "view/layout.h"

/* Gives the core's sets and GROUPING() calls to kept, which groups by all the stored keys. */
extern void grouping_sets_apply(const ViewShape *shape, Query *kept);

#endif
