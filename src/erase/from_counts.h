/*
 * from_counts.h
 *		Erases a value from the sets behind a view's distinct counts, which then go down.
 */
#ifndef DSQOS_ERASE_FROM_COUNTS_H
#define DSQOS_ERASE_FROM_COUNTS_H

#include "erase/erasure.h"
#include "view/removal.h"

/* For the set at that index of the layout, whose argument has this trace.  witnessed is that of the
 * group's own columns, which have taken the whole group if they had the value. */
extern void erase_from_counts(Erasure *erasure, char *place, Removal *removal, int column,
							  Trace argument, Bitmapset *witnessed);

#endif
