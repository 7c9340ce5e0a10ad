/*
 * allowance.h
 *		A bound on one step of upkeep: so many entries visited, until such a time.
 */
#ifndef DSQOS_BASE_ALLOWANCE_H
#define DSQOS_BASE_ALLOWANCE_H

#include "base/clock.h"

/* The clock is read once in so many entries, so a step that is out of time still gets that far. */
#define ALLOWANCE_STRIDE 32

typedef struct Allowance
{
	int64 entries;
	TimestampTz until;      /* by clock_now(); may be DT_NOEND */
	int64 longest_pause_us; /* for work that cannot be divided */
	int64 spent;
} Allowance;

#define ALLOWANCE_UNLIMITED ((Allowance){.entries = PG_INT64_MAX, .until = DT_NOEND})

static inline bool
allowance_is_spent(const Allowance *allowance)
{
	return allowance->spent >= allowance->entries;
}

static inline void
allowance_spend(Allowance *allowance, int64 entries)
{
	int64 strides = allowance->spent / ALLOWANCE_STRIDE;

	allowance->spent += entries;
	if (allowance->spent / ALLOWANCE_STRIDE > strides && clock_now() >= allowance->until)
		allowance->entries = 0;
}

#endif
