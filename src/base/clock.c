/*
 * clock.c
 *		The clock.  No other file of the server reads it.
 */
#include "postgres.h"

#include <time.h>

#include "common/int.h"
#include "port/atomics.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/timestamp.h"

#include "base/clock.h"

/* A smaller step forward passes as time, and a smaller one back is waited out. */
#define LEAST_STEP_US 20000
#define PROMPT_READING_US 1000

typedef struct SharedClock
{
	int64 origin_us;          /* the steady time less the monotonic clock */
	pg_atomic_uint64 skew_us; /* the steady time less the time of day; signed */
} SharedClock;

static int64
monotonic_us(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * USECS_PER_SEC + time.tv_nsec / 1000;
}

static SharedClock *
shared_clock(void)
{
	static SharedClock *clock;
	bool found;

	if (likely(clock != NULL))
		return clock;
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	clock = ShmemInitStruct("dsqos clock", sizeof(SharedClock), &found);
	if (!found)
	{
		clock->origin_us = GetCurrentTimestamp() - monotonic_us();
		pg_atomic_init_u64(&clock->skew_us, 0);
	}
	LWLockRelease(AddinShmemInitLock);
	return clock;
}

static int64
skew_us(void)
{
	return (int64) pg_atomic_read_u64(&shared_clock()->skew_us);
}

/* Going by the time of day and a skew keeps clock_wall() exact, which joins' timelines need. */
TimestampTz
clock_now(void)
{
	static TimestampTz latest;
	SharedClock *clock = shared_clock();

	for (;;)
	{
		int64 before_us = monotonic_us();
		TimestampTz wall = GetCurrentTimestamp();
		int64 true_skew_us = clock->origin_us + before_us - wall;
		int64 known_skew_us = skew_us();

		if (likely(llabs(true_skew_us - known_skew_us) < LEAST_STEP_US))
			return latest = Max(latest, wall + known_skew_us);

		/* The process may only have been kept off its CPU between the two readings. */
		if (monotonic_us() - before_us < PROMPT_READING_US)
			pg_atomic_write_u64(&clock->skew_us, (uint64) true_skew_us);
	}
}

TimestampTz
clock_wall(TimestampTz steady)
{
	return TIMESTAMP_NOT_FINITE(steady) ? steady : steady - skew_us();
}

TimestampTz
clock_steady(TimestampTz wall)
{
	TimestampTz steady;

	if (TIMESTAMP_NOT_FINITE(wall) || pg_add_s64_overflow(wall, skew_us(), &steady))
		return wall;
	return steady;
}
