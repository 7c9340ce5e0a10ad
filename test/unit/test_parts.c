/*
 * test_parts.c
 *		The small structures: arrivals, latencies, backlog summaries and queues.
 */
#include "core/latency.h"
#include "core/queue.h"
#include "core/summary.h"
#include "sim/arrivals.h"
#include "unit.h"

static void
generator_is_splitmix64(void **state)
{
	Random random = {0};

	assert_int_equal(random_bits(&random), UINT64_C(0xe220a8397b1dcdaf));
	assert_int_equal(random_bits(&random), UINT64_C(0x6e789e6aa1b965f4));
}

static void
poisson_counts_have_variance_equal_to_their_mean(void **state)
{
	double counts[1000] = {0};
	double mean = 0;
	double variance = 0;
	Arrivals arrivals;
	int64_t at_us;

	arrivals_poisson(&arrivals, 3e6, 1);
	while ((at_us = arrivals_next_us(&arrivals)) < 100 * MS)
		counts[at_us / 100]++;
	for (int i = 0; i < LENGTH(counts); i++)
	{
		mean += counts[i] / 1000;
		variance += (counts[i] - 300) * (counts[i] - 300) / 1000;
	}
	assert_near(mean, 300, 2);
	assert_near(variance, 300, 45);
}

static void
bmodel_splits_every_interval_by_its_bias(void **state)
{
	double counts[16] = {0};
	int64_t last_us = 0;
	Arrivals arrivals;
	int64_t at_us;

	arrivals_bmodel(&arrivals, 10000, 0.7, 8 * SECOND, 1);
	while ((at_us = arrivals_next_us(&arrivals)) < 16 * SECOND)
	{
		assert_true(at_us >= last_us);
		counts[at_us / SECOND]++;
		last_us = at_us;
	}
	for (int width = 16; width > 2; width /= 2)
		for (int i = 0; i < width; i += 2)
		{
			assert_near(fmax(counts[i], counts[i + 1]), 0.7 * (counts[i] + counts[i + 1]), 1);
			counts[i / 2] = counts[i] + counts[i + 1];
		}
	assert_near(counts[0], 80000, 0);
	assert_near(counts[1], 80000, 0);
}

static void
quantiles_are_close_and_merge(void **state)
{
	LatencyHistogram low = {0};
	LatencyHistogram high = {0};

	assert_near(latency_quantile_us(&low, 0.5), 0, 0);
	for (int64_t us = 1; us <= 100000; us++)
		latency_add(us <= 30000 ? &low : &high, us, 2);
	latency_merge(&low, &high);
	assert_near(latency_quantile_us(&low, 0.01), 1000, 10);
	assert_near(latency_quantile_us(&low, 0.5), 50000, 10);
	assert_near(latency_quantile_us(&low, 1), 100000, 0);

	latency_add(&low, -5, 1);
	latency_add(&low, INT64_MAX, 1);
	assert_int_equal(low.rows, 200002);
	assert_near(latency_quantile_us(&low, 0), 0, 0);
	assert_near(latency_quantile_us(&low, 1) / (double) INT64_MAX, 1, 1e-9);
}

static void
summary_stays_small_and_keeps_a_burst_sharp(void **state)
{
	BacklogSummary summary = {0};

	for (int64_t ms = 0; ms < 10000; ms++)
		summary_add(&summary, ms * MS, ms == 5000 ? 1000000 : 1);
	assert_int_equal(summary.count, SUMMARY_BUCKETS);
	assert_int_equal(summary_rows_before(&summary, 5000 * MS), 5000);
	assert_int_equal(summary_rows_before(&summary, 5000 * MS + 1), 1005000);
	assert_near(summary_rows_before(&summary, 2000 * MS), 2000, 2);
	assert_between(summary_rows_surely_before(&summary, 2000 * MS), 1400, 2000);

	summary_take(&summary, 2000);
	assert_near(summary.buckets[0].first_us, 2000 * MS, 2 * MS);
	summary_take(&summary, INT64_MAX);
	assert_int_equal(summary.rows, 0);
	assert_int_equal(summary.count, 0);
}

static void
queue_agrees_with_a_scan(void **state)
{
	QueueEntry entries[50] = {0};
	FlowQueue queue = {0};
	Random random;

	random_seed(&random, 1);
	assert_true(flow_queue_reserve(&queue, LENGTH(entries)));
	for (int step = 0; step < 20000; step++)
	{
		QueueEntry *entry = &entries[random_bits(&random) % LENGTH(entries)];
		QueueEntry *least = NULL;

		if (random_uniform(&random) < 0.4)
			flow_queue_leave(entry);
		else
			flow_queue_put(&queue, entry, (int64_t) (random_bits(&random) % 20), step);
		for (entry = entries; entry < entries + LENGTH(entries); entry++)
			if (entry->queue != NULL && (least == NULL || entry->key * 20000 + entry->tie <
															  least->key * 20000 + least->tie))
				least = entry;
		assert_ptr_equal(flow_queue_first(&queue), least);
	}
	flow_queue_free(&queue);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(generator_is_splitmix64),
		cmocka_unit_test(poisson_counts_have_variance_equal_to_their_mean),
		cmocka_unit_test(bmodel_splits_every_interval_by_its_bias),
		cmocka_unit_test(quantiles_are_close_and_merge),
		cmocka_unit_test(summary_stays_small_and_keeps_a_burst_sharp),
		cmocka_unit_test(queue_agrees_with_a_scan),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
