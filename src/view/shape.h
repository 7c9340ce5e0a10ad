/*
 * shape.h
 *		Splits a view's SELECT into what runs on each batch and what runs on each read.
 */
#ifndef DSQOS_VIEW_SHAPE_H
#define DSQOS_VIEW_SHAPE_H

#include "view/layout.h"

/*
 * Takes query apart, or raises an error that says why it cannot be kept.  Returns a ViewShape for
 * each stored part.  They share their read side.
 */
extern List *view_shapes(const QueryDef *def, Query *query);

/* The one of those that def->part names. */
extern ViewShape *view_shape(const QueryDef *def, Query *query);

#endif
