/*
 * expiry.h
 *		Removes the stored rows that a window of time or retain no longer covers.
 */
#ifndef DSQOS_VIEW_EXPIRY_H
#define DSQOS_VIEW_EXPIRY_H

#include "base/allowance.h"
#include "view/results.h"

/* Returns when to call again: now if the allowance ran out, DT_NOEND if nothing can expire. */
extern TimestampTz view_expire(Results *results, TimestampTz now, Allowance *allowance);

/* Whether view_expire() may have gone by the row while it was open, and will not come back. */
extern bool expiry_has_passed(const Results *results, TupleTableSlot *row);

extern void expiry_remove(Results *results, TupleTableSlot *row, Allowance *allowance);

#endif
