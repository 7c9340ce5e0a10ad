/*
 * window_columns.h
 *		The columns with which each of a join's windows starts.
 */
#ifndef DSQOS_JOIN_WINDOW_COLUMNS_H
#define DSQOS_JOIN_WINDOW_COLUMNS_H

/* A window table has these columns, then its read's, and last the row's time if the read is
 * timed.  An array for each may follow, for bundles.  A timeline's has the first two. */
#define WINDOW_POSITION_ATTNO 1
#define WINDOW_ARRIVAL_ATTNO 2
#define WINDOW_WEIGHT_ATTNO 3
#define WINDOW_OWN_COLUMNS 3

#endif
