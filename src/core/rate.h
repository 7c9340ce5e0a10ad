/*
 * rate.h
 *		A rate that fades with time, and needs no upkeep while nothing happens.
 */
#ifndef DSQOS_CORE_RATE_H
#define DSQOS_CORE_RATE_H

#include <math.h>
#include <stdint.h>

/* After this many memories, what is left of a rate counts as nothing. */
#define RATE_HORIZON 8.0

typedef struct FadingRate
{
	double memory_us;
	double per_us;
	int64_t at_us;
} FadingRate;

static inline double
rate_per_us(const FadingRate *rate, int64_t now_us)
{
	double age = (double) (now_us - rate->at_us) / rate->memory_us;

	if (age <= 0)
		return rate->per_us;
	return age < RATE_HORIZON ? rate->per_us * exp(-age) : 0;
}

static inline void
rate_add(FadingRate *rate, int64_t now_us, double amount)
{
	rate->per_us = rate_per_us(rate, now_us) + amount / rate->memory_us;
	rate->at_us = now_us;
}

#endif
