/*
 * warn_clock.h
 *		Warns of a query that expects to follow the clock, and does not.
 */
#ifndef DSQOS_QUERY_WARN_CLOCK_H
#define DSQOS_QUERY_WARN_CLOCK_H

#include "catalog/query_catalog.h"
#include "view/layout.h"

/* For a view whose rows do not leave with time.  Call it as the owner: it folds constants. */
extern void warn_of_recency_filter(const QueryDef *def, const ViewShape *shape);

/* parsed must come straight from def->sql, since a stored statement has no positions. */
extern void warn_of_frozen_time(const QueryDef *def, const Query *parsed);

/* Whether node itself yields the present date or time. */
extern bool is_clock(const Node *node);

#endif
