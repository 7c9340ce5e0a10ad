/*
 * test_predictive.c
 *		The predictive controller on a worker with noisy costs and stalls.
 */
#include "scene.h"

static const int64_t deadlines_us[] = {250 * MS, SECOND, 2 * SECOND};
static Scene scene;

static void
steady_overload_is_on_time_from_the_first_row(void **state)
{
	const double loads[] = {1.4, 2, 5};

	for (int i = 0; i < LENGTH(loads); i++)
		for (int j = 0; j < LENGTH(deadlines_us); j++)
		{
			Actor *actor;

			scene_start(&scene, CONTROLLER_PREDICTIVE);
			actor = scene_add(&scene, spec_with(deadlines_us[j], 1), ROW_US, loads[i]);
			scene_run(&scene, 8 * SECOND);
			assert_between(late_share(actor), 0, 0.001);
			assert_between(actor->stream.counts.processed_us / (8 * SECOND), 0.95, 1.02);
			assert_between(actor->least_keep, 0.3 / loads[i], 1 / loads[i]);
			scene_end(&scene);
		}
}

static void
mixed_deadlines_use_the_whole_worker(void **state)
{
	double processed_us = 0;

	scene_start(&scene, CONTROLLER_PREDICTIVE);
	for (int i = 0; i < 4; i++)
		scene_add(&scene, spec_with(250 * MS << i, 1), ROW_US, 1.25);
	scene_run(&scene, 8 * SECOND);
	for (int i = 0; i < 4; i++)
	{
		assert_between(late_share(&scene.actors[i]), 0, 0.001);
		processed_us += scene.actors[i].stream.counts.processed_us;
	}
	assert_between(processed_us / (8 * SECOND), 0.93, 1.02);
	scene_end(&scene);
}

/* Four new streams whose bursts coincide.  Returns the rows on time. */
static double
run_bursts(ControllerKind controller, uint64_t seed, double most_late)
{
	double on_time = 0;

	scene_start(&scene, controller);
	for (int i = 0; i < 4; i++)
	{
		FlowSpec spec = spec_with(250 * MS << i, 1);
		Actor *actor;

		spec.drop_late = true;
		actor = scene_add(&scene, spec, ROW_US, 0);
		arrivals_bmodel(&actor->arrivals, 1.4 / 4 * 1e6 / ROW_US, 0.7, 6 * SECOND, seed);
		actor->next_us = arrivals_next_us(&actor->arrivals);
	}
	scene_run(&scene, 6 * SECOND);
	simulation_run(&scene.simulation, 9 * SECOND);
	for (int i = 0; i < 4; i++)
	{
		const SimulatedCounts *counts = &scene.actors[i].stream.counts;

		assert_between(late_share(&scene.actors[i]), 0, most_late);
		on_time += (double) (counts->processed - counts->late);
	}
	scene_end(&scene);
	return on_time;
}

static void
bursts_deliver_about_as_much_as_with_no_shedding(void **state)
{
	for (uint64_t seed = 1; seed <= 4; seed++)
	{
		double unshed = run_bursts(CONTROLLER_OFF, seed, 1);

		assert_between(run_bursts(CONTROLLER_PREDICTIVE, seed, 0.001) / unshed, 0.9, INFINITY);
	}
}

static void
load_that_fits_is_not_shed(void **state)
{
	for (int i = 0; i < 30; i++)
	{
		Actor *actor;

		scene_start_with(&scene, config_with(CONTROLLER_PREDICTIVE), &simulated_busy_worker, i);
		actor = scene_add(&scene, spec_with(deadlines_us[i % 3], 1), ROW_US, 0.8);
		scene_run(&scene, 5 * SECOND);
		assert_between(shed_share(actor), 0, 0);
		scene_end(&scene);
	}
}

/* A trickle of single rows first makes a row look as costly as a batch. */
static void
burst_that_fits_is_not_shed(void **state)
{
	SimulatedWorker worker = simulated_busy_worker;

	worker.fixed_us = 400;
	for (int i = 0; i < 300; i++)
	{
		int64_t deadline_us = deadlines_us[i % 3];
		Actor *actor;

		scene_start_with(&scene, config_with(CONTROLLER_PREDICTIVE), &worker, i);
		actor = scene_add(&scene, spec_with(deadline_us, 1), ROW_US, i % 2 * 0.001);
		scene_run(&scene, SECOND);
		scene_commit(&scene, actor, (int64_t) (0.5 * (double) deadline_us / ROW_US));
		scene_run(&scene, 4 * SECOND);
		assert_between(shed_share(actor), 0, 0);
		assert_between(late_share(actor), 0, 0);
		scene_end(&scene);
	}
}

/* No earlier batch shows that the second one's time is out of line. */
static void
stall_while_the_cost_is_learned_sheds_nothing(void **state)
{
	for (int stalled = 0; stalled < 6; stalled++)
	{
		Actor *actor;

		scene_start_with(&scene, config_with(CONTROLLER_PREDICTIVE), &quiet_worker, 1);
		actor = scene_add(&scene, spec_with(SECOND, 1), ROW_US, 0);
		scene_commit(&scene, actor, 20000);
		for (int batch = 0; batch <= stalled; batch++)
		{
			actor->stream.fixed_us = batch == stalled ? 20 * MS : 0;
			scene_run(&scene, scene.simulation.now_us + 1);
		}
		actor->stream.fixed_us = 0;
		scene_run(&scene, 2 * SECOND);
		assert_between(shed_share(actor), 0, 0);
		assert_between(late_share(actor), 0, 0);
		scene_end(&scene);
	}
}

static void
one_huge_commit_is_on_time(void **state)
{
	for (int i = 0; i < 12; i++)
	{
		int64_t deadline_us = deadlines_us[i % 3];
		Actor *actor;

		scene_start_with(&scene, config_with(CONTROLLER_PREDICTIVE), &simulated_busy_worker, i);
		actor = scene_add(&scene, spec_with(deadline_us, 1), ROW_US, 0);
		scene_commit(&scene, actor, deadline_us);
		scene_run(&scene, deadline_us);
		assert_int_equal(actor->stream.backlog_rows, 0);
		assert_between(late_share(actor), 0, 0);
		assert_between(actor->stream.counts.processed_us, 0.6 * deadline_us, deadline_us);
		assert_between(sqrt(actor->stream.counts.variance) / deadline_us, 0, 0.015);
		scene_end(&scene);
	}
}

static void
tripled_cost_is_absorbed_within_a_second(void **state)
{
	for (int i = 0; i < 6; i++)
	{
		Actor *actor;

		scene_start(&scene, CONTROLLER_PREDICTIVE);
		actor = scene_add(&scene, spec_with(deadlines_us[i % 3], 1), ROW_US, i < 3 ? 0.8 : 2);
		scene_run(&scene, 5 * SECOND);
		actor->stream.row_us *= 3;
		scene_run(&scene, 10 * SECOND);
		assert_between(actor->last_miss_us, 0, 6 * SECOND);
		assert_near(actor_status(&scene, actor).per_row_us, 3 * ROW_US, 0.5 * ROW_US);
		scene_end(&scene);
	}
}

static void
wildly_varying_costs_are_averaged(void **state)
{
	SimulatedWorker worker = simulated_busy_worker;
	Actor *actor;

	worker.low_cost = 0.9;
	worker.high_cost = 3.1;
	scene_start_with(&scene, config_with(CONTROLLER_PREDICTIVE), &worker, 1);
	actor = scene_add(&scene, spec_with(SECOND, 1), ROW_US, 2);
	scene_run(&scene, 20 * SECOND);
	assert_between(late_share(actor), 0, 0.02);
	scene_end(&scene);
}

static void
shedding_stops_within_a_second(void **state)
{
	const double loads[][2] = {{1.4, 0}, {1.4, 0.5}, {2, 0.8}, {5, 0.5}};

	for (int i = 0; i < LENGTH(loads); i++)
		for (int j = 0; j < LENGTH(deadlines_us); j++)
		{
			Actor *actor;

			scene_start(&scene, CONTROLLER_PREDICTIVE);
			actor = scene_add(&scene, spec_with(deadlines_us[j], 1), ROW_US, loads[i][0]);
			scene_run(&scene, 8 * SECOND);
			actor_load(&scene, actor, loads[i][1]);
			scene_run(&scene, 12 * SECOND);
			assert_between(actor->last_shed_us, 7 * SECOND, 9 * SECOND);
			assert_between(late_share(actor), 0, 0.001);
			assert_between(actor_status(&scene, actor).shed_factor, 0, 0);
			scene_end(&scene);
		}
}

static void
weights_are_unbiased_and_errors_honest(void **state)
{
	const int runs = 200;
	const int64_t rows = 20000;
	double sum = 0;
	int covered = 0;

	for (int i = 0; i < runs; i++)
	{
		Actor *actor;
		double miss;

		scene_start_with(&scene, config_with(CONTROLLER_PREDICTIVE), &simulated_busy_worker, i);
		actor = scene_add(&scene, spec_with(SECOND, 1), 200, 0);
		scene_commit(&scene, actor, rows);
		scene_run(&scene, 2 * SECOND);
		assert_between(shed_share(actor), 0.7, 0.85);
		miss = actor->stream.counts.sum_weight - (double) rows;
		sum += miss;
		covered += fabs(miss) <= 2 * sqrt(actor->stream.counts.variance);
		scene_end(&scene);
	}
	assert_near(sum / runs / rows, 0, 0.004);
	assert_between(covered, 0.91 * runs, 0.99 * runs);
}

static void
too_small_an_allowance_is_reported(void **state)
{
	Actor *heavy;
	Actor *light;

	scene_start(&scene, CONTROLLER_PREDICTIVE);
	heavy = scene_add(&scene, spec_with(SECOND, 0.5), ROW_US, 4);
	light = scene_add(&scene, spec_with(SECOND, 0), ROW_US, 0.2);
	scene_run(&scene, 8 * SECOND);
	assert_near(shed_share(heavy), 0.5, 0.03);
	assert_true(actor_status(&scene, heavy).beyond_allowance);
	assert_false(actor_status(&scene, light).beyond_allowance);
	assert_between(late_share(light), 0, 0);
	scene_end(&scene);
}

static void
chain_is_shed_at_its_first_stream(void **state)
{
	const int64_t pairs_us[][2] = {
		{SECOND, SECOND}, {2 * SECOND, 250 * MS}, {250 * MS, 2 * SECOND}};

	for (int i = 0; i < LENGTH(pairs_us); i++)
	{
		Actor *first;
		Actor *second;

		scene_start(&scene, CONTROLLER_PREDICTIVE);
		first = scene_add(&scene, spec_with(pairs_us[i][0], 1), 2, 0.2);
		second = scene_add(&scene, spec_with(pairs_us[i][1], 0), 28, 0);
		first->stream.next = &second->stream;
		scene_run(&scene, 10 * SECOND);
		assert_between(late_share(first), 0, 0.001);
		assert_between(late_share(second), 0, 0.001);
		assert_between(second->stream.counts.processed * 30.0 / (10 * SECOND), 0.85, 1.02);
		scene_end(&scene);
	}
}

static void
chain_that_fits_is_not_shed(void **state)
{
	Actor *first;

	scene_start(&scene, CONTROLLER_PREDICTIVE);
	first = scene_add(&scene, spec_with(250 * MS, 1), 5, 0.16);
	first->stream.next = &scene_add(&scene, spec_with(2 * SECOND, 0), ROW_US, 0)->stream;
	scene_run(&scene, 10 * SECOND);
	assert_between(shed_share(first), 0, 0);
	scene_end(&scene);
}

static void
worker_that_takes_few_rows_still_sheds(void **state)
{
	SimulatedWorker worker = simulated_busy_worker;
	Actor *actor;

	worker.most_rows = 50;
	scene_start_with(&scene, config_with(CONTROLLER_PREDICTIVE), &worker, 1);
	actor = scene_add(&scene, spec_with(SECOND, 1), 100, 2);
	scene_run(&scene, 10 * SECOND);
	assert_between(late_share(actor), 0, 0.001);
	assert_between(actor->stream.counts.processed_us / (10 * SECOND), 0.85, 1);
	scene_end(&scene);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steady_overload_is_on_time_from_the_first_row),
		cmocka_unit_test(mixed_deadlines_use_the_whole_worker),
		cmocka_unit_test(bursts_deliver_about_as_much_as_with_no_shedding),
		cmocka_unit_test(load_that_fits_is_not_shed),
		cmocka_unit_test(burst_that_fits_is_not_shed),
		cmocka_unit_test(stall_while_the_cost_is_learned_sheds_nothing),
		cmocka_unit_test(one_huge_commit_is_on_time),
		cmocka_unit_test(tripled_cost_is_absorbed_within_a_second),
		cmocka_unit_test(wildly_varying_costs_are_averaged),
		cmocka_unit_test(shedding_stops_within_a_second),
		cmocka_unit_test(weights_are_unbiased_and_errors_honest),
		cmocka_unit_test(too_small_an_allowance_is_reported),
		cmocka_unit_test(chain_is_shed_at_its_first_stream),
		cmocka_unit_test(chain_that_fits_is_not_shed),
		cmocka_unit_test(worker_that_takes_few_rows_still_sheds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
