/*
 * workload.h
 *		The streams of a simulated run, and the rows sent to them.
 */
#ifndef DSQOS_CLI_SIMULATE_WORKLOAD_H
#define DSQOS_CLI_SIMULATE_WORKLOAD_H

#include "cli/simulate/options.h"
#include "core/queue.h"
#include "sim/arrivals.h"
#include "sim/lifetimes.h"

typedef struct Source
{
	QueueEntry next_row; /* first, so that an entry leads to its source */
	SimulatedStream stream;
	FlowSpec wishes; /* the owner's, by which utility is scored */
	double rows_per_s;
	Lifetime life;
	Arrivals arrivals; /* counted from its birth */
	int64_t next_admission_us;
	bool refused;
	int64_t refused_rows;

	/* For the report. */
	SimulatedCounts reported;
	double utility;
} Source;

typedef struct Workload
{
	const SimulateOptions *options;
	Simulation simulation;
	Random random;
	Source *sources; /* in order of birth */
	int count;
	int capacity;
	int64_t counted_from_us;
	int64_t reported_us;
} Workload;

extern void workload_create(Workload *workload, const SimulateOptions *options);
extern void workload_destroy(Workload *workload);

/* Sends every row, and runs to the end of the duration. */
extern void workload_send(Workload *workload);

/* Runs on until no row waits. */
extern void workload_drain(Workload *workload);

#endif
