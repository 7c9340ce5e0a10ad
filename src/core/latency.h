/*
 * latency.h
 *		A fixed-size histogram of durations, with no pointers in it.
 */
#ifndef DSQOS_CORE_LATENCY_H
#define DSQOS_CORE_LATENCY_H

#include <stdint.h>

#define LATENCY_BUCKETS 256

/* All zeroes is empty. */
typedef struct LatencyHistogram
{
	int64_t rows;
	int64_t max_us;
	int64_t buckets[LATENCY_BUCKETS];
} LatencyHistogram;

extern void latency_add(LatencyHistogram *histogram, int64_t latency_us, int64_t rows);
extern void latency_merge(LatencyHistogram *into, const LatencyHistogram *from);

/* Never above max_us; 0 when empty. */
extern double latency_quantile_us(const LatencyHistogram *histogram, double quantile);

#endif
