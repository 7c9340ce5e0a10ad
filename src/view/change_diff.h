/*
 * change_diff.h
 *		Tells change streams what a new definition has done to a view's rows.
 */
#ifndef DSQOS_VIEW_CHANGE_DIFF_H
#define DSQOS_VIEW_CHANGE_DIFF_H

#include "view/change_rows.h"

/* The view's rows, if any of its change streams will want the difference. */
extern ShownRows change_diff_begin(const QueryDef *def);

/* Writes a delete for each row that has gone, and then an insert for each that is new. */
extern void change_diff_end(const QueryDef *def, ShownRows before);

#endif
