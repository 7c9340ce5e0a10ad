/*
 * kind_rows.h
 *		A view that stores every row that its SELECT yields.
 */
#ifndef DSQOS_VIEW_KIND_ROWS_H
#define DSQOS_VIEW_KIND_ROWS_H

#include "view/methods.h"

extern const ViewKind view_of_rows;

/* Stores merge->row, unless it has expired. */
extern void rows_append(struct Merge *merge);

#endif
