/*
 * delivery.c
 *		Commits a batch of lines to a stream once, through full streams and lost connections.
 *
 * A transaction's ID is fetched before its COMMIT is sent, so that the server can say later
 * what became of it.  Nothing is kept in the session, which may be a pooler's.
 */
#include "cli/pipe/delivery.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/pipe/totals.h"

#define MIN_PAUSE_US 20000
#define MAX_PAUSE_US 1000000
#define WARNING_EVERY_US 10000000

/* The time limit ends a transaction whose client is cut off, so that its fate becomes known. */
#define BEGIN_SQL                                                                                  \
	"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '30s'"

/*
 * After a crash or a failover, an ID that had not reached the WAL is given out again.  Both
 * discard the statistics, so the time of their reset names a span in which IDs are unique.
 */
#define ERA_SQL "(SELECT extract(epoch FROM stats_reset)::text FROM pg_catalog.pg_stat_archiver)"
#define IDENTITY_SQL "pg_catalog.pg_current_xact_id(), " ERA_SQL
#define STATUS_SQL "SELECT CASE WHEN " ERA_SQL " = $2 THEN pg_catalog.pg_xact_status($1) END"

#define STORE_TOGETHER_SQL "SELECT dsqos.ingest($1, $2), " IDENTITY_SQL
#define STORE_EACH_SQL                                                                             \
	"SELECT dsqos.ingest($1, ARRAY[line]), " IDENTITY_SQL " FROM pg_catalog.unnest($2::text[]) line"

/* Neighbouring lines of a batch, which share a transaction. */
typedef struct Part
{
	LineBatch *batch;
	int first;
	int count;
} Part;

typedef enum Remedy
{
	REMEDY_NONE,
	REMEDY_WAIT,
	REMEDY_RECONNECT,
	REMEDY_FEWER_LINES,
	REMEDY_REFUSE_LINE
} Remedy;

static Remedy
remedy_for(const PGresult *error)
{
	static const struct
	{
		const char *sqlstate; /* or its start */
		Remedy remedy;
	} remedies[] = {
		{"08", REMEDY_RECONNECT},      /* also a pooler's errors */
		{"2200H", REMEDY_NONE},        /* a sequence at its end, which no line is to blame for */
		{"22", REMEDY_REFUSE_LINE},    /* a character that the database's encoding lacks */
		{"23", REMEDY_REFUSE_LINE},    /* a deferred constraint */
		{"25006", REMEDY_RECONNECT},   /* a standby */
		{"40", REMEDY_WAIT},           /* a deadlock */
		{"53", REMEDY_WAIT},           /* a full stream or disk */
		{"55006", REMEDY_WAIT},        /* an object in use */
		{"55P03", REMEDY_WAIT},        /* lock_timeout */
		{"57014", REMEDY_FEWER_LINES}, /* statement_timeout */
		{"P0", REMEDY_REFUSE_LINE},    /* a deferred trigger's RAISE */
	};
	const char *severity = PQresultErrorField(error, PG_DIAG_SEVERITY_NONLOCALIZED);
	const char *sqlstate = PQresultErrorField(error, PG_DIAG_SQLSTATE);

	if (severity == NULL || sqlstate == NULL || strcmp(severity, "ERROR") != 0)
		return REMEDY_RECONNECT;
	for (int i = 0; i < CLI_LENGTH(remedies); i++)
		if (strncmp(sqlstate, remedies[i].sqlstate, strlen(remedies[i].sqlstate)) == 0)
			return remedies[i].remedy;
	return REMEDY_NONE;
}

static const char *
cause_of(const Delivery *delivery, const PGresult *error)
{
	const char *message = PQresultErrorField(error, PG_DIAG_MESSAGE_PRIMARY);

	return message != NULL ? message : PQerrorMessage(delivery->connection);
}

/* Reports the cause unless it is the last one again, and waits, for longer each time. */
static void
pause_for(Delivery *delivery, const char *cause)
{
	char *trouble = cli_format("%.*s", (int) strcspn(cause, "\n"), cause);

	if (delivery->last_trouble == NULL || strcmp(trouble, delivery->last_trouble) != 0)
		cli_warning("%s; trying again", trouble);
	free(delivery->last_trouble);
	delivery->last_trouble = trouble;
	delivery->pause_us = delivery->pause_us == 0 ? MIN_PAUSE_US : 2 * delivery->pause_us;
	if (delivery->pause_us > MAX_PAUSE_US)
		delivery->pause_us = MAX_PAUSE_US;
	usleep((useconds_t) delivery->pause_us);
}

static void
reconnect(Delivery *delivery, const PGresult *error)
{
	do
	{
		pause_for(delivery, cause_of(delivery, error));
		error = NULL;
		PQreset(delivery->connection);
	} while (PQstatus(delivery->connection) != CONNECTION_OK);
}

/* Returns whether the transaction that gave stored is known to have committed. */
static bool
find_out_if_committed(Delivery *delivery, Part part, const PGresult *stored)
{
	const char *identity[] = {PQgetvalue(stored, 0, 1), PQgetvalue(stored, 0, 2)};

	for (;;)
	{
		PGresult *answer =
			PQexecParams(delivery->connection, STATUS_SQL, 2, NULL, identity, NULL, NULL, 0);
		bool answered = PQresultStatus(answer) == PGRES_TUPLES_OK;
		const char *status = answered ? PQgetvalue(answer, 0, 0) : "";

		if (!answered && remedy_for(answer) == REMEDY_NONE)
			totals_exit(connection_report(delivery->connection, answer));
		else if (!answered)
			reconnect(delivery, answer);
		else if (strcmp(status, "in progress") == 0)
			pause_for(delivery, "the server has yet to finish the last commit");
		else
		{
			bool committed = strcmp(status, "committed") == 0;

			if (PQgetisnull(answer, 0, 0))
			{
				cli_warning("the server crashed or was replaced during a commit, so lines %" PRId64
							" to %" PRId64 " may be stored twice",
							part.batch->lines[part.first].number,
							part.batch->lines[part.first + part.count - 1].number);
				totals_add((Totals){.resent = part.count});
			}
			PQclear(answer);
			return committed;
		}
		PQclear(answer);
	}
}

/* The rows of the result's call of ingest(). */
static int64_t
rows_stored(const PGresult *stored, int call)
{
	return strtoll(PQgetvalue(stored, call, 0), NULL, 10);
}

/* ingest() returns only its rows.  Returns -1 if they do not show how many lines it rejected. */
static int64_t
count_rejected(Part part, const PGresult *stored)
{
	const BatchLine *lines = part.batch->lines + part.first;
	int64_t missing = -rows_stored(stored, 0);
	int64_t rejected = 0;
	bool has_array = false;

	if (PQntuples(stored) == part.count)
	{
		for (int i = 0; i < part.count; i++)
			rejected += lines[i].rows > 0 && rows_stored(stored, i) == 0;
		return rejected;
	}
	for (int i = 0; i < part.count; i++)
	{
		missing += lines[i].rows;
		has_array |= lines[i].rows > 1;
	}
	return missing < 0 || (missing > 0 && has_array) ? -1 : missing;
}

static void
count_committed(Delivery *delivery, Part part, const PGresult *stored)
{
	const BatchLine *lines = part.batch->lines + part.first;
	Totals change = {.lines = part.count,
					 .rejected = count_rejected(part, stored),
					 .batches = 1,
					 .last_line = lines[part.count - 1].number,
					 .unconfirmed = -part.count};

	for (int i = 0; i < PQntuples(stored); i++)
		change.rows += rows_stored(stored, i);
	totals_add(change);

	if (change.rejected > 0 && cli_now_us() >= delivery->warn_after_us)
	{
		cli_warning("%" PRId64 " rejected among lines %" PRId64 " to %" PRId64
					"; dsqos_dead_letters has the causes",
					change.rejected, lines[0].number, change.last_line);
		delivery->warn_after_us = cli_now_us() + WARNING_EVERY_US;
	}
	free(delivery->last_trouble);
	delivery->last_trouble = NULL;
	delivery->pause_us = 0;
}

/* Returns the result of store_sql, or the error of begin_sql. */
static PGresult *
begin_and_store(Delivery *delivery, const char *begin_sql, const char *store_sql)
{
	const char *values[] = {delivery->stream, delivery->array.data};
	const int lengths[] = {0, (int) delivery->array.length};
	const int binary[] = {false, true};
	PGresult *begun = PQexec(delivery->connection, begin_sql);

	if (PQresultStatus(begun) != PGRES_COMMAND_OK)
		return begun;
	PQclear(begun);
	return PQexecParams(delivery->connection, store_sql, 2, NULL, values, lengths, binary, 0);
}

static PGresult *
store(Delivery *delivery, Part part)
{
	batch_encode(part.batch, part.first, part.count, &delivery->array);

	PGresult *stored = begin_and_store(delivery, BEGIN_SQL, STORE_TOGETHER_SQL);

	if (PQresultStatus(stored) != PGRES_TUPLES_OK || count_rejected(part, stored) >= 0)
		return stored;
	PQclear(stored);
	return begin_and_store(delivery, "ROLLBACK; " BEGIN_SQL, STORE_EACH_SQL);
}

/* Returns whether it committed.  Otherwise sets *error, or leaves it NULL for a lost connection. */
static bool
commit(Delivery *delivery, Part part, const PGresult *stored, PGresult **error)
{
	totals_add((Totals){.unsent = -part.count, .unconfirmed = part.count});

	PGresult *result = PQexec(delivery->connection, "COMMIT");
	bool committed = PQresultStatus(result) == PGRES_COMMAND_OK;

	if (!committed && remedy_for(result) == REMEDY_RECONNECT)
	{
		reconnect(delivery, result);
		committed = find_out_if_committed(delivery, part, stored);
	}
	else if (!committed)
		*error = result;
	if (*error != result)
		PQclear(result);

	if (committed)
		count_committed(delivery, part, stored);
	else
		totals_add((Totals){.unsent = part.count, .unconfirmed = -part.count});
	return committed;
}

/* Returns as commit() does. */
static bool
try_transaction(Delivery *delivery, Part part, PGresult **error)
{
	PGresult *result = store(delivery, part);

	if (PQresultStatus(result) == PGRES_TUPLES_OK)
	{
		bool committed = commit(delivery, part, result, error);

		PQclear(result);
		return committed;
	}
	if (remedy_for(result) == REMEDY_RECONNECT)
	{
		reconnect(delivery, result);
		PQclear(result);
		return false;
	}
	PQclear(PQexec(delivery->connection, "ROLLBACK"));
	*error = result;
	return false;
}

/* Returns the number of lines to try next. */
static int
recover(Delivery *delivery, Part part, const PGresult *error)
{
	BatchLine *line = &part.batch->lines[part.first];
	Remedy remedy = remedy_for(error);

	if (remedy == REMEDY_NONE || (remedy == REMEDY_REFUSE_LINE && part.count == 1 && line->refused))
		totals_exit(connection_report(delivery->connection, error));
	if (remedy != REMEDY_REFUSE_LINE)
		pause_for(delivery, cause_of(delivery, error));
	else if (part.count == 1)
		batch_refuse(part.batch, line, cause_of(delivery, error));
	return remedy == REMEDY_WAIT ? part.count : (part.count + 1) / 2;
}

void
delivery_send(Delivery *delivery, LineBatch *batch)
{
	totals_add((Totals){.unsent = batch->count});
	for (Part part = {batch, 0, batch->count}; part.count > 0;)
	{
		PGresult *error = NULL;

		if (try_transaction(delivery, part, &error))
		{
			part.first += part.count;
			part.count = 2 * part.count < batch->count - part.first ? 2 * part.count
																	: batch->count - part.first;
		}
		else if (error != NULL)
			part.count = recover(delivery, part, error);
		PQclear(error);
	}
}

void
delivery_check(const Delivery *delivery)
{
	PGresult *found =
		connection_query(delivery->connection,
						 "SELECT FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n "
						 "ON n.oid = pronamespace WHERE nspname = 'dsqos' AND proname = 'ingest'",
						 NULL);

	if (PQntuples(found) == 0)
	{
		cli_error("database \"%s\" needs dsqos 0.2.0 or later: create or update the extension",
				  PQdb(delivery->connection));
		exit(EXIT_SERVER);
	}
	PQclear(found);
	PQclear(
		connection_query(delivery->connection, "SELECT dsqos.ingest($1, '{}')", delivery->stream));
}
