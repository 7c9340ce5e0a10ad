/*
 * top_shape.h
 *		Turns a view of rows that shows only its top ones into one that stores only those.
 */
#ifndef DSQOS_VIEW_TOP_SHAPE_H
#define DSQOS_VIEW_TOP_SHAPE_H

#include "view/layout.h"

/* shape is otherwise complete.  Leaves any other view as it is. */
extern void top_reshape(ViewShape *shape);

#endif
