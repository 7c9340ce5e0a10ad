/*
 * options.h
 *		What "dsqos simulate" was asked to run.
 */
#ifndef DSQOS_CLI_SIMULATE_OPTIONS_H
#define DSQOS_CLI_SIMULATE_OPTIONS_H

#include "cli/trace/trace.h"
#include "sim/simulation.h"

#define MOST_CLASSES 16

/* Streams take its values in turn. */
typedef struct ClassList
{
	int count;
	double values[MOST_CLASSES];
} ClassList;

typedef enum RoadmapKind
{
	ROADMAP_NONE,
	ROADMAP_OWNER,
	ROADMAP_ARBITRARY
} RoadmapKind;

typedef enum ReportKind
{
	REPORT_SUMMARY,
	REPORT_STREAMS,
	REPORT_PERIODS
} ReportKind;

typedef struct SimulateOptions
{
	EngineConfig config;
	SimulatedWorker worker;
	bool paper;
	uint64_t seed;
	int64_t duration_us;
	int64_t warm_up_us;
	ReportKind report;

	double load;
	double bias; /* 0 for Poisson arrivals */
	const char *trace_path;
	TraceOptions trace;
	double speed; /* 0 to fit the whole trace into the duration */

	int streams; /* 0 for as many as make up the load */
	double row_us;
	ClassList deadlines_us;
	ClassList priorities;
	ClassList max_losses;
	bool drop_late;
	RoadmapKind roadmap;
	int64_t lifetime_us;  /* the mean; 0 for streams that last the whole run */
	int64_t admission_us; /* between a stream's requests; 0 for none, TIME_NEVER for only one */
} SimulateOptions;

extern SimulateOptions simulate_options_parse(int argc, char **argv);

#endif
