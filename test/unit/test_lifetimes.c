/*
 * test_lifetimes.c
 *		Sources come and go with a heavy tail, and their number stays steady.
 */
#include "sim/lifetimes.h"
#include "unit.h"

#define POPULATION 20000
#define MEAN_US (60 * SECOND)

static void
population_is_steady_from_the_start(void **state)
{
	const int64_t times_us[] = {0, 10 * SECOND, 30 * SECOND, 100 * SECOND, 1000 * SECOND};

	for (int i = 0; i < LENGTH(times_us); i++)
	{
		Lifetimes lifetimes;
		Lifetime life;
		int alive = 0;

		lifetimes_start(&lifetimes, POPULATION, MEAN_US, 1);
		while ((life = lifetimes_next(&lifetimes)).from_us <= times_us[i])
			alive += life.until_us > times_us[i];
		assert_near(alive, POPULATION, 4 * sqrt(POPULATION));
	}
}

/* A Pareto time of shape 1.5 and mean 60 s exceeds t with chance (20 s / t) ^ 1.5. */
static void
lifetimes_have_a_pareto_tail(void **state)
{
	const int draws = 200000;

	for (int64_t length_us = 20 * SECOND; length_us <= 2000 * SECOND; length_us *= 10)
	{
		double expected = draws * pow(20.0 * SECOND / (double) length_us, 1.5);
		Lifetimes lifetimes;
		int64_t born_us = 0;
		int longer = 0;

		lifetimes_start(&lifetimes, 1, MEAN_US, 2);
		assert_int_equal(lifetimes_next(&lifetimes).from_us, 0);
		for (int i = 0; i < draws; i++)
		{
			Lifetime life = lifetimes_next(&lifetimes);

			assert_true(life.from_us >= born_us);
			born_us = life.from_us;
			longer += life.until_us - life.from_us >= length_us;
		}
		assert_near(longer, expected, 4 * sqrt(expected));
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(population_is_steady_from_the_start),
		cmocka_unit_test(lifetimes_have_a_pareto_tail),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
