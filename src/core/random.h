/*
 * random.h
 *		A small seeded generator (SplitMix64).  It is not fit for secrets.
 */
#ifndef DSQOS_CORE_RANDOM_H
#define DSQOS_CORE_RANDOM_H

#include <stdint.h>

typedef struct Random
{
	uint64_t state;
} Random;

/* Nearby seeds give unrelated sequences. */
extern void random_seed(Random *random, uint64_t seed);

extern double random_between(Random *random, double low, double high);
extern double random_exponential(Random *random, double mean);

static inline uint64_t
random_bits(Random *random)
{
	uint64_t bits = (random->state += UINT64_C(0x9e3779b97f4a7c15));

	bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
	return bits ^ (bits >> 31);
}

/* At least 0 and below 1. */
static inline double
random_uniform(Random *random)
{
	return (double) (int64_t) (random_bits(random) >> 11) * 0x1p-53;
}

#endif
