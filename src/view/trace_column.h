/*
 * trace_column.h
 *		Finds the stored column that a view's output passes on unchanged.
 */
#ifndef DSQOS_VIEW_TRACE_COLUMN_H
#define DSQOS_VIEW_TRACE_COLUMN_H

#include "view/layout.h"

/* An index into the columns of the part, or -1.  output is an expression of shape->read. */
extern int trace_column(const ViewShape *shape, const Node *output);

#endif
