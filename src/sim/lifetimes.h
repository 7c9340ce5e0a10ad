/*
 * lifetimes.h
 *		When sources come and go.
 *
 * Sources are born as a Poisson process and live for a Pareto time of shape 1.5,
 * which has a mean but no variance.  The population is steady from time 0.
 */
#ifndef DSQOS_SIM_LIFETIMES_H
#define DSQOS_SIM_LIFETIMES_H

#include "core/random.h"

typedef struct Lifetime
{
	int64_t from_us;
	int64_t until_us; /* after from_us */
} Lifetime;

/* The fields are private. */
typedef struct Lifetimes
{
	Random random;
	double mean_us;
	double birth_gap_us;
	double born_us;
	int founders; /* sources alive at time 0 that are still to be drawn */
} Lifetimes;

/* So many sources are alive at time 0, and on average ever after.  Both must be above 0. */
extern void lifetimes_start(Lifetimes *lifetimes, int population, int64_t mean_us, uint64_t seed);

/* The next source, in order of birth. */
extern Lifetime lifetimes_next(Lifetimes *lifetimes);

#endif
