/*
 * test_hard_cases.c
 *		Costs that vary wildly, thousands of streams in overload, and lone costly rows.
 */
#include "core/cost_model.h"
#include "scene.h"

static Scene scene;

static void
varying_costs_are_on_time_from_the_first_row(void **state)
{
	SimulatedWorker worker = simulated_busy_worker;

	worker.low_cost = 0.8;
	worker.high_cost = 1;
	for (int seed = 0; seed < 24; seed++)
	{
		int streams = seed % 2 ? 4 : 1;
		double processed_us = 0;

		scene_start_with(&scene, config_with(CONTROLLER_PREDICTIVE), &worker, seed);
		for (int i = 0; i < streams; i++)
			scene_add(&scene, spec_with(250 * MS << i, 1), 100, 2.0 / streams);
		scene_run(&scene, 8 * SECOND);
		for (int i = 0; i < streams; i++)
		{
			assert_between(late_share(&scene.actors[i]), 0, 0.001);
			processed_us += 1.1 * scene.actors[i].stream.counts.processed_us;
		}
		assert_between(processed_us / (8 * SECOND), 0.88, 1.1);
		scene_end(&scene);
	}
}

/* Twice capacity, counted once every stream has been measured. */
static void
thousands_of_streams_in_overload_are_on_time(void **state)
{
	const int count = 2000;
	EngineConfig config = config_with(CONTROLLER_PREDICTIVE);
	SimulatedWorker worker = simulated_busy_worker;
	SimulatedStream *streams = test_calloc(count, sizeof(SimulatedStream));
	SimulatedCounts total = {0};
	Simulation simulation;

	worker.planning_us = 0;
	assert_true(simulation_start(&simulation, &config, &worker, 1));
	for (int i = 0; i < count; i++)
	{
		FlowSpec spec = spec_with(250 * MS << i % 4, 1);

		spec.drop_late = true;
		streams[i].row_us = ROW_US;
		assert_true(simulation_add(&simulation, &streams[i], &spec));
	}
	for (int64_t at_us = 0; at_us < 12 * SECOND; at_us += (int64_t) ROW_US / 2)
	{
		for (int i = 0; at_us == 6 * SECOND && i < count; i++)
			streams[i].counts = (SimulatedCounts){0};
		simulation_send(&simulation, &streams[random_bits(&simulation.random) % count], at_us, 1);
	}
	for (int i = 0; i < count; i++)
	{
		total.late += streams[i].counts.late + streams[i].counts.expired;
		total.processed += streams[i].counts.processed;
		simulation_remove(&simulation, &streams[i]);
	}
	simulation_end(&simulation);
	test_free(streams);
	assert_between(total.late, 0, 0.001 * total.processed);
	assert_between(total.processed * ROW_US / (6 * SECOND), 0.42, 1);
}

/* Batches of one row, and with some chance of two, that take up to 1 + jitter times as long. */
static void
learn_lone_rows(CostModel *cost, Random *random, double fixed_us, double row_us, double pairs,
				double jitter)
{
	for (int i = 0; i < 100; i++)
	{
		int64_t rows = 1 + (random_uniform(random) < pairs);

		cost_model_learn(cost, rows, rows,
						 (fixed_us + (double) rows * row_us) *
							 random_between(random, 1, 1 + jitter));
	}
}

static void
lone_rows_that_grow_costly_are_not_a_fixed_cost(void **state)
{
	for (int seed = 0; seed < 100; seed++)
	{
		CostModel cost;
		Random random;

		random_seed(&random, seed);
		cost_model_init(&cost);
		for (int i = 0; i < 10; i++)
			cost_model_learn(&cost, 100, 100, 200);
		learn_lone_rows(&cost, &random, 100, 3000, seed % 2 * 0.2, 0.1);
		assert_between(cost.per_row_us, 2400, 3600);
	}
}

static void
lone_rows_on_a_busy_machine_are_not_a_fixed_cost(void **state)
{
	for (int seed = 0; seed < 200; seed++)
	{
		CostModel cost;
		Random random;

		random_seed(&random, seed);
		cost_model_init(&cost);
		learn_lone_rows(&cost, &random, 100, 3000, 0.3, 2);
		assert_between(cost.per_row_us, 1500, 9000);
	}
}

static void
fixed_cost_still_shows_between_one_row_and_two(void **state)
{
	for (int seed = 0; seed < 100; seed++)
	{
		CostModel cost;
		Random random;

		random_seed(&random, seed);
		cost_model_init(&cost);
		learn_lone_rows(&cost, &random, 5000, 10, 0.3, 0.05);
		assert_between(cost.fixed_us, 4500, 5300);
		assert_between(cost.per_row_us, 0, 500);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(varying_costs_are_on_time_from_the_first_row),
		cmocka_unit_test(thousands_of_streams_in_overload_are_on_time),
		cmocka_unit_test(lone_rows_that_grow_costly_are_not_a_fixed_cost),
		cmocka_unit_test(lone_rows_on_a_busy_machine_are_not_a_fixed_cost),
		cmocka_unit_test(fixed_cost_still_shows_between_one_row_and_two),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
