/*
 * expiry.h
 *		Removes the stored rows that a window of time or retain no longer covers.
 */
#ifndef DSQOS_VIEW_EXPIRY_H
#define DSQOS_VIEW_EXPIRY_H

#include "view/results.h"

/* Removes a bounded number.  Returns when to call again, or DT_NOEND if nothing can expire. */
extern TimestampTz view_expire(Results *results, TimestampTz now);

#endif
