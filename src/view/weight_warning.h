/*
 * weight_warning.h
 *		Warns of a view's aggregates that ignore dsqos.weight().
 */
#ifndef DSQOS_VIEW_WEIGHT_WARNING_H
#define DSQOS_VIEW_WEIGHT_WARNING_H

#include "catalog/query_catalog.h"

/* Called as the user who made the weight matter. */
extern void view_warn_unweighted(const QueryDef *def);

/* The same, if one of the view's streams may shed. */
extern void view_warn_if_shed(const QueryDef *def);

#endif
