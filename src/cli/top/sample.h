/*
 * sample.h
 *		Reads the statistics views without blocking, and reconnects when it has to.
 */
#ifndef DSQOS_CLI_TOP_SAMPLE_H
#define DSQOS_CLI_TOP_SAMPLE_H

#include <poll.h>

#include "cli/connection.h"

/* The columns of a sample's results. */
enum
{
	STREAM_NAME,
	STREAM_STATE,
	STREAM_RATE,
	STREAM_BACKLOG,
	STREAM_SHED_FACTOR,
	STREAM_P50_MS,
	STREAM_P99_MS,
	STREAM_DEADLINE_MS,
	STREAM_OLDEST_MS,
	STREAM_PROCESSED,
	STREAM_SHED,
	STREAM_MISSED,
	STREAM_FAILED
};

enum
{
	WORKER_NUMBER,
	WORKER_PID,
	WORKER_CONTROLLER,
	WORKER_BUSY,
	WORKER_LOAD,
	WORKER_SHED_FACTOR,
	WORKER_MISS_RATIO
};

enum
{
	HISTORY_WORKER,
	HISTORY_LOAD,
	HISTORY_SHED_FACTOR
};

/* All NULL when there is none. */
typedef struct Sample
{
	PGresult *streams;
	PGresult *workers;
	PGresult *history; /* newest first */
	PGresult *notes;   /* lines of text about time, the gravest first */
} Sample;

typedef enum SamplerPhase
{
	SAMPLER_IDLE,
	SAMPLER_CONNECTING,
	SAMPLER_READING
} SamplerPhase;

/* Start with the options, an open connection, and zeroes. */
typedef struct Sampler
{
	const ConnectionOptions *options;
	PGconn *connection;
	SamplerPhase phase;
	short awaited; /* poll() events */
	int64_t asked_us;
	Sample partial;
	int results_seen;
	char *partial_problem;

	/* The outcome of the last attempt: a sample, or why there is none. */
	Sample sample;
	char *problem;
} Sampler;

/* Starts an attempt, unless one is under way. */
extern void sampler_ask(Sampler *sampler);

/* What to wait for before sampler_advance(); the descriptor is -1 when idle. */
extern struct pollfd sampler_awaited(const Sampler *sampler);

/* Returns true when the attempt has ended. */
extern bool sampler_advance(Sampler *sampler);

extern void sampler_close(Sampler *sampler);

/* NAN for NULL. */
extern double sample_number(const PGresult *result, int row, int column);

#endif
