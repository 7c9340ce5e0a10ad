/*
 * distinct_values.h
 *		Stores the values that a group's DISTINCT aggregates have seen.
 */
#ifndef DSQOS_VIEW_DISTINCT_VALUES_H
#define DSQOS_VIEW_DISTINCT_VALUES_H

#include "view/merge.h"

/* Those of one row of the statement.  session is NULL, or the session key that they belong under.
 */
extern void distinct_values_write(Merge *merge, const TupleTableSlot *input,
								  const TimestampTz *session);

/* Gives a session's values to another of the same keys. */
extern void distinct_values_move(Results *results, TupleTableSlot *from, TimestampTz session);

#endif
