/*
 * isolate_read.h
 *		Makes one FROM entry a subquery of just the rows and columns that its SELECT needs.
 */
#ifndef DSQOS_VIEW_ISOLATE_READ_H
#define DSQOS_VIEW_ISOLATE_READ_H

#include "nodes/parsenodes.h"

/*
 * The entry is a stream, or a subquery over one that refers to nothing outside itself.  Returns the
 * subquery that takes its place, or NULL for a subquery whose whole row is used.
 */
extern Query *isolate_read(Query *query, int rtindex);

#endif
