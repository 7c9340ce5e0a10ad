/*
 * random.c
 *		Seeding, and draws from other distributions than the uniform.
 */
#include "core/random.h"

#include <math.h>

void
random_seed(Random *random, uint64_t seed)
{
	random->state = seed;
	random->state = random_bits(random);
}

double
random_between(Random *random, double low, double high)
{
	return low + (high - low) * random_uniform(random);
}

double
random_exponential(Random *random, double mean)
{
	return -mean * log(1.0 - random_uniform(random));
}
