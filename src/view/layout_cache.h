/*
 * layout_cache.h
 *		Remembers the layouts of the views that this process writes or reads.
 */
#ifndef DSQOS_VIEW_LAYOUT_CACHE_H
#define DSQOS_VIEW_LAYOUT_CACHE_H

#include "view/layout.h"

/* The stored view's layout, in the current memory context. */
extern ViewLayout *view_layout_get(const QueryDef *def);

#endif
