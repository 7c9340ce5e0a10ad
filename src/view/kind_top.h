/*
 * kind_top.h
 *		Views that show only the first rows of each key, in some order.
 */
#ifndef DSQOS_VIEW_KIND_TOP_H
#define DSQOS_VIEW_KIND_TOP_H

#include "view/methods.h"

/* Both are made from a view_of_rows, by top_shape.c, and so have no split. */

extern const ViewKind view_of_top_rows;

/* Stores every row, since any may yet be needed, with what decides a tie. */
extern const ViewKind view_of_rows_in_turn;

#endif
