/*
 * latency.c
 *		A log-linear histogram: each doubling is cut into eight equal buckets,
 *		so a quantile is off by an eighth at worst, up to about five hours.
 */
#include "core/latency.h"

#include <math.h>

#define STEP_BITS 3
#define STEPS (1 << STEP_BITS)

static int
bucket_of(int64_t latency_us)
{
	int shift;
	int bucket;

	if (latency_us < STEPS)
		return (int) latency_us;
	shift = 63 - __builtin_clzll((unsigned long long) latency_us) - STEP_BITS;
	bucket = shift * STEPS + (int) (latency_us >> shift);
	return bucket < LATENCY_BUCKETS ? bucket : LATENCY_BUCKETS - 1;
}

static double
bucket_start_us(int bucket)
{
	return bucket < STEPS ? bucket : ldexp(STEPS + bucket % STEPS, (bucket >> STEP_BITS) - 1);
}

void
latency_add(LatencyHistogram *histogram, int64_t latency_us, int64_t rows)
{
	if (rows <= 0)
		return;
	if (latency_us < 0) /* the clock was set back */
		latency_us = 0;
	histogram->buckets[bucket_of(latency_us)] += rows;
	histogram->rows += rows;
	if (latency_us > histogram->max_us)
		histogram->max_us = latency_us;
}

void
latency_merge(LatencyHistogram *into, const LatencyHistogram *from)
{
	for (int i = 0; i < LATENCY_BUCKETS; i++)
		into->buckets[i] += from->buckets[i];
	into->rows += from->rows;
	if (from->max_us > into->max_us)
		into->max_us = from->max_us;
}

double
latency_quantile_us(const LatencyHistogram *histogram, double quantile)
{
	double rank = quantile * (double) histogram->rows;
	double max_us = (double) histogram->max_us;

	for (int i = 0; i < LATENCY_BUCKETS; i++)
	{
		double rows = (double) histogram->buckets[i];

		if (rows > 0 && rank <= rows)
		{
			double start_us = bucket_start_us(i);
			double end_us = i == LATENCY_BUCKETS - 1 ? max_us : bucket_start_us(i + 1);

			return fmin(max_us, start_us + (end_us - start_us) * rank / rows);
		}
		rank -= rows;
	}
	return max_us;
}
