/*
 * simulation.c
 *		The simulated worker's loop and batch: take, expire, filter, shed, process.
 */
#include "sim/simulation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const SimulatedWorker simulated_busy_worker = {.fixed_us = 100,
											   .take_us = 0.06,
											   .planning_us = 3000,
											   .low_cost = 0.1,
											   .high_cost = 0.1,
											   .stalls_per_s = 0.5,
											   .shortest_stall_us = 10000,
											   .longest_stall_us = 30000};

bool
simulation_start(Simulation *simulation, const EngineConfig *config, const SimulatedWorker *worker,
				 uint64_t seed)
{
	*simulation = (Simulation){.engine = engine_create(config, 0),
							   .worker = *worker,
							   .period_us = config->control_period_us,
							   .next_tick_us = config->control_period_us,
							   .sample = {.admitting = true}};
	random_seed(&simulation->random, seed);
	return simulation->engine != NULL;
}

bool
simulation_add(Simulation *simulation, SimulatedStream *stream, const FlowSpec *spec)
{
	stream->spec = *spec;
	stream->flow = engine_add(simulation->engine, spec, stream, simulation->now_us);
	return stream->flow != NULL;
}

void
simulation_remove(Simulation *simulation, SimulatedStream *stream)
{
	engine_remove(simulation->engine, stream->flow);
	free(stream->runs);
}

void
simulation_end(Simulation *simulation)
{
	engine_destroy(simulation->engine);
}

static bool
make_room(SimulatedStream *stream)
{
	size_t waiting = stream->end_run - stream->first_run;

	if (waiting >= stream->run_capacity / 2)
	{
		size_t capacity = 2 * stream->run_capacity + 16;
		ArrivalRun *runs = realloc(stream->runs, sizeof(ArrivalRun) * capacity);

		if (runs == NULL)
			return false;
		stream->runs = runs;
		stream->run_capacity = capacity;
	}
	memmove(stream->runs, stream->runs + stream->first_run, sizeof(ArrivalRun) * waiting);
	stream->first_run = 0;
	stream->end_run = waiting;
	return true;
}

static void
commit_rows(Simulation *simulation, SimulatedStream *stream, int64_t at_us, int64_t rows)
{
	if (rows <= 0)
		return;
	if (stream->end_run == stream->run_capacity && !make_room(stream))
	{
		simulation->out_of_memory = true;
		return;
	}
	stream->runs[stream->end_run++] = (ArrivalRun){at_us, rows};
	stream->backlog_rows += rows;
	stream->counts.arrived += rows;
	stream->counts.offered_us += (double) rows * stream->row_us;
	engine_arrive(simulation->engine, stream->flow, at_us, rows);
}

static int64_t
draw_rows(Random *random, int64_t rows, double chance)
{
	int64_t drawn = 0;

	if (chance >= 1)
		return rows;
	for (int64_t i = 0; i < rows; i++)
		drawn += random_uniform(random) < chance;
	return drawn;
}

/*
 * Takes rows from the front, and leaves in their place the runs of those that are
 * processed.  Returns how many such runs there are, and puts the rest in *left.
 */
static size_t
take_rows(Simulation *simulation, SimulatedStream *stream, const Decision *decision,
		  BatchReport *report, int64_t *left)
{
	int64_t most_rows = simulation->worker.most_rows > 0 ? simulation->worker.most_rows : INT64_MAX;
	double passing = pow(decision->frequency, stream->pass_exponent);
	size_t index = stream->first_run;

	*left = 0;
	for (; index < stream->end_run && report->taken < decision->rows && most_rows > 0; index++)
	{
		ArrivalRun *run = &stream->runs[index];
		int64_t rows = decision->rows - report->taken;
		int64_t passed = 0;

		rows = run->rows < rows ? run->rows : rows;
		if (run->at_us < decision->expire_before_us)
			report->expired += rows;
		else
		{
			rows = most_rows < rows ? most_rows : rows;
			most_rows -= rows;
			passed = draw_rows(&simulation->random, rows, passing);
			report->filtered += rows - passed;
		}
		*left = run->rows - rows;
		run->rows = draw_rows(&simulation->random, passed, decision->keep);
		report->taken += rows;
		report->shed += passed - run->rows;
		report->processed += run->rows;
	}
	return index - stream->first_run;
}

static int64_t
batch_length_us(Simulation *simulation, const SimulatedStream *stream, const BatchReport *report)
{
	const SimulatedWorker *worker = &simulation->worker;
	Random *random = &simulation->random;
	double length_us = worker->fixed_us + (double) report->taken * worker->take_us +
					   (double) report->processed * stream->row_us *
						   random_between(random, 1 - worker->low_cost, 1 + worker->high_cost);

	if (report->processed > 0)
		length_us += stream->fixed_us + (stream->planned ? 0 : worker->planning_us);
	if (random_uniform(random) < length_us * worker->stalls_per_s / 1e6)
		length_us += random_between(random, worker->shortest_stall_us, worker->longest_stall_us);
	return llround(length_us);
}

static void
count_batch(SimulatedStream *stream, const Decision *decision, const BatchReport *report)
{
	SimulatedCounts *counts = &stream->counts;
	double weight = (double) report->processed / decision->keep;

	counts->expired += report->expired;
	counts->filtered += report->filtered;
	counts->shed += report->shed;
	counts->processed += report->processed;
	counts->late += report->late;
	counts->batches++;
	counts->processed_us += (double) report->processed * stream->row_us;
	counts->sum_frequency += (double) report->taken * decision->frequency;
	counts->sum_weight += weight;
	counts->variance += weight * (1 / decision->keep - 1);
	stream->backlog_rows -= report->taken;
	stream->planned |= report->processed > 0;
}

static void
run_batch(Simulation *simulation, const Decision *decision)
{
	SimulatedStream *stream = flow_owner(decision->flow);
	BatchReport report = {.started_us = simulation->now_us};
	int64_t left;
	size_t runs = take_rows(simulation, stream, decision, &report, &left);

	simulation->now_us += batch_length_us(simulation, stream, &report);
	report.ended_us = simulation->now_us;
	for (size_t i = 0; i < runs; i++)
	{
		const ArrivalRun *run = &stream->runs[stream->first_run++];
		int64_t latency_us = report.ended_us - run->at_us;

		latency_add(&stream->latency, latency_us, run->rows);
		if (latency_us > stream->spec.deadline_us)
			report.late += run->rows;
	}
	if (left > 0)
		stream->runs[--stream->first_run].rows = left;
	count_batch(stream, decision, &report);

	int64_t fed = draw_rows(&simulation->random, report.processed, 1 - stream->held_back);

	if (stream->next != NULL)
		engine_fed(simulation->engine, stream->flow, stream->next->flow, fed);
	engine_done(simulation->engine, stream->flow, &report);
	if (stream->next != NULL)
		commit_rows(simulation, stream->next, report.ended_us, fed);
	if (simulation->on_batch != NULL)
		simulation->on_batch(simulation, decision, &report);
}

static void
tick(Simulation *simulation)
{
	if (!engine_tick(simulation->engine, simulation->now_us, &simulation->sample))
		return;
	simulation->next_tick_us = simulation->now_us + simulation->period_us;
	if (simulation->on_period != NULL)
		simulation->on_period(simulation, &simulation->sample);
}

void
simulation_run(Simulation *simulation, int64_t until_us)
{
	while (simulation->now_us < until_us)
	{
		Decision decision;

		tick(simulation);
		decision = engine_next(simulation->engine, simulation->now_us, false);
		if (decision.flow != NULL)
			run_batch(simulation, &decision);
		else
		{
			simulation->now_us = decision.wake_us < until_us ? decision.wake_us : until_us;
			if (simulation->now_us > simulation->next_tick_us)
				simulation->now_us = simulation->next_tick_us;
		}
	}
}

void
simulation_send(Simulation *simulation, SimulatedStream *stream, int64_t at_us, int64_t rows)
{
	simulation_run(simulation, at_us);
	commit_rows(simulation, stream, at_us, rows);
}
