/*
 * test_isolation.c
 *		One stream's overload stays its own, and guarantees hold against any other.
 */
#include "scene.h"

static Scene scene;

static void
overload_makes_no_other_stream_late(void **state)
{
	const ControllerKind controllers[] = {CONTROLLER_PREDICTIVE, CONTROLLER_PI, CONTROLLER_OFF};
	const int64_t pairs_us[][2] = {{SECOND, 100 * MS}, {250 * MS, 250 * MS}, {250 * MS, SECOND}};
	const double loads[] = {0.8, 4};

	for (int i = 0; i < 36; i++)
	{
		FlowSpec spec = spec_with(pairs_us[i / 3 % 3][0], 0);
		Actor *heavy;
		Actor *light;

		spec.priority = 10;
		spec.drop_late = i / 9 % 2;
		scene_start_with(&scene, config_with(controllers[i % 3]), &simulated_busy_worker, i);
		heavy = scene_add(&scene, spec, 50, loads[i / 18]);
		light = scene_add(&scene, spec_with(pairs_us[i / 3 % 3][1], 0), 50, 0.4);
		scene_run(&scene, 10 * SECOND);
		assert_between(late_share(light), 0, 0.001);
		assert_between(late_share(heavy), 0.1, 1);
		assert_between(heavy->stream.counts.processed_us / (10 * SECOND), 0.5, 0.62);
		scene_end(&scene);
	}
}

static void
plain_edf_lets_an_overload_spread(void **state)
{
	EngineConfig config = config_with(CONTROLLER_OFF);
	Actor *light;

	config.scheduler = SCHEDULER_PLAIN_EDF;
	scene_start_with(&scene, config, &simulated_busy_worker, 1);
	scene_add(&scene, spec_with(SECOND, 0), 50, 4);
	light = scene_add(&scene, spec_with(250 * MS, 0), 50, 0.4);
	scene_run(&scene, 10 * SECOND);
	assert_between(late_share(light), 0.5, 1);
	scene_end(&scene);
}

static void
many_overloads_make_no_other_stream_late(void **state)
{
	Actor *light;

	scene_start(&scene, CONTROLLER_OFF);
	light = scene_add(&scene, spec_with(250 * MS, 0), 50, 0.2);
	for (int i = 1; i < SCENE_STREAMS; i++)
		scene_add(&scene, spec_with(250 * MS * i, 0), 50, 0.3 * i);
	scene_run(&scene, 8 * SECOND);
	assert_between(late_share(light), 0, 0.001);
	scene_end(&scene);
}

static void
nothing_is_shed_for_a_hopeless_stream(void **state)
{
	Actor *light;

	scene_start(&scene, CONTROLLER_PREDICTIVE);
	scene_add(&scene, spec_with(SECOND, 0), ROW_US, 3);
	light = scene_add(&scene, spec_with(SECOND, 1), ROW_US, 0.5);
	scene_run(&scene, SECOND);
	assert_between(shed_share(light), 0, 0.15);
	actor_forget(&scene, light);
	scene_run(&scene, 8 * SECOND);
	assert_between(shed_share(light), 0, 0);
	assert_between(late_share(light), 0, 0);
	scene_end(&scene);
}

static void
lossless_stream_is_kept_on_time_by_shedding_another(void **state)
{
	const int64_t deadlines_us[] = {100 * MS, SECOND, 2 * SECOND};

	for (int i = 0; i < LENGTH(deadlines_us); i++)
	{
		Actor *lossless;
		Actor *sheddable;

		scene_start(&scene, CONTROLLER_PREDICTIVE);
		lossless = scene_add(&scene, spec_with(deadlines_us[i], 0), ROW_US, 0.6);
		sheddable = scene_add(&scene, spec_with(SECOND, 0.9), ROW_US, 1.4);
		scene_run(&scene, 10 * SECOND);
		assert_between(late_share(lossless), 0, 0.001);
		assert_between(late_share(sheddable), 0, 0.001);
		assert_between(sheddable->stream.counts.processed_us / (10 * SECOND), 0.34, 0.5);
		scene_end(&scene);
	}
}

static void
late_work_is_not_starved(void **state)
{
	Actor *late;
	Actor *greedy;

	scene_start(&scene, CONTROLLER_PREDICTIVE);
	late = scene_add(&scene, spec_with(SECOND, 0), ROW_US, 2);
	greedy = scene_add(&scene, spec_with(SECOND, 1), ROW_US, 2);
	scene_run(&scene, 3 * SECOND);
	actor_forget(&scene, late);
	scene_run(&scene, 9 * SECOND);
	assert_between(late->stream.counts.processed_us / (6 * SECOND), 0.03, 0.1);
	assert_between(late->longest_gap_us, 0, SECOND);
	assert_between(late_share(greedy), 0, 0.001);
	scene_end(&scene);
}

static void
stream_whose_load_fits_catches_up(void **state)
{
	for (int i = 0; i < 2; i++)
	{
		Actor *lossless;

		scene_start(&scene, CONTROLLER_PREDICTIVE);
		lossless = scene_add(&scene, spec_with(500 * MS, 0), 50, 0.6);
		scene_add(&scene, spec_with(SECOND, i), 50, 2);
		scene_run(&scene, 2 * SECOND);
		scene_commit(&scene, lossless, 20000);
		scene_run(&scene, 16 * SECOND);
		assert_between(lossless->last_miss_us, 2 * SECOND, 12 * SECOND);
		scene_end(&scene);
	}
}

static void
lighter_stream_recovers_after_an_accident(void **state)
{
	Actor *light;

	scene_start(&scene, CONTROLLER_OFF);
	scene_add(&scene, spec_with(SECOND, 0), 50, 0.8);
	light = scene_add(&scene, spec_with(SECOND, 0), 50, 0.4);
	engine_back_off(scene.simulation.engine, light->stream.flow, 2 * SECOND);
	scene_run(&scene, 16 * SECOND);
	assert_between(light->last_miss_us, 2 * SECOND, 10 * SECOND);
	scene_end(&scene);
}

static void
rows_expire_rather_than_run_late(void **state)
{
	for (int i = 0; i < 10; i++)
	{
		FlowSpec spec = spec_with(i % 2 ? SECOND : 250 * MS, 0);
		Actor *actor;

		spec.drop_late = true;
		scene_start_with(&scene, config_with(CONTROLLER_OFF), &simulated_busy_worker, i);
		actor = scene_add(&scene, spec, ROW_US, 2);
		scene_run(&scene, 6 * SECOND);
		assert_between(actor->stream.counts.late, 0, 0.02 * actor->stream.counts.processed);
		assert_between(actor->stream.counts.processed_us / (6 * SECOND), 0.93, 1.02);
		assert_between(actor->longest_batch_us, 0, 150 * MS);
		scene_end(&scene);
	}
}

/* For 10,000 rows a second at ROW_US, with a tenth to spare. */
static void
guarantee(Actor *actor, bool paced)
{
	FlowGuarantee terms = {10000, 500, 20 * MS, 0.225, paced, 0};

	engine_guarantee(scene.simulation.engine, actor->stream.flow, &terms, scene.simulation.now_us);
}

static void
guarantee_holds_against_higher_priority(void **state)
{
	for (int i = 0; i < 6; i++)
	{
		FlowSpec spec = spec_with(100 * MS, i % 2);
		Actor *reserved;
		Actor *heavy;

		spec.priority = 1000;
		scene_start(&scene, (ControllerKind) (i / 2));
		reserved = scene_add(&scene, spec_with(100 * MS, 1), ROW_US, 0.19);
		heavy = scene_add(&scene, spec, ROW_US, 5);
		guarantee(reserved, false);
		scene_run(&scene, 6 * SECOND);
		assert_between(shed_share(reserved), 0, 0);
		assert_between(late_share(reserved), 0, 0);
		assert_between(heavy->stream.counts.processed_us / (6 * SECOND), 0.5, 0.82);
		scene_end(&scene);
	}
}

static void
excess_over_a_guarantee_competes(void **state)
{
	FlowSpec important = spec_with(SECOND, 1);
	Actor *reserved;
	Actor *other;

	important.priority = 1000;
	scene_start(&scene, CONTROLLER_PREDICTIVE);
	reserved = scene_add(&scene, spec_with(SECOND, 1), ROW_US, 0.6);
	guarantee(reserved, false);
	scene_run(&scene, 3 * SECOND);
	assert_between(shed_share(reserved), 0, 0);
	assert_between(late_share(reserved), 0, 0);

	other = scene_add(&scene, important, ROW_US, 2);
	scene_run(&scene, 6 * SECOND);
	actor_forget(&scene, reserved);
	scene_run(&scene, 10 * SECOND);
	assert_between(reserved->stream.counts.processed / 4.0, 9800, 12000);
	assert_between(late_share(reserved), 0, 0.001);
	assert_between(late_share(other), 0, 0.001);
	scene_end(&scene);
}

static void
unused_guarantee_goes_to_others(void **state)
{
	Actor *other;

	scene_start(&scene, CONTROLLER_PREDICTIVE);
	guarantee(scene_add(&scene, spec_with(100 * MS, 0), ROW_US, 0), false);
	other = scene_add(&scene, spec_with(SECOND, 1), ROW_US, 2);
	scene_run(&scene, 5 * SECOND);
	assert_between(other->stream.counts.processed_us / (5 * SECOND), 0.95, 1.02);
	scene_end(&scene);
}

static void
costlier_query_cannot_outgrow_its_share(void **state)
{
	Actor *reserved;
	Actor *other;

	scene_start(&scene, CONTROLLER_PREDICTIVE);
	reserved = scene_add(&scene, spec_with(SECOND, 0), ROW_US, 0.19);
	other = scene_add(&scene, spec_with(SECOND, 0), ROW_US, 0.5);
	guarantee(reserved, false);
	scene_run(&scene, 2 * SECOND);
	reserved->stream.row_us *= 10;
	scene_run(&scene, 10 * SECOND);
	assert_between(late_share(other), 0, 0.001);
	scene_end(&scene);
}

static void
paced_rows_leave_evenly(void **state)
{
	Actor *actor;

	scene_start_with(&scene, config_with(CONTROLLER_PREDICTIVE), &quiet_worker, 1);
	actor = scene_add(&scene, spec_with(5 * SECOND, 1), ROW_US, 0);
	guarantee(actor, true);
	scene_run(&scene, SECOND);
	scene_commit(&scene, actor, 30000);
	for (int tenth = 1; tenth < 30; tenth++)
	{
		scene_run(&scene, SECOND + tenth * 100 * MS);
		assert_near(actor->stream.counts.processed, tenth * 1000, 250);
	}
	assert_between(actor->most_rows, 1, 250);
	scene_end(&scene);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(overload_makes_no_other_stream_late),
		cmocka_unit_test(plain_edf_lets_an_overload_spread),
		cmocka_unit_test(many_overloads_make_no_other_stream_late),
		cmocka_unit_test(nothing_is_shed_for_a_hopeless_stream),
		cmocka_unit_test(lossless_stream_is_kept_on_time_by_shedding_another),
		cmocka_unit_test(late_work_is_not_starved),
		cmocka_unit_test(stream_whose_load_fits_catches_up),
		cmocka_unit_test(lighter_stream_recovers_after_an_accident),
		cmocka_unit_test(rows_expire_rather_than_run_late),
		cmocka_unit_test(guarantee_holds_against_higher_priority),
		cmocka_unit_test(excess_over_a_guarantee_competes),
		cmocka_unit_test(unused_guarantee_goes_to_others),
		cmocka_unit_test(costlier_query_cannot_outgrow_its_share),
		cmocka_unit_test(paced_rows_leave_evenly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
