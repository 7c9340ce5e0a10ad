/*
 * separate_groups.h
 *		Parts a SELECT's grouping from what it computes for each group.
 */
#ifndef DSQOS_VIEW_SEPARATE_GROUPS_H
#define DSQOS_VIEW_SEPARATE_GROUPS_H

#include "nodes/parsenodes.h"

/*
 * An equivalent of query whose one FROM entry is a subquery with the keys and aggregates.  NULL if
 * query has no plain grouping.
 */
extern Query *separate_groups(const Query *query);

#endif
