/*
 * test_feedback.c
 *		The paper's loop: pi, static, the monitor and the admission estimate.
 */
#include "core/admission.h"
#include "core/feedback.h"
#include "scene.h"

static Scene scene;

static double
step(Feedback *feedback, ControllerKind controller, PeriodSignals signals)
{
	EngineConfig config = config_with(controller);

	feedback_update(feedback, &config, &signals);
	return feedback->shed_factor;
}

static void
pi_follows_the_equations(void **state)
{
	Feedback feedback = {0};

	/* E = -0.64 * 0.25, and U_d = 0.5 E. */
	assert_near(step(&feedback, CONTROLLER_PI, (PeriodSignals){1, 0.25, 0, 1}), 0.08, 1e-12);

	/* E = 0.9 - 1.3, and U_d = 0.5 * -0.4 + 0.15 * -0.16. */
	assert_near(step(&feedback, CONTROLLER_PI, (PeriodSignals){1, 0, 1.3, 1}), 1 - 0.92 * 0.776,
				1e-12);

	/* E = 0.9 - 0.5, and U_d = 0.5 * 0.4 + 0.15 * -0.56. */
	assert_near(step(&feedback, CONTROLLER_PI, (PeriodSignals){0.5, 0, 0, 1}),
				1 - 0.92 * 0.776 * 1.116, 1e-12);
}

static void
pi_does_not_wind_up(void **state)
{
	Feedback feedback = {0};

	for (int i = 0; i < 20; i++)
		assert_near(step(&feedback, CONTROLLER_PI, (PeriodSignals){0.1, 0, 0, 0.9}), 0, 0);
	assert_near(step(&feedback, CONTROLLER_PI, (PeriodSignals){1, 0.25, 0, 0.9}), 0.08, 1e-12);
	for (int i = 0; i < 20; i++)
		step(&feedback, CONTROLLER_PI, (PeriodSignals){1, 1, 9, 0.9});
	assert_near(feedback.shed_factor, 0.9, 0);
	assert_near(step(&feedback, CONTROLLER_PI, (PeriodSignals){0.1, 0, 0, 0.9}), 0.86, 1e-12);
}

static void
static_moves_by_the_sign_alone(void **state)
{
	Feedback feedback = {0};

	assert_near(step(&feedback, CONTROLLER_STATIC, (PeriodSignals){1, 0.9, 0, 1}), 0.1, 1e-12);
	assert_near(step(&feedback, CONTROLLER_STATIC, (PeriodSignals){0.91, 0, 0, 1}), 0.2, 1e-12);
	assert_near(step(&feedback, CONTROLLER_STATIC, (PeriodSignals){0.1, 0, 0, 1}), 0.1, 1e-12);
}

static void
pi_holds_its_target_hard_and_soft(void **state)
{
	for (int i = 0; i < 8; i++)
	{
		EngineConfig config = config_with(CONTROLLER_PI);
		FlowSpec spec = spec_with(i & 4 ? SECOND : 250 * MS, 1);
		Actor *actor;
		Actor *lossless;

		config.adaptor = ADAPTOR_UNIFORM;
		spec.drop_late = i & 1;
		scene_start_with(&scene, config, &simulated_busy_worker, i);
		actor = scene_add(&scene, spec, ROW_US, i & 2 ? 2 : 1.4);
		lossless = scene_add(&scene, spec_with(SECOND, 0), ROW_US, 0.05);
		scene_run(&scene, 10 * SECOND);
		actor_forget(&scene, actor);
		scene_run(&scene, 20 * SECOND);
		assert_between(late_share(actor), 0, 0.001);
		assert_near(actor->stream.counts.processed_us / (10 * SECOND), 0.84, 0.04);
		assert_between(shed_share(lossless), 0, 0);

		actor_load(&scene, actor, 0.5);
		scene_run(&scene, 23 * SECOND);
		assert_near(scene.simulation.sample.shed_factor, 0, 0);
		scene_end(&scene);
	}
}

static void
estimate_averages_the_past(void **state)
{
	LoadEstimate estimate = {0};

	for (int i = 0; i < ADMISSION_PERIODS; i++)
		load_estimate_update(&estimate, 0.4);
	assert_near(load_estimate_update(&estimate, 0.4), 0.4, 1e-12);
	assert_near(load_estimate_update(&estimate, 2), 0.8, 1e-12);
}

static void
admission_follows_the_load_asked_for(void **state)
{
	const ControlSample *sample = &scene.simulation.sample;
	Actor *actor;

	scene_start_with(&scene, config_with(CONTROLLER_PREDICTIVE), &quiet_worker, 1);
	actor = scene_add(&scene, spec_with(SECOND, 1), ROW_US, 0.6);
	scene_run(&scene, 4 * SECOND);
	assert_near(sample->estimated_utilization, 0.6, 0.03);
	assert_true(sample->admitting);

	actor_load(&scene, actor, 2);
	scene_run(&scene, 8 * SECOND);
	assert_near(sample->requested_utilization, 2, 0.1);
	assert_near(sample->utilization, 1, 0.01);
	assert_near(sample->shed_factor, 0.5, 0.05);
	assert_near(flow_status(actor->stream.flow, 8 * SECOND).rows_per_s, 100000, 5000);
	assert_false(sample->admitting);
	scene_end(&scene);
}

static void
one_late_tick_forgets_an_old_overload(void **state)
{
	ControlSample sample;
	FlowStatus status;
	Actor *actor;

	scene_start(&scene, CONTROLLER_PI);
	actor = scene_add(&scene, spec_with(SECOND, 1), ROW_US, 5);
	scene_run(&scene, 5 * SECOND);
	assert_between(actor_status(&scene, actor).shed_factor, 0.5, 1);
	engine_clear(scene.simulation.engine, actor->stream.flow);

	status = flow_status(actor->stream.flow, 15 * SECOND);
	assert_near(status.shed_factor, 0, 0);
	assert_near(status.rows_per_s, 0, 0);
	assert_true(engine_tick(scene.simulation.engine, 15 * SECOND, &sample));
	assert_near(sample.shed_factor, 0, 0);
	assert_true(sample.admitting);
	assert_false(engine_tick(scene.simulation.engine, 15 * SECOND + 249 * MS, &sample));
	scene_end(&scene);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pi_follows_the_equations),
		cmocka_unit_test(pi_does_not_wind_up),
		cmocka_unit_test(static_moves_by_the_sign_alone),
		cmocka_unit_test(pi_holds_its_target_hard_and_soft),
		cmocka_unit_test(estimate_averages_the_past),
		cmocka_unit_test(admission_follows_the_load_asked_for),
		cmocka_unit_test(one_late_tick_forgets_an_old_overload),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
