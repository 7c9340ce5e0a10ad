/*
 * compact.h
 *		Lets VACUUM shorten a table of groups that an old snapshot has swollen.
 */
#ifndef DSQOS_VIEW_COMPACT_H
#define DSQOS_VIEW_COMPACT_H

#include "view/results.h"

/* Does a bounded step, if the last VACUUM or ANALYZE found the table mostly empty. */
extern void view_compact(Results *results);

#endif
