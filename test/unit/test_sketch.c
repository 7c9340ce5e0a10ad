/*
 * test_sketch.c
 *		A sketch's percentiles against those of the sorted values, its merging and its bound.
 */
#include <float.h>
#include <string.h>

#include "core/random.h"
#include "core/sketch.h"
#include "unit.h"

#define VALUES 5000

typedef struct Sketch
{
	int count;
	SketchBucket buckets[SKETCH_MOST_BUCKETS];
} Sketch;

typedef struct Value
{
	double x;
	double weight;
} Value;

static void
merge_into(Sketch *sketch, const SketchBucket *buckets, int count)
{
	static SketchBucket sum[2 * SKETCH_MOST_BUCKETS];

	sketch->count = sketch_merge(sketch->buckets, sketch->count, buckets, count, sum);
	assert_between(sketch->count, 1, SKETCH_MOST_BUCKETS);
	memcpy(sketch->buckets, sum, sizeof(SketchBucket) * (size_t) sketch->count);
}

static void
add(Sketch *sketch, double x, double weight)
{
	merge_into(sketch, &(SketchBucket){sketch_key(x), weight}, 1);
}

static double
percentile(const Sketch *sketch, double fraction)
{
	return sketch_percentile(sketch->buckets, sketch->count, fraction);
}

static double
read_back(double x)
{
	return sketch_percentile(&(SketchBucket){sketch_key(x), 1}, 1, 0.5);
}

/* Weights are whole, so that their sums do not depend on the order. */
static Value
random_value(Random *random)
{
	double sign = (double) (random_bits(random) % 3) - 1;
	double x = sign * exp(random_between(random, -10, 10));

	return (Value){x, (double) (1 + random_bits(random) % (x > 1 ? 20 : 2))};
}

static int
compare_values(const void *a, const void *b)
{
	double difference = ((const Value *) a)->x - ((const Value *) b)->x;

	return (difference > 0) - (difference < 0);
}

static void
any_value_is_within_one_percent(void **state)
{
	Random random;

	random_seed(&random, 1);
	for (int i = 0; i < 100000; i++)
	{
		double x = exp(random_between(&random, -700, 700)) * (i % 2 ? 1 : -1);

		assert_near(read_back(x) / x, 1, 0.01);
	}
	assert_near(read_back(DBL_MAX) / DBL_MAX, 1, 0.01);
	assert_near(read_back(DBL_MIN) / DBL_MIN, 1, 0.01);
	assert_true(read_back(0) == 0 && read_back(-INFINITY) == -INFINITY && isnan(read_back(NAN)));
}

static void
keys_are_in_the_order_of_their_values(void **state)
{
	const double values[] = {-INFINITY,    -DBL_MAX, -1,      -DBL_TRUE_MIN, 0,
							 DBL_TRUE_MIN, 1,        DBL_MAX, INFINITY,      NAN};

	for (int i = 1; i < LENGTH(values); i++)
		assert_true(sketch_key(values[i - 1]) < sketch_key(values[i]));
}

static void
percentiles_follow_the_weights(void **state)
{
	static Sketch sketch;
	static Value values[VALUES];
	double total = 0;
	double below = 0;
	Random random;

	random_seed(&random, 2);
	for (int i = 0; i < VALUES; i++)
	{
		values[i] = random_value(&random);
		add(&sketch, values[i].x, values[i].weight);
		total += values[i].weight;
	}
	qsort(values, VALUES, sizeof(Value), compare_values);
	for (int i = 0; i < VALUES; i++)
	{
		assert_near(percentile(&sketch, (below + values[i].weight / 2) / total), values[i].x,
					0.01 * fabs(values[i].x));
		below += values[i].weight;
	}
	assert_near(percentile(&sketch, 0) / values[0].x, 1, 0.01);
	assert_near(percentile(&sketch, 1) / values[VALUES - 1].x, 1, 0.01);
}

static void
merged_parts_equal_the_whole(void **state)
{
	static Sketch whole;
	static Sketch parts[2];
	Random random;

	random_seed(&random, 3);
	for (int i = 0; i < VALUES; i++)
	{
		Value value = random_value(&random);

		add(&whole, value.x, value.weight);
		add(&parts[i % 2], value.x, value.weight);
	}
	merge_into(&parts[0], parts[1].buckets, parts[1].count);
	assert_int_equal(parts[0].count, whole.count);
	assert_memory_equal(parts[0].buckets, whole.buckets,
						sizeof(SketchBucket) * (size_t) whole.count);
}

static void
full_sketch_gives_up_the_values_nearest_zero(void **state)
{
	static Sketch sketch;
	double total = 0;

	for (int i = 0; i < VALUES; i++)
	{
		add(&sketch, pow(1.03, i), 1);
		add(&sketch, -pow(1.03, i), 1);
	}
	assert_int_equal(sketch.count, SKETCH_MOST_BUCKETS);
	for (int i = 0; i < sketch.count; i++)
	{
		assert_true(i == 0 || sketch.buckets[i - 1].key < sketch.buckets[i].key);
		total += sketch.buckets[i].weight;
	}
	assert_near(total, 2 * VALUES, 0);
	assert_near(percentile(&sketch, 0.6), 0, 0);
	assert_near(percentile(&sketch, 0.90005) / pow(1.03, 4000), 1, 0.01);
	assert_near(percentile(&sketch, 0.09995) / -pow(1.03, 4000), 1, 0.01);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_value_is_within_one_percent),
		cmocka_unit_test(keys_are_in_the_order_of_their_values),
		cmocka_unit_test(percentiles_follow_the_weights),
		cmocka_unit_test(merged_parts_equal_the_whole),
		cmocka_unit_test(full_sketch_gives_up_the_values_nearest_zero),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
