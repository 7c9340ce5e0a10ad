/*
 * clock.h
 *		The clock.  No other file of the server reads it.
 */
#ifndef DSQOS_BASE_CLOCK_H
#define DSQOS_BASE_CLOCK_H

#include "datatype/timestamp.h"

/*
 * The steady time, which all of the server's processes agree on.  It is the time of day, except
 * that it goes on evenly when the system's clock is stepped.  Schedules and shared memory use it.
 */
extern TimestampTz clock_now(void);

/* What the system's clock now calls that moment.  Tables and users get this.  Keeps infinities. */
extern TimestampTz clock_wall(TimestampTz steady);
extern TimestampTz clock_steady(TimestampTz wall);

#endif
