/*
 * lifetimes.c
 *		Poisson births and Pareto lifetimes.
 */
#include "sim/lifetimes.h"

#include <math.h>

#define SHAPE 1.5

/* The shortest lifetime, as a share of the mean. */
#define SHORTEST ((SHAPE - 1) / SHAPE)

/* Keeps the sum of a birth and a lifetime within an integer. */
#define LATEST_US 4e18

void
lifetimes_start(Lifetimes *lifetimes, int population, int64_t mean_us, uint64_t seed)
{
	*lifetimes = (Lifetimes){.mean_us = (double) mean_us,
							 .birth_gap_us = (double) mean_us / population,
							 .founders = population};
	random_seed(&lifetimes->random, seed);
}

/* At least 1. */
static double
pareto(Random *random, double shape)
{
	return exp(random_exponential(random, 1 / shape));
}

/*
 * What is left to a source that is alive at a given moment, as a multiple of the
 * shortest lifetime.  Long lives are the likelier to be met, so its tail is heavier.
 */
static double
remaining_life(Random *random)
{
	return random_uniform(random) < SHORTEST ? random_uniform(random) : pareto(random, SHAPE - 1);
}

Lifetime
lifetimes_next(Lifetimes *lifetimes)
{
	Random *random = &lifetimes->random;
	double length_us = SHORTEST * lifetimes->mean_us;
	int64_t from_us;

	if (lifetimes->founders > 0)
	{
		lifetimes->founders--;
		length_us *= remaining_life(random);
	}
	else
	{
		lifetimes->born_us += random_exponential(random, lifetimes->birth_gap_us);
		length_us *= pareto(random, SHAPE);
	}
	from_us = (int64_t) fmin(lifetimes->born_us, LATEST_US);
	return (Lifetime){from_us, from_us + (int64_t) fmax(1, fmin(length_us, LATEST_US))};
}
