/*
 * kind_distinct.h
 *		A view of groups that also stores the values which its DISTINCT aggregates have seen.
 */
#ifndef DSQOS_VIEW_KIND_DISTINCT_H
#define DSQOS_VIEW_KIND_DISTINCT_H

#include "view/methods.h"

extern const ViewKind view_of_distinct_groups;

/* Each of its DISTINCT aggregates is a count with a set, so a group is one stored row. */
extern const ViewKind view_of_counted_groups;

#endif
