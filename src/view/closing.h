/*
 * closing.h
 *		Closes the groups and sessions that the watermark has passed.
 */
#ifndef DSQOS_VIEW_CLOSING_H
#define DSQOS_VIEW_CLOSING_H

#include "base/allowance.h"
#include "view/results.h"

/* When an open row, group or session closes, if it gets no more rows. */
extern TimestampTz closing_time(const Results *results, TupleTableSlot *row);

/* Whether closing may be under way around a stored row, which must then stay where it is. */
extern bool closing_is_due(const Results *results, TupleTableSlot *row);

/*
 * Returns the watermark at which there is more to close: at most frontier if it is not finished.
 * It stops after a row that expiry has gone by, and leaves that in outlived for the caller to
 * remove.
 */
extern TimestampTz closing_step(Results *results, TimestampTz frontier, Allowance *allowance,
								ItemPointer outlived);

/* Everything that closes at or before the result, which is at most frontier, has been closed. */
extern TimestampTz closing_through(Results *results, TimestampTz frontier);

#endif
