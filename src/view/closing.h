/*
 * closing.h
 *		Closes the groups and sessions that the watermark has passed.
 */
#ifndef DSQOS_VIEW_CLOSING_H
#define DSQOS_VIEW_CLOSING_H

#include "base/allowance.h"
#include "view/results.h"

/*
 * Returns the watermark at which there is more to close: at most frontier if it is not finished.
 * It stops after a row that expiry has gone by, and leaves that in outlived for the caller to
 * remove.
 */
extern TimestampTz closing_step(Results *results, TimestampTz frontier, Allowance *allowance,
								ItemPointer outlived);

#endif
