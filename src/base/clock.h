/*
 * clock.h
 *		The clock.  No other file of the server reads it.
 */
#ifndef DSQOS_BASE_CLOCK_H
#define DSQOS_BASE_CLOCK_H

#include "datatype/timestamp.h"

extern TimestampTz clock_now(void);

#endif
