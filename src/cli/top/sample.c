/*
 * sample.c
 *		Reads the statistics views without blocking, and reconnects when it has to.
 */
#include "cli/top/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* PQconnectPoll() leaves timing out to its caller. */
#define CONNECT_TIMEOUT_US 10000000

/*
 * The views are in the extension's schema, which need not be on the path.  Sent as one
 * string, this is one transaction, so the setting is undone and suits a pooler.  A column that an
 * older catalog's view lacks is found in "absent" instead.
 */
static const char sample_sql[] =
	"SELECT pg_catalog.set_config('search_path', extnamespace::pg_catalog.regnamespace::text, true)"
	" FROM pg_catalog.pg_extension WHERE extname = 'dsqos';"
	"SELECT stream, state, rows_per_s, backlog, shed_factor, latency_p50_ms, latency_p99_ms,"
	" extract(epoch FROM deadline) * 1000.0, extract(epoch FROM oldest_waiting) * 1000.0,"
	" processed, shed, missed, failed FROM dsqos_stats;"
	"SELECT worker, pid, controller, utilization, requested_utilization, shed_factor, miss_ratio"
	" FROM dsqos_stats_controller ORDER BY worker;"
	"SELECT worker, requested_utilization, shed_factor FROM dsqos_stats_history ORDER BY at DESC;"
	"SELECT note FROM (SELECT NULL::text AS stall_cause, 0 AS future_rows, 0 AS stragglers) absent,"
	" LATERAL (SELECT rank, note FROM dsqos_stats, LATERAL (VALUES"
	"  (1, stream::text || ': watermark stalled: ' || stall_cause),"
	"  (2, stream::text || ': rows dated far ahead: ' || nullif(future_rows, 0))) n (rank, note)"
	"  UNION ALL SELECT 3, name || ': stragglers: ' || nullif(stragglers, 0)"
	"  FROM dsqos_stats_queries) notes WHERE note IS NOT NULL ORDER BY rank, note";

static void
clear_sample(Sample *sample)
{
	PQclear(sample->streams);
	PQclear(sample->workers);
	PQclear(sample->history);
	PQclear(sample->notes);
	*sample = (Sample){0};
}

/* The first cause is the real one. */
static void
note_problem(Sampler *sampler, const char *message)
{
	if (sampler->partial_problem == NULL)
		sampler->partial_problem = cli_format("%.*s", (int) strcspn(message, "\n"), message);
}

/* Old figures are not kept through a failure, where they would pass for current ones. */
static bool
end_attempt(Sampler *sampler)
{
	if (PQstatus(sampler->connection) != CONNECTION_OK)
		note_problem(sampler, PQerrorMessage(sampler->connection));
	if (sampler->partial_problem != NULL)
		clear_sample(&sampler->partial);
	clear_sample(&sampler->sample);
	free(sampler->problem);
	sampler->sample = sampler->partial;
	sampler->problem = sampler->partial_problem;
	sampler->partial = (Sample){0};
	sampler->partial_problem = NULL;
	sampler->phase = SAMPLER_IDLE;
	return true;
}

/* Returns true if that ended the attempt. */
static bool
send_query(Sampler *sampler)
{
	sampler->phase = SAMPLER_READING;
	sampler->awaited = POLLIN;
	sampler->results_seen = 0;
	if (PQsendQuery(sampler->connection, sample_sql))
		return false;
	note_problem(sampler, PQerrorMessage(sampler->connection));
	return end_attempt(sampler);
}

/* A notice on standard error would land in the middle of the screen. */
static void
ignore_notice(void *argument, const char *message)
{
	(void) argument;
	(void) message;
}

void
sampler_ask(Sampler *sampler)
{
	if (sampler->phase == SAMPLER_CONNECTING &&
		cli_now_us() - sampler->asked_us > CONNECT_TIMEOUT_US)
	{
		note_problem(sampler, "timed out connecting to the server");
		end_attempt(sampler);
	}
	if (sampler->phase != SAMPLER_IDLE)
		return;
	sampler->asked_us = cli_now_us();
	if (PQstatus(sampler->connection) != CONNECTION_OK)
	{
		PQfinish(sampler->connection);
		sampler->connection = connection_start(sampler->options);
		sampler->phase = SAMPLER_CONNECTING;
		sampler->awaited = POLLOUT;
	}
	PQsetNoticeProcessor(sampler->connection, ignore_notice, NULL);
	if (PQstatus(sampler->connection) == CONNECTION_BAD)
		end_attempt(sampler);
	else if (sampler->phase == SAMPLER_IDLE)
		send_query(sampler);
}

struct pollfd
sampler_awaited(const Sampler *sampler)
{
	return (struct pollfd){.fd =
							   sampler->phase == SAMPLER_IDLE ? -1 : PQsocket(sampler->connection),
						   .events = sampler->awaited};
}

static void
keep_result(Sampler *sampler, PGresult *result)
{
	PGresult **places[] = {&sampler->partial.streams, &sampler->partial.workers,
						   &sampler->partial.history, &sampler->partial.notes};
	const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	int position = sampler->results_seen++;

	if (PQresultStatus(result) != PGRES_TUPLES_OK)
		note_problem(sampler, message != NULL ? message : PQresultErrorMessage(result));
	else if (position == 0 && PQntuples(result) == 0)
		note_problem(sampler, "this database does not have dsqos; run CREATE EXTENSION dsqos");
	else if (position >= 1 && position <= CLI_LENGTH(places))
	{
		*places[position - 1] = result;
		return;
	}
	PQclear(result);
}

bool
sampler_advance(Sampler *sampler)
{
	if (sampler->phase == SAMPLER_CONNECTING)
	{
		PostgresPollingStatusType status = PQconnectPoll(sampler->connection);

		sampler->awaited = status == PGRES_POLLING_WRITING ? POLLOUT : POLLIN;
		if (status == PGRES_POLLING_FAILED)
			return end_attempt(sampler);
		return status == PGRES_POLLING_OK && send_query(sampler);
	}
	if (!PQconsumeInput(sampler->connection))
	{
		note_problem(sampler, "lost the connection to the server");
		return end_attempt(sampler);
	}
	while (!PQisBusy(sampler->connection))
	{
		PGresult *result = PQgetResult(sampler->connection);

		if (result == NULL)
			return end_attempt(sampler);
		keep_result(sampler, result);
	}
	return false;
}

void
sampler_close(Sampler *sampler)
{
	clear_sample(&sampler->sample);
	clear_sample(&sampler->partial);
	free(sampler->problem);
	free(sampler->partial_problem);
	PQfinish(sampler->connection);
}

double
sample_number(const PGresult *result, int row, int column)
{
	return PQgetisnull(result, row, column) ? NAN : strtod(PQgetvalue(result, row, column), NULL);
}
