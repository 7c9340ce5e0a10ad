/*
 * keep.h
 *		Carries a view's stored results over to a changed definition.
 */
#ifndef DSQOS_VIEW_KEEP_H
#define DSQOS_VIEW_KEEP_H

#include "view/layout.h"

/*
 * Takes ViewShapes.  Returns each part's table, or raises an error that says why it cannot.  The
 * tables that are left over are retired, for the caller to drop once the view no longer reads them.
 */
extern List *view_keep_results(const QueryDef *def, List *shapes, const QueryDef *old_def,
							   List *old_shapes);

#endif
