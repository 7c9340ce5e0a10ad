/*
 * test_batches.c
 *		When batches start, how large they are, and what is learned of their cost.
 */
#include "scene.h"

static Scene scene;

static void
start_quiet(void)
{
	scene_start_with(&scene, config_with(CONTROLLER_PREDICTIVE), &quiet_worker, 1);
}

static void
light_load_runs_at_once(void **state)
{
	Actor *actor;

	start_quiet();
	actor = scene_add(&scene, spec_with(SECOND, 0), 1, 100e-6);
	scene_run(&scene, 20 * SECOND);
	assert_between(actor->stream.latency.max_us, 100, 400);
	scene_end(&scene);
}

static void
sustained_arrivals_gather(void **state)
{
	Actor *actor;

	start_quiet();
	actor = scene_add(&scene, spec_with(SECOND, 0), 1, 0.02);
	scene_run(&scene, SECOND);
	actor_forget(&scene, actor);
	scene_run(&scene, 3 * SECOND);
	assert_between(actor->stream.counts.batches / 2.0, 15, 50);
	assert_between(actor->stream.latency.max_us, 0, 60 * MS);

	actor_load(&scene, actor, 0);
	scene_run(&scene, 3 * SECOND + 120 * MS);
	actor_forget(&scene, actor);
	scene_commit(&scene, actor, 1);
	scene_run(&scene, 4 * SECOND);
	assert_between(actor->stream.latency.max_us, 100, 4 * MS);
	scene_end(&scene);
}

static void
hurry_ends_gathering(void **state)
{
	Actor *actor;
	Decision decision;

	start_quiet();
	actor = scene_add(&scene, spec_with(SECOND, 0), 1, 0.02);
	scene_run(&scene, SECOND);
	scene_commit(&scene, actor, 1);
	decision = engine_next(scene.simulation.engine, scene.simulation.now_us, false);
	assert_null(decision.flow);
	assert_between(decision.wake_us, SECOND + 1, SECOND + 60 * MS);
	decision = engine_next(scene.simulation.engine, scene.simulation.now_us, true);
	assert_ptr_equal(decision.flow, actor->stream.flow);
	scene_end(&scene);
}

static void
cheap_drain_uses_large_batches(void **state)
{
	Actor *actor;

	scene_start(&scene, CONTROLLER_PREDICTIVE);
	actor = scene_add(&scene, spec_with(SECOND, 0), 0.3, 0);
	scene_commit(&scene, actor, 9000000);
	scene_run(&scene, 3500 * MS);
	assert_int_equal(actor->stream.backlog_rows, 0);
	assert_between(actor->stream.counts.batches, 1, 9e6 / 50000);
	scene_end(&scene);
}

static void
idle_stream_with_a_tight_deadline_bounds_batches(void **state)
{
	Actor *bulk;

	start_quiet();
	bulk = scene_add(&scene, spec_with(60 * SECOND, 0), ROW_US, 0);
	scene_add(&scene, spec_with(100 * MS, 0), ROW_US, 0);
	scene_commit(&scene, bulk, 100000);
	scene_run(&scene, 3 * SECOND);
	assert_between(bulk->longest_batch_us, 10 * MS, 30 * MS);
	scene_end(&scene);
}

static void
batches_stay_well_under_the_timeout(void **state)
{
	FlowSpec spec = spec_with(60 * SECOND, 0);
	Actor *actor;

	spec.batch_timeout_us = 80 * MS;
	start_quiet();
	actor = scene_add(&scene, spec, 1000, 0);
	scene_commit(&scene, actor, 2000);
	scene_run(&scene, 3 * SECOND);
	assert_int_equal(actor->stream.backlog_rows, 0);
	assert_between(actor->longest_batch_us, 0, 20 * MS);
	scene_end(&scene);
}

static void
both_parts_of_the_cost_are_learned(void **state)
{
	const double costs_us[][2] = {{0, 0.3}, {0, 20}, {0, 1000}, {3000, 20}, {30000, 20}};

	for (int i = 0; i < 10 * LENGTH(costs_us); i++)
	{
		const double *cost_us = costs_us[i % LENGTH(costs_us)];
		Actor *actor;
		FlowStatus status;

		scene_start_with(&scene, config_with(CONTROLLER_OFF), &simulated_busy_worker, i);
		actor = scene_add(&scene, spec_with(SECOND, 0), cost_us[1], 0);
		actor->stream.fixed_us = cost_us[0];
		assert_between(actor_status(&scene, actor).per_row_us, 0, 0);
		scene_commit(&scene, actor, (int64_t) (3 * SECOND / cost_us[1]));
		scene_run(&scene, 6 * SECOND);
		status = actor_status(&scene, actor);
		assert_int_equal(actor->stream.backlog_rows, 0);
		assert_near(status.per_row_us / (cost_us[1] + 0.06), 1, 0.2);
		assert_near(status.fixed_us, cost_us[0] + 100, 0.2 * cost_us[0] + 0.5 * cost_us[1] + 300);
		assert_between(actor->longest_batch_us, 0, 200 * MS);
		scene_end(&scene);
	}
}

static void
costly_batch_is_not_taken_for_a_costly_row(void **state)
{
	Actor *actor;

	scene_start(&scene, CONTROLLER_PREDICTIVE);
	actor = scene_add(&scene, spec_with(SECOND, 0), 10, 0.1);
	actor->stream.fixed_us = 50000;
	scene_add(&scene, spec_with(100 * MS, 0), ROW_US, 0);
	scene_run(&scene, 5 * SECOND);
	assert_between(actor->stream.backlog_rows, 0, 2000);
	scene_end(&scene);
}

static void
bursts_and_stalls_cause_no_long_batch(void **state)
{
	for (int i = 0; i < 20; i++)
	{
		FlowSpec spec = spec_with(SECOND, 1);
		Actor *actor;

		spec.drop_late = true;
		scene_start_with(&scene, config_with(i % 2 ? CONTROLLER_OFF : CONTROLLER_PREDICTIVE),
						 &simulated_busy_worker, i);
		actor = scene_add(&scene, spec, 50, 1.4);
		arrivals_bmodel(&actor->arrivals, 1.4e6 / 50, 0.7, 20 * SECOND, i);
		scene_run(&scene, 20 * SECOND);
		assert_between(actor->longest_batch_us, 0, 160 * MS);
		scene_end(&scene);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(light_load_runs_at_once),
		cmocka_unit_test(sustained_arrivals_gather),
		cmocka_unit_test(hurry_ends_gathering),
		cmocka_unit_test(cheap_drain_uses_large_batches),
		cmocka_unit_test(idle_stream_with_a_tight_deadline_bounds_batches),
		cmocka_unit_test(batches_stay_well_under_the_timeout),
		cmocka_unit_test(both_parts_of_the_cost_are_learned),
		cmocka_unit_test(costly_batch_is_not_taken_for_a_costly_row),
		cmocka_unit_test(bursts_and_stalls_cause_no_long_batch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
