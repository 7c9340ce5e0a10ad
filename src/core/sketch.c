/*
 * sketch.c
 *		A weighted distribution in logarithmic buckets, after DDSketch.
 */
#include "core/sketch.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Each bucket ends at this multiple of its start, so its middle is within 1% of all its values. */
#define GROWTH 1.02

int64_t
sketch_key(double value)
{
	if (isnan(value))
		return SKETCH_KEY_OF_NAN;
	if (value == 0)
		return 0;

	int64_t key = isinf(value) ? SKETCH_KEY_OF_INFINITY
							   : SKETCH_KEY_OF_ONE + (int64_t) ceil(log(fabs(value)) / log(GROWTH));

	return value < 0 ? -key : key;
}

static double
value_of(int64_t key)
{
	double size = fabs((double) key);

	if (key == SKETCH_KEY_OF_NAN)
		return NAN;
	if (key == 0)
		return 0;
	if (size == SKETCH_KEY_OF_INFINITY)
		return copysign(INFINITY, (double) key);
	return copysign(
		fmin(DBL_MAX, pow(GROWTH, size - SKETCH_KEY_OF_ONE - 1) * (2 * GROWTH / (1 + GROWTH))),
		(double) key);
}

int
sketch_search(const SketchBucket *buckets, int count, int64_t key)
{
	int low = 0;

	for (int high = count; low < high;)
	{
		int middle = (low + high) / 2;

		if (buckets[middle].key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The values nearest to zero become zero, until the rest fit. */
static int
collapse(SketchBucket *buckets, int count)
{
	int from = sketch_search(buckets, count, 0);
	int to = from;
	SketchBucket zero = {0, 0};

	while (count - (to - from) >= SKETCH_MOST_BUCKETS)
		if (from > 0 && (to == count || -buckets[from - 1].key < buckets[to].key))
			zero.weight += buckets[--from].weight;
		else
			zero.weight += buckets[to++].weight;
	buckets[from] = zero;
	memmove(&buckets[from + 1], &buckets[to], sizeof(SketchBucket) * (size_t) (count - to));
	return SKETCH_MOST_BUCKETS;
}

int
sketch_merge(const SketchBucket *a, int a_count, const SketchBucket *b, int b_count,
			 SketchBucket *sum)
{
	int count = 0;

	for (int i = 0, j = 0; i < a_count || j < b_count;)
	{
		SketchBucket next = j == b_count || (i < a_count && a[i].key < b[j].key) ? a[i++] : b[j++];

		if (count > 0 && sum[count - 1].key == next.key)
			sum[count - 1].weight += next.weight;
		else
			sum[count++] = next;
	}
	return count > SKETCH_MOST_BUCKETS ? collapse(sum, count) : count;
}

double
sketch_percentile(const SketchBucket *buckets, int count, double fraction)
{
	double unit = 1;
	double total = 0;
	double below = 0;

	/* A power of two rounds nothing, and this one keeps the total finite. */
	for (int i = 0; i < count; i++)
		if (buckets[i].weight > 1)
			unit = 0.5 / SKETCH_MOST_BUCKETS;
	for (int i = 0; i < count; i++)
		total += unit * buckets[i].weight;
	for (int i = 0; i < count - 1 && fraction < 1; i++)
	{
		below += unit * buckets[i].weight;
		if (below >= fraction * total)
			return value_of(buckets[i].key);
	}
	return value_of(buckets[count - 1].key);
}
