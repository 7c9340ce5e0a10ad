/*
 * test_spared.c
 *		The engine plans for the rows that keep_if spares, and their overload stays their own.
 *
 * The simulator has no keep_if, so this file is the worker.  Rows arrive at even intervals.
 */
#include "scene.h"

#define COST_US 50
#define FIXED_US 100
#define RUN_US (10 * SECOND)
#define CHANGE_US (4 * SECOND)

typedef struct Source
{
	FlowSpec spec;
	double load;
	double spared[2]; /* share of the rows that arrive before CHANGE_US, and after it */

	Flow *flow;
	int64_t arrived;
	int64_t taken;
	int64_t processed;
	int64_t late;
	FlowStatus status; /* at the end */
} Source;

static int64_t
arrival_us(const Source *source, int64_t row)
{
	return (int64_t) ((double) row * COST_US / source->load);
}

static BatchReport
run_batch(const Decision *decision, int64_t now_us, Random *random)
{
	Source *source = flow_owner(decision->flow);
	BatchReport report = {.started_us = now_us};
	int64_t *kept_us = calloc((size_t) decision->rows, sizeof(int64_t));

	assert_non_null(kept_us);
	while (report.taken < decision->rows && source->taken < source->arrived &&
		   (decision->most_processed == 0 || report.processed < decision->most_processed))
	{
		int64_t at_us = arrival_us(source, source->taken++);
		bool spared =
			decision->keep < 1 && random_uniform(random) < source->spared[at_us >= CHANGE_US];

		report.taken++;
		report.spared += spared;
		if (spared || random_uniform(random) < decision->keep)
			kept_us[report.processed++] = at_us;
	}
	report.shed = report.taken - report.processed;
	report.ended_us = now_us + FIXED_US + report.processed * COST_US;
	for (int64_t i = 0; i < report.processed; i++)
		report.late += report.ended_us - kept_us[i] > source->spec.deadline_us;
	source->processed += report.processed;
	source->late += report.late;
	free(kept_us);
	return report;
}

static void
run(Source *sources, int count)
{
	EngineConfig config = config_with(CONTROLLER_PREDICTIVE);
	Engine *engine = engine_create(&config, 0);
	int64_t now_us = 0;
	ControlSample sample;
	Random random;

	random_seed(&random, 1);
	for (int i = 0; i < count; i++)
		sources[i].flow = engine_add(engine, &sources[i].spec, &sources[i], 0);
	while (now_us < RUN_US)
	{
		for (Source *source = sources; source < sources + count; source++)
			while (arrival_us(source, source->arrived) <= now_us)
				engine_arrive(engine, source->flow, arrival_us(source, source->arrived++), 1);
		engine_tick(engine, now_us, &sample);

		Decision decision = engine_next(engine, now_us, false);

		if (decision.flow == NULL)
		{
			now_us += FIXED_US;
			continue;
		}

		BatchReport report = run_batch(&decision, now_us, &random);

		engine_done(engine, decision.flow, &report);
		now_us = report.ended_us;
	}
	for (int i = 0; i < count; i++)
	{
		sources[i].status = flow_status(sources[i].flow, now_us);
		engine_remove(engine, sources[i].flow);
	}
	engine_destroy(engine);
}

static double
share_late(const Source *source)
{
	return (double) source->late / (double) source->processed;
}

static void
spared_rows_that_fit_are_planned_for(void **state)
{
	Source source = {.spec = spec_with(500 * MS, 0.99), .load = 4, .spared = {0.15, 0.15}};

	run(&source, 1);
	assert_between(share_late(&source), 0, 0.001);
	assert_between((double) source.processed * COST_US / RUN_US, 0.85, 1.01);
	assert_near(source.status.shed_factor, 0.75, 0.1);
	assert_false(source.status.beyond_allowance);
}

/* Their load is twice capacity, from the start or all of a sudden. */
static void
spared_rows_in_overload_make_only_their_stream_late(void **state)
{
	const int64_t deadlines_us[] = {100 * MS, 500 * MS, 2 * SECOND};

	for (int i = 0; i < 2 * LENGTH(deadlines_us); i++)
	{
		Source sources[] = {
			{.spec = spec_with(500 * MS, 0.99), .load = 4, .spared = {i % 2 ? 0.5 : 0, 0.5}},
			{.spec = spec_with(deadlines_us[i / 2], 0), .load = 0.2},
			{.spec = spec_with(250 * MS, 0), .load = 0.1},
		};

		run(sources, LENGTH(sources));
		assert_between(share_late(&sources[0]), 0.3, 1);
		assert_true(sources[0].status.beyond_allowance);
		for (Source *other = sources + 1; other < sources + LENGTH(sources); other++)
		{
			assert_between(share_late(other), 0, 0.001);
			assert_between(arrival_us(other, other->taken), RUN_US - other->spec.deadline_us,
						   TIME_NEVER);
			assert_false(other->status.beyond_allowance);
		}
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spared_rows_that_fit_are_planned_for),
		cmocka_unit_test(spared_rows_in_overload_make_only_their_stream_late),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
