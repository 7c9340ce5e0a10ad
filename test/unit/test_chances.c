/*
 * test_chances.c
 *		Each row's chance under fair_key, size_column and shed_key, and the counts behind it.
 */
#include "core/chances.h"
#include "core/frequency.h"
#include "core/random.h"
#include "core/weights.h"
#include "unit.h"

#define ROWS 400000
#define BATCH_ROWS 1000
#define BATCH_US (10 * MS)
#define START_US (1000 * SECOND) /* as on a real clock, long after any earlier overload */
#define WARM_UP_ROWS 20000
#define TENANTS 200
#define KEY_ROWS 4
#define WEIGHT_ROUNDING 1e-7

/* Tenant 0 sends 70% of the rows, tenant 1 sends 20%, and the others share the rest. */
typedef struct Row
{
	int tenant;
	double size;
	double weight; /* 0 if it was shed */
} Row;

static Row rows[ROWS];

static uint64_t
hash_of(uint64_t value)
{
	return random_bits(&(Random){value});
}

/* Batches are granted these two chances in turn. */
static void
draw_rows(ChanceRules rules, double keep, double other_keep)
{
	Chances *chances = chances_create(&rules, 1, 2);
	Random random;

	random_seed(&random, 3);
	for (int i = 0; i < ROWS; i++)
	{
		double place = random_uniform(&random);
		int tenant = place < 0.7   ? 0
					 : place < 0.9 ? 1
								   : 2 + (int) (random_bits(&random) % (TENANTS - 2));
		double size = i % 7 == 0 ? 0 : exp(random_between(&random, 0, 12)) * (i % 5 == 0 ? -1 : 1);
		RowTraits traits = {.fair_hash = hash_of(tenant),
							.key_hash = hash_of(i / KEY_ROWS),
							.size = size,
							.weight = 1};

		if (i % BATCH_ROWS == 0)
			chances_begin(chances, i / BATCH_ROWS % 2 ? other_keep : keep,
						  START_US + i / BATCH_ROWS * BATCH_US);
		rows[i] = (Row){tenant, size, 0};
		if (chances_draw(chances, &traits))
			rows[i].weight = traits.weight;
	}
	chances_destroy(chances);
}

/* After the warm-up.  A tenant of -1 is any. */
static double
kept_share(int tenant)
{
	double sent = 0;
	double kept = 0;

	for (int i = WARM_UP_ROWS; i < ROWS; i++)
		if (tenant < 0 || rows[i].tenant == tenant)
		{
			sent++;
			kept += rows[i].weight > 0;
		}
	return kept / sent;
}

static double
greatest_weight(void)
{
	double greatest = 0;

	for (int i = 0; i < ROWS; i++)
		greatest = fmax(greatest, rows[i].weight);
	return greatest;
}

/* Checks the weighted count or total size, and returns its standard error as a part of it. */
static double
check_total(bool of_sizes)
{
	double exact = 0;
	double estimate = 0;
	double variance = 0;
	double key_part = 0;

	for (int i = 0; i < ROWS; i++)
	{
		double x = of_sizes ? fabs(rows[i].size) : 1;

		exact += x;
		estimate += x * rows[i].weight;
		key_part += x * (rows[i].weight - 1);
		if (i % KEY_ROWS == KEY_ROWS - 1)
		{
			variance += key_part * key_part;
			key_part = 0;
		}
	}
	assert_near(estimate, exact, 4 * sqrt(variance));
	return sqrt(variance) / exact;
}

static const ChanceRules all_rules[] = {
	{.least_chance = 0.02},
	{.fair = true, .least_chance = 0.02},
	{.sized = true, .least_chance = 0.02},
	{.keyed = true, .least_chance = 0.02},
	{.fair = true, .sized = true, .least_chance = 0.02},
	{.fair = true, .keyed = true, .least_chance = 0.02},
};

static void
totals_are_unbiased_while_the_grant_moves(void **state)
{
	for (int i = 0; i < LENGTH(all_rules); i++)
	{
		draw_rows(all_rules[i], 0.15, 0.6);
		assert_between(check_total(false), 0, 0.02);
		assert_between(check_total(true), 0, 0.02);
	}
}

static void
grant_is_spent(void **state)
{
	const double grants[] = {0.05, 0.25, 0.8};

	for (int i = 0; i < LENGTH(all_rules); i++)
		for (int j = 0; j < LENGTH(grants); j++)
		{
			draw_rows(all_rules[i], grants[j], grants[j]);
			assert_near(kept_share(-1), grants[j], 0.06 * grants[j]);
		}
}

static void
full_grant_sheds_nothing(void **state)
{
	for (int i = 0; i < LENGTH(all_rules); i++)
	{
		draw_rows(all_rules[i], 1, 1);
		assert_between(kept_share(-1), 1, 1);
		assert_between(greatest_weight(), 1, 1);
	}
}

static void
max_loss_bounds_every_chance(void **state)
{
	for (int i = 0; i < LENGTH(all_rules); i++)
	{
		ChanceRules rules = all_rules[i];

		rules.least_chance = 0.2;
		draw_rows(rules, 0.2, 0.25);
		assert_near(greatest_weight(), 5, 5 * WEIGHT_ROUNDING);
	}
}

static void
small_rows_keep_half_their_chance(void **state)
{
	draw_rows((ChanceRules){.sized = true, .least_chance = 0.001}, 0.2, 0.2);
	assert_near(greatest_weight(), 10, 10 * WEIGHT_ROUNDING);
}

static void
sizes_make_their_total_closer(void **state)
{
	draw_rows((ChanceRules){.least_chance = 0.001}, 0.25, 0.25);

	double blind_error = check_total(true);

	draw_rows((ChanceRules){.sized = true, .least_chance = 0.001}, 0.25, 0.25);
	assert_between(check_total(true), 0, blind_error / 3);
}

/* Of a grant of 30%, the small tenants need 10%, which leaves 10% for each large one. */
static void
large_tenants_share_what_the_small_ones_leave(void **state)
{
	draw_rows((ChanceRules){.fair = true, .least_chance = 0.001}, 0.3, 0.3);
	assert_near(0.7 * kept_share(0), 0.1, 0.01);
	assert_near(0.2 * kept_share(1), 0.1, 0.01);
	for (int tenant = 2; tenant < TENANTS; tenant++)
		assert_between(kept_share(tenant), 1, 1);
}

static void
keys_are_kept_whole(void **state)
{
	draw_rows((ChanceRules){.keyed = true, .least_chance = 0.001}, 0.25, 0.25);
	for (int i = 0; i < ROWS; i++)
		assert_true(rows[i].weight == rows[i - i % KEY_ROWS].weight);
}

static void
streams_share_a_keys_draw(void **state)
{
	ChanceRules rules = {.keyed = true, .least_chance = 0.001};
	Chances *first = chances_create(&rules, 1, 1);
	Chances *second = chances_create(&rules, 2, 2);
	int pairs = 0;

	chances_begin(first, 0.5, 0);
	chances_begin(second, 0.25, 0);
	for (int key = 0; key < 20000; key++)
	{
		RowTraits a = {.key_hash = hash_of(key), .weight = 1};
		RowTraits b = a;
		bool kept_first = chances_draw(first, &a);

		if (!chances_draw(second, &b))
			continue;
		pairs++;
		assert_true(kept_first);
		assert_near(weights_combined((double[]){a.weight, b.weight}, 2), 4, 4 * WEIGHT_ROUNDING);

		/* As in a chain: the row comes to the second stream with the first one's weight. */
		assert_true(chances_draw(second, &a));
		assert_true(a.weight == b.weight);
	}
	assert_near(pairs, 5000, 250);
	chances_destroy(first);
	chances_destroy(second);
}

static void
heavy_key_is_drawn_row_by_row(void **state)
{
	Chances *chances = chances_create(&(ChanceRules){.keyed = true, .least_chance = 0.001}, 1, 1);
	double total = 0;
	int own_draws = 0;

	chances_begin(chances, 0.25, 0);
	for (int i = 0; i < 100000; i++)
	{
		bool heavy = i % 10 < 3;
		RowTraits row = {.key_hash = hash_of(heavy ? 0 : i), .weight = 1};

		if (!chances_draw(chances, &row))
			continue;
		if (heavy)
		{
			total += row.weight;
			own_draws += weight_draw(row.weight) == OWN_DRAW;
		}
		else
			assert_int_equal(weight_draw(row.weight), draw_of_key(row.key_hash));
	}
	assert_near(total, 30000, 1200);
	assert_near(own_draws, total / 4, 32);
	chances_destroy(chances);
}

static void
weight_names_its_draw(void **state)
{
	Random random;

	random_seed(&random, 1);
	for (int i = 0; i < 100000; i++)
	{
		double weight = random_between(&random, 1, 1000);
		uint32_t draws[] = {NO_DRAW, OWN_DRAW, draw_of_key(random_bits(&random))};
		double named = weight_from_draw(weight, draws[i % 3]);

		assert_int_equal(weight_draw(named), draws[i % 3]);
		assert_near(named, weight, weight * WEIGHT_ROUNDING);
		assert_int_equal(weight_draw(i), NO_DRAW);
	}
}

static void
only_weights_of_different_draws_multiply(void **state)
{
	double two = weight_from_draw(2, 7);
	double five = weight_from_draw(5, 7);
	double other = weight_from_draw(3, 8);
	double own = weight_from_draw(3, OWN_DRAW);
	double mixed = weights_combined((double[]){two, other, five, 10}, 4);

	assert_true(weights_combined((double[]){two, five, 1, five}, 4) == five);
	assert_near(mixed, 150, 1e-4);
	assert_int_equal(weight_draw(mixed), NO_DRAW);
	assert_near(weights_combined((double[]){own, own}, 2), 9, 1e-5);
	assert_true(weights_combined((double[]){4, 4}, 2) == 16);
	assert_true(weights_combined((double[]){1, 1}, 2) == 1);
}

static void
counts_are_never_low_and_a_frequent_value_inflates_no_other(void **state)
{
	static Frequencies frequencies;
	static uint32_t exact[2000];
	double excess = 0;
	Random random;

	random_seed(&random, 1);
	for (int i = 0; i < ROWS; i++)
	{
		uint64_t value = i % 10 ? 0 : random_bits(&random) % LENGTH(exact);

		assert_true(frequency_add(&frequencies, hash_of(value)) >= ++exact[value]);
	}
	assert_int_equal(frequencies.total, ROWS);
	for (int value = 0; value < LENGTH(exact); value++)
		excess += frequency_add(&frequencies, hash_of(value)) - ++exact[value];
	assert_between(excess / LENGTH(exact), 0, 1);
}

static void
counts_halve_once_a_second_if_they_are_many(void **state)
{
	static Frequencies frequencies;

	for (int i = 0; i < 100; i++)
		frequency_add(&frequencies, hash_of(1));
	frequency_fade(&frequencies, 5 * SECOND);
	assert_int_equal(frequencies.total, 100);

	for (int i = 0; i < 19900; i++)
		frequency_add(&frequencies, hash_of(2));
	frequency_fade(&frequencies, 6 * SECOND);
	frequency_fade(&frequencies, 6 * SECOND + 900 * MS);
	assert_int_equal(frequencies.total, 10000);
	assert_int_equal(frequency_add(&frequencies, hash_of(1)), 51);
	frequency_fade(&frequencies, 7 * SECOND);
	assert_int_equal(frequencies.total, 5000);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(totals_are_unbiased_while_the_grant_moves),
		cmocka_unit_test(grant_is_spent),
		cmocka_unit_test(full_grant_sheds_nothing),
		cmocka_unit_test(max_loss_bounds_every_chance),
		cmocka_unit_test(small_rows_keep_half_their_chance),
		cmocka_unit_test(sizes_make_their_total_closer),
		cmocka_unit_test(large_tenants_share_what_the_small_ones_leave),
		cmocka_unit_test(keys_are_kept_whole),
		cmocka_unit_test(streams_share_a_keys_draw),
		cmocka_unit_test(heavy_key_is_drawn_row_by_row),
		cmocka_unit_test(weight_names_its_draw),
		cmocka_unit_test(only_weights_of_different_draws_multiply),
		cmocka_unit_test(counts_are_never_low_and_a_frequent_value_inflates_no_other),
		cmocka_unit_test(counts_halve_once_a_second_if_they_are_many),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
