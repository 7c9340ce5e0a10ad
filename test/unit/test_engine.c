/*
 * test_engine.c
 *		The engine's calls, one at a time and in any order.
 */
#include "core/flow.h"
#include "scene.h"

#define FUZZ_FLOWS 24

static Engine *
engine_with(SchedulerKind scheduler)
{
	EngineConfig config = config_with(CONTROLLER_PREDICTIVE);

	config.scheduler = scheduler;
	return engine_create(&config, 0);
}

static Flow *
add_waiting(Engine *engine, int64_t deadline_us, int64_t at_us)
{
	FlowSpec spec = spec_with(deadline_us, 0);
	Flow *flow = engine_add(engine, &spec, NULL, 0);

	engine_arrive(engine, flow, at_us, 1);
	return flow;
}

static Flow *
run_one(Engine *engine, int64_t now_us)
{
	Decision decision = engine_next(engine, now_us, false);
	BatchReport report = {now_us, now_us + 1, .taken = decision.rows, .processed = decision.rows};

	if (decision.flow != NULL)
		engine_done(engine, decision.flow, &report);
	return decision.flow;
}

static void
each_scheduler_has_its_order(void **state)
{
	const int orders[][3] = {{1, 2, 0}, {2, 1, 0}, {0, 1, 2}};

	for (int scheduler = SCHEDULER_EDF; scheduler <= SCHEDULER_FIFO; scheduler++)
	{
		Engine *engine = engine_with((SchedulerKind) scheduler);
		Flow *flows[3];

		flows[0] = add_waiting(engine, 9 * SECOND, 0);
		flows[1] = add_waiting(engine, 4 * SECOND, SECOND);
		flows[2] = add_waiting(engine, 3 * SECOND, 3 * SECOND);
		for (int i = 0; i < 3; i++)
			assert_ptr_equal(run_one(engine, 3 * SECOND + i), flows[orders[scheduler][i]]);
		assert_int_equal(engine_next(engine, 4 * SECOND, false).wake_us, TIME_NEVER);
		engine_destroy(engine);
	}
}

static void
backed_off_flow_waits(void **state)
{
	Engine *engine = engine_with(SCHEDULER_EDF);
	Flow *flow = add_waiting(engine, SECOND, 0);

	engine_back_off(engine, flow, 5 * SECOND);
	assert_null(engine_next(engine, SECOND, true).flow);
	assert_int_equal(engine_next(engine, SECOND, false).wake_us, 5 * SECOND);
	assert_ptr_equal(engine_next(engine, 5 * SECOND, false).flow, flow);
	engine_back_off(engine, flow, 9 * SECOND);
	engine_back_off(engine, flow, 0);
	assert_ptr_equal(run_one(engine, 5 * SECOND), flow);
	engine_destroy(engine);
}

static void
clock_set_back_prolongs_no_wait(void **state)
{
	const int64_t hour_us = 3600 * SECOND;
	Engine *engine = engine_with(SCHEDULER_EDF);
	Flow *gathering = add_waiting(engine, SECOND, hour_us);
	Flow *backed_off = add_waiting(engine, SECOND, hour_us);
	Flow *held = add_waiting(engine, SECOND, hour_us);

	engine_back_off(engine, backed_off, hour_us + 5 * SECOND);
	engine_back_off(engine, held, TIME_NEVER);
	engine_arrive(engine, gathering, hour_us, 2000);
	for (int i = 0; i < 100; i++)
		run_one(engine, hour_us);
	engine_arrive(engine, gathering, hour_us, 1);
	assert_null(run_one(engine, hour_us));

	assert_ptr_equal(run_one(engine, 0), gathering);
	assert_null(run_one(engine, 4 * SECOND));
	assert_ptr_equal(run_one(engine, 5 * SECOND), backed_off);
	assert_null(run_one(engine, 2 * hour_us));
	engine_destroy(engine);
}

static void
restored_rows_are_not_new_load(void **state)
{
	Engine *engine = engine_with(SCHEDULER_EDF);
	Flow *flow = add_waiting(engine, SECOND, 0);

	engine_clear(engine, flow);
	assert_null(run_one(engine, 0));
	engine_restore(engine, flow, 20 * SECOND, 1000);
	assert_near(flow_status(flow, 20 * SECOND).rows_per_s, 0, 0);
	assert_ptr_equal(run_one(engine, 20 * SECOND), flow);
	engine_destroy(engine);
}

static void
batch_given_up_raises_the_cost_at_once(void **state)
{
	Engine *engine = engine_with(SCHEDULER_EDF);
	FlowSpec spec = spec_with(10 * SECOND, 1);
	Flow *flow = engine_add(engine, &spec, NULL, 0);
	int64_t now_us = 0;
	Decision decision;
	double row_us;

	for (int i = 0; i < 20; i++)
	{
		BatchReport report = {.started_us = now_us};

		engine_arrive(engine, flow, now_us, 1000);
		report.taken = report.processed = engine_next(engine, now_us, true).rows;
		report.ended_us = now_us += 100 + 10 * report.taken;
		engine_done(engine, flow, &report);
	}
	engine_arrive(engine, flow, now_us, 1000);
	decision = engine_next(engine, now_us, true);
	row_us = flow->cost.per_row_us;
	assert_near(row_us, 10, 1);
	assert_int_equal(decision.rows, 1000);

	/* The time is only a lower bound, so one within the prediction says nothing. */
	engine_overran(engine, flow, 1000, 5 * MS);
	engine_overran(engine, flow, 0, SECOND);
	assert_near(flow->cost.per_row_us, row_us, 0);

	engine_overran(engine, flow, 1000, SECOND);
	assert_near(flow->cost.per_row_us, 1000, 1);
	decision = engine_next(engine, now_us + SECOND, true);
	assert_between(decision.rows, 1, 100);
	assert_near(decision.keep, 1, 0);

	/* These would have fitted at the old cost. */
	engine_arrive(engine, flow, now_us + SECOND, 20000);
	engine_overran(engine, flow, decision.rows, SECOND);
	assert_between(engine_next(engine, now_us + 2 * SECOND, true).keep, 0, 0.5);
	engine_destroy(engine);
}

static void
slack_shrinks_as_a_deadline_nears(void **state)
{
	Engine *engine = engine_with(SCHEDULER_EDF);

	assert_int_equal(engine_slack_us(engine, 0), TIME_NEVER);
	add_waiting(engine, SECOND, 0);
	assert_between(engine_slack_us(engine, 0), 250 * MS, SECOND);
	assert_between(engine_slack_us(engine, 990 * MS), 0, 10 * MS);
	engine_destroy(engine);
}

/* Each stream gets its row in a round, and a batch takes 120 us. */
static void
thousands_of_streams_are_on_time(void **state)
{
	const int count = 5000;
	EngineConfig config = config_with(CONTROLLER_PREDICTIVE);
	FlowSpec spec = spec_with(2 * SECOND, 1);
	SimulatedWorker worker = simulated_busy_worker;
	SimulatedStream *streams = test_calloc(count, sizeof(SimulatedStream));
	Simulation simulation;

	worker.planning_us = 0;
	assert_true(simulation_start(&simulation, &config, &worker, 1));
	for (int i = 0; i < count; i++)
	{
		streams[i].row_us = ROW_US;
		assert_true(simulation_add(&simulation, &streams[i], &spec));
	}
	for (int round = 0; round < 6; round++)
		for (int i = 0; i < count; i++)
			simulation_send(&simulation, &streams[i], round * SECOND, 1);
	simulation_run(&simulation, 8 * SECOND);
	for (int i = 0; i < count; i++)
	{
		assert_int_equal(streams[i].counts.processed - streams[i].counts.late, 6);
		simulation_remove(&simulation, &streams[i]);
	}
	simulation_end(&simulation);
	test_free(streams);
}

static void
many_quiet_streams_need_no_plan_until_a_burst(void **state)
{
	const int count = 1000;
	EngineConfig config = config_with(CONTROLLER_PREDICTIVE);
	FlowSpec spec = spec_with(SECOND, 1);
	SimulatedStream *streams = test_calloc(count, sizeof(SimulatedStream));
	Simulation simulation;

	assert_true(simulation_start(&simulation, &config, &quiet_worker, 1));
	for (int i = 0; i < count; i++)
	{
		streams[i].row_us = ROW_US;
		assert_true(simulation_add(&simulation, &streams[i], &spec));
	}
	for (int64_t i = 0; i < 3 * (int64_t) count; i++)
	{
		simulation_send(&simulation, &streams[i % count], i * MS, 1);
		simulation_run(&simulation, (i + 1) * MS);
	}
	assert_between(simulation.engine->plan.at_us, 0, SECOND);

	/* Four seconds' work. */
	simulation_send(&simulation, &streams[0], 3 * SECOND, 200000);
	simulation_run(&simulation, 5 * SECOND);
	assert_int_equal(streams[0].counts.late, 0);
	assert_between(streams[0].counts.processed, 35000, 50000);
	for (int i = 0; i < count; i++)
		simulation_remove(&simulation, &streams[i]);
	simulation_end(&simulation);
	test_free(streams);
}

typedef struct Shadow
{
	Flow *flow;
	FlowSpec spec;
	int64_t rows;
} Shadow;

static double
pick(Random *random, double a, double b, double c)
{
	const double values[] = {a, b, c};

	return values[random_bits(random) % 3];
}

static FlowSpec
extreme_spec(Random *random)
{
	return (FlowSpec){.deadline_us = (int64_t) pick(random, 1, 1e5, 9e18),
					  .batch_timeout_us = (int64_t) pick(random, 1, 5e6, 9e18),
					  .max_loss = pick(random, 0, 0.5, 1),
					  .priority = pick(random, 1e-300, 1, 1e300),
					  .drop_late = random_uniform(random) < 0.5,
					  .min_frequency = pick(random, 1e-300, 0.5, 1),
					  .loss_step = pick(random, 1e-300, 0.1, 1),
					  .frequency_step = pick(random, 1e-300, 0.1, 1),
					  .geometric = random_uniform(random) < 0.5};
}

static void
disturb(Engine *engine, Shadow *shadow, Random *random, int64_t now_us)
{
	EngineConfig config = config_with((ControllerKind) (random_bits(random) % 4));
	FlowGuarantee terms = {pick(random, 0, 0.5, 1e6),           10,
						   (int64_t) pick(random, 0, 1e4, 1e6), pick(random, 0, 0.01, 0.9),
						   random_uniform(random) < 0.3,        0};
	int64_t rows = (int64_t) pick(random, 1, 300, 1e7);
	uint64_t action = random_bits(random) % 40;

	config.adaptor = (AdaptorKind) (random_bits(random) % 2);
	config.scheduler = (SchedulerKind) (random_bits(random) % 3);
	if (shadow->flow == NULL || action == 0)
	{
		if (shadow->flow != NULL)
			engine_remove(engine, shadow->flow);
		*shadow = (Shadow){.spec = extreme_spec(random)};
		shadow->flow = engine_add(engine, &shadow->spec, shadow, now_us);
	}
	else if (action == 1)
	{
		shadow->spec = extreme_spec(random);
		engine_alter(engine, shadow->flow, &shadow->spec);
	}
	else if (action == 2)
		engine_guarantee(engine, shadow->flow, &terms, now_us);
	else if (action == 3)
		engine_back_off(engine, shadow->flow, now_us + rows);
	else if (action == 4)
		engine_configure(engine, &config);
	else if (action < 10)
	{
		engine_clear(engine, shadow->flow);
		shadow->rows = 0;
	}
	else if (action < 20)
	{
		engine_arrive(engine, shadow->flow, now_us - (int64_t) pick(random, 0, 1e3, 1e7), rows);
		shadow->rows += rows;
	}
}

static int64_t
run_checked(Engine *engine, Random *random, int64_t now_us)
{
	Decision decision = engine_next(engine, now_us, random_uniform(random) < 0.5);
	BatchReport report = {now_us, now_us + (int64_t) pick(random, 0, 200, 1e5), .taken = 0};
	Shadow *shadow;
	FlowStatus status;

	if (decision.flow == NULL)
	{
		assert_true(decision.wake_us > now_us);
		return now_us + 1000;
	}
	shadow = flow_owner(decision.flow);
	assert_between(decision.rows, 1, shadow->rows);
	assert_between(decision.keep, fmax(0.001, 1 - shadow->spec.max_loss), 1);
	assert_between(decision.frequency, shadow->spec.min_frequency, 1);
	assert_between(decision.expected_us, 0, 1e12);
	assert_true(shadow->spec.drop_late || decision.expire_before_us == INT64_MIN);

	report.taken = (int64_t) pick(random, 0, 1, (double) decision.rows);
	report.filtered = (int64_t) (pick(random, 0, 0, 1) * (double) report.taken);
	report.processed = llround((double) (report.taken - report.filtered) * decision.keep);
	report.shed = report.taken - report.filtered - report.processed;
	shadow->rows -= report.taken;
	engine_done(engine, decision.flow, &report);
	status = flow_status(decision.flow, report.ended_us);
	assert_true(isfinite(status.utility + status.load + status.per_row_us + status.fixed_us));
	return report.ended_us;
}

static void
any_sequence_of_calls_gives_sound_decisions(void **state)
{
	Engine *engine = engine_with(SCHEDULER_EDF);
	Shadow shadows[FUZZ_FLOWS] = {0};
	int64_t now_us = 0;
	Random random;

	random_seed(&random, 1);
	for (int i = 0; i < 100000; i++)
	{
		ControlSample sample;

		disturb(engine, &shadows[random_bits(&random) % FUZZ_FLOWS], &random, now_us);
		now_us = run_checked(engine, &random, now_us);
		if (i % 1000 == 999)
			now_us -= 10 * SECOND;
		if (engine_tick(engine, now_us, &sample))
			assert_between(sample.shed_factor, 0, 1);
		assert_true(engine_slack_us(engine, now_us) >= 0);
	}
	engine_destroy(engine);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_scheduler_has_its_order),
		cmocka_unit_test(backed_off_flow_waits),
		cmocka_unit_test(clock_set_back_prolongs_no_wait),
		cmocka_unit_test(restored_rows_are_not_new_load),
		cmocka_unit_test(batch_given_up_raises_the_cost_at_once),
		cmocka_unit_test(slack_shrinks_as_a_deadline_nears),
		cmocka_unit_test(thousands_of_streams_are_on_time),
		cmocka_unit_test(many_quiet_streams_need_no_plan_until_a_burst),
		cmocka_unit_test(any_sequence_of_calls_gives_sound_decisions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
