/*
 * test_spread.c
 *		Two workers drain backlogs that all start on the first.
 */
#include "core/spread.h"
#include "scene.h"

#define JOBS 4
#define FIXED_US 300
#define JOB_ROW_US 25

typedef struct Job
{
	FlowSpec spec;
	Flow *flow;
	int worker;
	int64_t rows;
} Job;

typedef struct Worker
{
	Engine *engine;
	int64_t now_us;
	int64_t moved_at_us;
	double load;
} Worker;

static Job jobs[JOBS];
static Worker workers[2];

static void
give(Job *job, int number, int64_t arrived_us)
{
	Worker *worker = &workers[number];

	job->worker = number;
	job->flow = engine_add(worker->engine, &job->spec, job, worker->now_us);
	engine_restore(worker->engine, job->flow, arrived_us, job->rows);
}

static double
job_load(const Job *job, int number)
{
	return job->worker == number ? fmin(1, flow_status(job->flow, workers[number].now_us).load) : 0;
}

static void
share(int number, int64_t arrived_us)
{
	Worker *own = &workers[number];
	Worker *other = &workers[1 - number];
	double moved = 0;
	double gap;

	own->load = 0;
	for (int i = 0; i < JOBS; i++)
		own->load += job_load(&jobs[i], number);
	gap = spread_gap(own->load, other->load, own->now_us - own->moved_at_us, 250 * MS);
	for (int i = 0; i < JOBS; i++)
	{
		double load = job_load(&jobs[i], number);

		if (!spread_takes(gap, moved, load))
			continue;
		moved += load;
		own->moved_at_us = own->now_us;
		engine_remove(own->engine, jobs[i].flow);
		give(&jobs[i], 1 - number, arrived_us);
	}
	other->load += moved;
}

/* Returns the rows done. */
static int64_t
take_turn(int number, int64_t arrived_us)
{
	Worker *worker = &workers[number];
	BatchReport report = {.started_us = worker->now_us};
	ControlSample sample;
	Decision decision;

	if (engine_tick(worker->engine, worker->now_us, &sample))
		share(number, arrived_us);
	decision = engine_next(worker->engine, worker->now_us, true);
	worker->now_us += FIXED_US + decision.rows * JOB_ROW_US;
	if (decision.flow == NULL)
		return 0;
	report.ended_us = worker->now_us;
	report.taken = report.processed = decision.rows;
	((Job *) flow_owner(decision.flow))->rows -= decision.rows;
	engine_done(worker->engine, decision.flow, &report);
	return decision.rows;
}

/* Over one worker that has no fixed cost.  The rows arrive so far into a control period. */
static double
speed_up(const int64_t *rows, int64_t deadline_us, int64_t arrived_us)
{
	EngineConfig config = config_with(CONTROLLER_OFF);
	int64_t total = 0;
	int64_t ended_us;

	for (int i = 0; i < 2; i++)
		workers[i] = (Worker){engine_create(&config, 0), arrived_us, .moved_at_us = -10 * SECOND};
	for (int i = 0; i < JOBS; i++)
	{
		jobs[i] = (Job){.spec = spec_with(deadline_us, 0), .rows = rows[i]};
		give(&jobs[i], 0, arrived_us + i);
		total += rows[i];
	}
	for (int64_t done = 0; done < total;)
		done += take_turn(workers[1].now_us < workers[0].now_us, arrived_us);
	ended_us = greater(workers[0].now_us, workers[1].now_us);
	engine_destroy(workers[0].engine);
	engine_destroy(workers[1].engine);
	return (double) (total * JOB_ROW_US) / (double) (ended_us - arrived_us);
}

static void
like_backlogs_drain_nearly_twice_as_fast_at_any_deadline(void **state)
{
	const int64_t rows[] = {60000, 60000, 60000, 60000};
	const int64_t deadlines_us[] = {250 * MS, SECOND, 10 * SECOND, 3600 * SECOND};

	for (int i = 0; i < LENGTH(deadlines_us); i++)
		for (int64_t arrived_us = 0; arrived_us < 250 * MS; arrived_us += 31 * MS)
			assert_between(speed_up(rows, deadlines_us[i], arrived_us), 1.75, 2);
}

/* Every one of these counts as a load of 1 at first, so the first move is unfair. */
static void
worker_that_runs_dry_gets_more(void **state)
{
	const int64_t rows[] = {50000, 50000, 200000, 200000};

	assert_between(speed_up(rows, SECOND, 0), 1.75, 2);
}

static void
moves_wait_until_the_last_one_shows(void **state)
{
	assert_near(spread_gap(3, 0, 250 * MS, 250 * MS), 0, 0);
	assert_near(spread_gap(3, 0, 500 * MS, 250 * MS), 3, 0);
	assert_near(spread_gap(3, 1, 500 * MS, 250 * MS), 0, 0);
	assert_near(spread_gap(3, 1, SECOND, 250 * MS), 2, 0);
	assert_near(spread_gap(3, 1, 5 * SECOND, 5 * SECOND), 0, 0);
	assert_near(spread_gap(3, 1, -3600 * SECOND, 250 * MS), 2, 0);
}

static void
moves_that_gain_nothing_are_not_made(void **state)
{
	assert_near(spread_gap(0.4, 0, 10 * SECOND, 250 * MS), 0, 0);
	assert_false(spread_takes(1, 0, 1));
	assert_false(spread_takes(4, 2, 0.01));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(like_backlogs_drain_nearly_twice_as_fast_at_any_deadline),
		cmocka_unit_test(worker_that_runs_dry_gets_more),
		cmocka_unit_test(moves_wait_until_the_last_one_shows),
		cmocka_unit_test(moves_that_gain_nothing_are_not_made),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
