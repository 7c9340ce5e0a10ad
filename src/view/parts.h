/*
 * parts.h
 *		Names the stored parts of a view.
 *
 * Each distinct core of a view's SELECT (find_split.c) is a part, with a shape, a layout and a
 * table of its own.  Whatever takes a QueryDef works on the part that def->part names.
 */
#ifndef DSQOS_VIEW_PARTS_H
#define DSQOS_VIEW_PARTS_H

#include "view/layout.h"

/* Of a stored view; at least 1. */
extern int view_count_parts(const QueryDef *def);

#endif
