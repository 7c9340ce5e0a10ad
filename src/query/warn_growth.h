/*
 * warn_growth.h
 *		Warns of a view that stores more with every row.
 */
#ifndef DSQOS_QUERY_WARN_GROWTH_H
#define DSQOS_QUERY_WARN_GROWTH_H

#include "view/layout.h"

/* For a view that neither slides nor has retain. */
extern void warn_of_growth(const QueryDef *def, const ViewShape *shape);

/* For a query of either kind, if it has running functions. */
extern void warn_of_kept_keys(const QueryDef *def);

#endif
