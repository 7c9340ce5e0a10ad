/*
 * simulation.h
 *		A simulated worker that drives a real Engine, for experiments and tests.
 *
 * It keeps every row's arrival time and counts for itself, so its figures do not
 * depend on the engine's estimates.  Time starts at 0.  A seed repeats a run.
 */
#ifndef DSQOS_SIM_SIMULATION_H
#define DSQOS_SIM_SIMULATION_H

#include <stddef.h>

#include "core/engine.h"
#include "core/latency.h"
#include "core/random.h"

typedef struct Simulation Simulation;
typedef struct SimulatedStream SimulatedStream;

/* All zeroes is a worker with no overhead and no noise. */
typedef struct SimulatedWorker
{
	int64_t most_rows; /* that a batch takes, expired ones aside; 0 for no limit */
	double fixed_us;
	double take_us;     /* for each row, processed or not */
	double planning_us; /* in a stream's first batch */
	double low_cost;    /* a batch's rows cost between 1 - low_cost ... */
	double high_cost;   /* ... and 1 + high_cost times their row_us */
	double stalls_per_s;
	double shortest_stall_us;
	double longest_stall_us;
} SimulatedWorker;

/* A real worker, on cores that it shares. */
extern const SimulatedWorker simulated_busy_worker;

typedef struct SimulatedCounts
{
	int64_t arrived;
	int64_t expired;
	int64_t filtered;
	int64_t shed;
	int64_t processed;
	int64_t late;
	int64_t batches;
	double offered_us;    /* what the rows that arrived would cost at full quality */
	double processed_us;  /* what those processed did, less overhead and noise */
	double sum_frequency; /* over the rows taken */
	double sum_weight;    /* over the rows processed */
	double variance;      /* of sum_weight, as estimated from those rows */
} SimulatedCounts;

typedef struct ArrivalRun
{
	int64_t at_us;
	int64_t rows;
} ArrivalRun;

/* The caller owns it, zeroes it, and may change the first group of fields at any time. */
struct SimulatedStream
{
	double row_us;
	double fixed_us;       /* on top of the worker's */
	double pass_exponent;  /* at frequency f, a row passes with chance f ^ this */
	SimulatedStream *next; /* is sent a row for each one processed ... */
	double held_back;      /* ... but for this share, on average */

	FlowSpec spec;
	Flow *flow;
	SimulatedCounts counts;
	LatencyHistogram latency;
	int64_t backlog_rows;
	bool planned;

	ArrivalRun *runs;
	size_t first_run;
	size_t end_run;
	size_t run_capacity;
};

struct Simulation
{
	/* Set by the caller after simulation_start(), if at all. */
	void (*on_period)(Simulation *simulation, const ControlSample *sample);
	void (*on_batch)(Simulation *simulation, const Decision *decision, const BatchReport *report);
	void *observer;

	Engine *engine;
	SimulatedWorker worker;
	Random random;
	int64_t now_us;
	int64_t period_us;
	int64_t next_tick_us;
	ControlSample sample; /* the latest */
	bool out_of_memory;   /* rows were lost, so the results are void */
};

/* These two return false when memory runs out. */
extern bool simulation_start(Simulation *simulation, const EngineConfig *config,
							 const SimulatedWorker *worker, uint64_t seed);
extern bool simulation_add(Simulation *simulation, SimulatedStream *stream, const FlowSpec *spec);

/* Removes the stream and frees its backlog.  Do so for each before simulation_end(). */
extern void simulation_remove(Simulation *simulation, SimulatedStream *stream);
extern void simulation_end(Simulation *simulation);

/* A batch that starts before until_us runs to its end. */
extern void simulation_run(Simulation *simulation, int64_t until_us);

/* Runs until at_us, which must not be before that of the last call, and commits rows then. */
extern void simulation_send(Simulation *simulation, SimulatedStream *stream, int64_t at_us,
							int64_t rows);

#endif
