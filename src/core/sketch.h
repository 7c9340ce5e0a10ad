/*
 * sketch.h
 *		A weighted distribution in logarithmic buckets, after DDSketch.
 *
 * Keys rise with the values that they stand for: 0 is zero, and -k is the negative of k.
 * Users store them, so what a key means must never change.
 */
#ifndef DSQOS_CORE_SKETCH_H
#define DSQOS_CORE_SKETCH_H

#include <stdint.h>

#define SKETCH_MOST_BUCKETS 4096

#define SKETCH_KEY_OF_ONE 40000
#define SKETCH_KEY_OF_INFINITY 80000
#define SKETCH_KEY_OF_NAN 80001

typedef struct SketchBucket
{
	int64_t key;
	double weight; /* above 0 */
} SketchBucket;

extern int64_t sketch_key(double value);

/* Buckets are in the order of their keys.  Returns the first whose key is not less, or count. */
extern int sketch_search(const SketchBucket *buckets, int count, int64_t key);

/* sum needs room for both.  Returns its count, at most SKETCH_MOST_BUCKETS. */
extern int sketch_merge(const SketchBucket *a, int a_count, const SketchBucket *b, int b_count,
						SketchBucket *sum);

/* The first value with that fraction of the weight at or below it.  count must be above 0. */
extern double sketch_percentile(const SketchBucket *buckets, int count, double fraction);

#endif
