/*
 * clock.c
 *		The clock.  No other file of the server reads it.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "base/clock.h"

TimestampTz
clock_now(void)
{
	return GetCurrentTimestamp();
}
