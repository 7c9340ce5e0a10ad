/*
 * keep.h
 *		Carries a view's stored results over to a changed definition.
 */
#ifndef DSQOS_VIEW_KEEP_H
#define DSQOS_VIEW_KEEP_H

#include "view/layout.h"

/* Returns their table, or raises an error that says why they cannot be kept. */
extern Oid view_keep_results(const QueryDef *def, const ViewShape *shape, const QueryDef *old_def,
							 const ViewShape *old);

#endif
