/*
 * scene.h
 *		A few streams on a simulated worker, under Poisson load that a test can change.
 */
#ifndef DSQOS_TEST_SCENE_H
#define DSQOS_TEST_SCENE_H

#include "sim/arrivals.h"
#include "sim/simulation.h"
#include "unit.h"

#define SCENE_STREAMS 8
#define ROW_US 20.0

typedef struct Actor
{
	SimulatedStream stream; /* first, so that a flow's owner is its actor */
	Arrivals arrivals;
	int64_t from_us;
	int64_t next_us;

	/* Since it was added, or since actor_forget(). */
	int64_t last_shed_us;
	int64_t last_miss_us;
	int64_t last_batch_us;
	int64_t longest_batch_us;
	int64_t longest_gap_us;
	int64_t most_rows;
	double least_keep;
	double least_frequency;
} Actor;

typedef struct Scene
{
	Simulation simulation;
	Actor actors[SCENE_STREAMS];
	int count;
} Scene;

static const SimulatedWorker quiet_worker = {.fixed_us = 100, .take_us = 0.06};

static inline EngineConfig
config_with(ControllerKind controller)
{
	return (EngineConfig){.controller = controller,
						  .target_utilization = 0.9,
						  .control_period_us = 250 * MS,
						  .pi_alpha = 0.5,
						  .pi_beta = 0.15,
						  .pi_window = 4};
}

static inline FlowSpec
spec_with(int64_t deadline_us, double max_loss)
{
	return (FlowSpec){.deadline_us = deadline_us,
					  .batch_timeout_us = 5 * SECOND,
					  .max_loss = max_loss,
					  .priority = 1,
					  .min_frequency = 1,
					  .loss_step = 0.1,
					  .frequency_step = 0.1};
}

static inline int64_t
greater(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

/* Also checks what must hold for every decision. */
static inline void
watch_batch(Simulation *simulation, const Decision *decision, const BatchReport *report)
{
	Actor *actor = flow_owner(decision->flow);

	assert_between(decision->keep, fmax(1 - actor->stream.spec.max_loss, 0.001) - 1e-12, 1);
	assert_between(decision->frequency, actor->stream.spec.min_frequency - 1e-12, 1);
	assert_between(report->taken, 1, decision->rows);

	if (report->shed > 0)
		actor->last_shed_us = report->ended_us;
	if (report->late + report->expired > 0)
		actor->last_miss_us = report->ended_us;
	actor->longest_gap_us = greater(actor->longest_gap_us, report->ended_us - actor->last_batch_us);
	actor->last_batch_us = report->ended_us;
	actor->longest_batch_us =
		greater(actor->longest_batch_us, report->ended_us - report->started_us);
	actor->most_rows = greater(actor->most_rows, report->taken);
	actor->least_keep = fmin(actor->least_keep, decision->keep);
	actor->least_frequency = fmin(actor->least_frequency, decision->frequency);
}

static inline void
scene_start_with(Scene *scene, EngineConfig config, const SimulatedWorker *worker, uint64_t seed)
{
	scene->count = 0;
	assert_true(simulation_start(&scene->simulation, &config, worker, seed));
	scene->simulation.on_batch = watch_batch;
}

static inline void
scene_start(Scene *scene, ControllerKind controller)
{
	scene_start_with(scene, config_with(controller), &simulated_busy_worker, 1);
}

static inline void
actor_forget(Scene *scene, Actor *actor)
{
	actor->stream.counts = (SimulatedCounts){0};
	actor->stream.latency = (LatencyHistogram){0};
	actor->last_shed_us = actor->last_miss_us = 0;
	actor->longest_batch_us = actor->longest_gap_us = actor->most_rows = 0;
	actor->last_batch_us = scene->simulation.now_us;
	actor->least_keep = actor->least_frequency = 1;
}

/* From now on, as a multiple of capacity at the stream's present cost. */
static inline void
actor_load(Scene *scene, Actor *actor, double load)
{
	actor->next_us = TIME_NEVER;
	if (load <= 0)
		return;
	arrivals_poisson(&actor->arrivals, load * 1e6 / actor->stream.row_us,
					 random_bits(&scene->simulation.random));
	actor->from_us = scene->simulation.now_us;
	actor->next_us = actor->from_us + arrivals_next_us(&actor->arrivals);
}

static inline Actor *
scene_add(Scene *scene, FlowSpec spec, double row_us, double load)
{
	Actor *actor = &scene->actors[scene->count++];

	*actor = (Actor){.stream = {.row_us = row_us}};
	assert_true(simulation_add(&scene->simulation, &actor->stream, &spec));
	actor_forget(scene, actor);
	actor_load(scene, actor, load);
	return actor;
}

static inline void
scene_run(Scene *scene, int64_t until_us)
{
	while (scene->count > 0)
	{
		Actor *first = &scene->actors[0];

		for (int i = 1; i < scene->count; i++)
			if (scene->actors[i].next_us < first->next_us)
				first = &scene->actors[i];
		if (first->next_us >= until_us)
			break;
		simulation_send(&scene->simulation, &first->stream, first->next_us, 1);
		first->next_us = first->from_us + arrivals_next_us(&first->arrivals);
	}
	simulation_run(&scene->simulation, until_us);
}

static inline void
scene_commit(Scene *scene, Actor *actor, int64_t rows)
{
	simulation_send(&scene->simulation, &actor->stream, scene->simulation.now_us, rows);
}

static inline void
scene_end(Scene *scene)
{
	assert_false(scene->simulation.out_of_memory);
	for (int i = 0; i < scene->count; i++)
		simulation_remove(&scene->simulation, &scene->actors[i].stream);
	simulation_end(&scene->simulation);
}

static inline FlowStatus
actor_status(const Scene *scene, const Actor *actor)
{
	return flow_status(actor->stream.flow, scene->simulation.now_us);
}

/* Not a number if no row has been handled, so that no check passes on nothing. */
static inline double
late_share(const Actor *actor)
{
	const SimulatedCounts *counts = &actor->stream.counts;

	return (double) (counts->late + counts->expired) /
		   (double) (counts->processed + counts->expired);
}

static inline double
shed_share(const Actor *actor)
{
	const SimulatedCounts *counts = &actor->stream.counts;

	return (double) counts->shed / (double) (counts->processed + counts->shed);
}

#endif
