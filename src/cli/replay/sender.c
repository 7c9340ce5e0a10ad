/*
 * sender.c
 *		Sends a schedule's rows on time, without ever waiting for the server.
 *
 * Each batch is one statement and one transaction, and one is in flight at a time, which
 * keeps the rows in order.  A slow server never shifts the schedule: the rows that fall due
 * meanwhile go in the next batches, or are given up once they are too late.
 * Times here count from the start of the run.
 */
#include "cli/replay/sender.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define MAX_BATCH_BYTES ((size_t) 1024 * 1024)
#define UPKEEP_US 100000
#define STOP_GRACE_US 1000000
#define CANCEL_GRACE_S 2

typedef enum Phase
{
	PHASE_IDLE,
	PHASE_OPENING,   /* COPY is asked for, and has no rows yet */
	PHASE_COMMITTING /* the batch is with libpq or the server */
} Phase;

typedef struct Batch
{
	Buffer data;
	int64_t *lines; /* each row's line in the trace */
	int64_t rows;
	int64_t first_due_us;
	double total_due_us;
	int64_t sent_us;
} Batch;

typedef struct Sender
{
	PGconn *connection;
	Schedule *schedule;
	Columns *columns;
	SenderOptions options;
	int64_t start_us;      /* on the steady clock */
	int64_t start_wall_us; /* from 1970 */
	Phase phase;
	Batch batch;
	int64_t next_tick_us;
	int64_t progress_us;
	int64_t stopped_us; /* when a signal was noticed, or 0 */
	int status;

	int64_t sent;
	int64_t unsent;
	int64_t batches;
	int64_t max_lag_us;
	double total_lag_us;
} Sender;

static volatile sig_atomic_t stop_signal = 0;
static volatile sig_atomic_t final_status = 0;

static void
note_signal(int signal_number)
{
	stop_signal = signal_number;
}

static void
exit_now(int signal_number)
{
	(void) signal_number;
	_exit(final_status);
}

static int64_t
elapsed_us(const Sender *sender)
{
	return cli_now_us() - sender->start_us;
}

static int64_t
min_us(int64_t one, int64_t other)
{
	return one < other ? one : other;
}

static void
fail_connection(Sender *sender)
{
	sender->status = connection_report(sender->connection, NULL);
}

/* COPY names the row by its place in the batch, which means nothing to the file's owner. */
static void
name_trace_line(const Sender *sender, const PGresult *result)
{
	const char *context = PQresultErrorField(result, PG_DIAG_CONTEXT);
	const char *place = context != NULL ? strstr(context, "COPY ") : NULL;
	const Trace *trace = sender->schedule->trace;
	const Batch *batch = &sender->batch;

	if (trace == NULL || batch->rows == 0)
		return;
	place = place != NULL ? strstr(place, ", line ") : NULL;

	int64_t row = place != NULL ? strtoll(place + strlen(", line "), NULL, 10) : 0;

	if (row >= 1 && row <= batch->rows)
		cli_error("%s, line %" PRId64 ": the server refused the row", trace_name(trace),
				  batch->lines[row - 1]);
	else
		cli_error("%s, lines %" PRId64 " to %" PRId64 ": the server refused the rows",
				  trace_name(trace), batch->lines[0], batch->lines[batch->rows - 1]);
}

static void
fail_statement(Sender *sender, const PGresult *result)
{
	sender->status = connection_report(sender->connection, result);
	if (sender->status != EXIT_SERVER)
		return;
	name_trace_line(sender, result);
	if (strcmp(PQresultErrorField(result, PG_DIAG_SQLSTATE), "22021") == 0)
		cli_error("save the file as UTF-8, or name its encoding, as in PGCLIENTENCODING=WIN1252");
	sender->unsent += sender->batch.rows;
	sender->batch.rows = 0;
	sender->phase = PHASE_IDLE;
}

static void
fill_batch(Sender *sender)
{
	Schedule *schedule = sender->schedule;
	Batch *batch = &sender->batch;

	batch->sent_us = elapsed_us(sender);
	batch->first_due_us = schedule->due_us;
	batch->total_due_us = 0;
	batch->data.length = 0;
	columns_set_clock(sender->columns, sender->start_wall_us,
					  sender->start_wall_us + batch->sent_us);
	while (schedule->due_us <= batch->sent_us && batch->rows < sender->options.batch_rows &&
		   batch->data.length < MAX_BATCH_BYTES)
	{
		columns_write(sender->columns, schedule, &batch->data);
		batch->lines[batch->rows++] = schedule->row.line;
		batch->total_due_us += (double) schedule->due_us;
		schedule_advance(schedule);
	}
	if (schedule->due_us <= batch->sent_us)
		sender->next_tick_us = 0;
	sender->phase = PHASE_COMMITTING;
}

static void
begin_statement(Sender *sender, int64_t now_us)
{
	const char *copy = columns_copy_statement(sender->columns);
	char *insert = NULL;

	sender->next_tick_us = now_us + sender->options.tick_us;
	sender->phase = PHASE_OPENING;
	if (copy == NULL)
	{
		fill_batch(sender);
		insert = cli_format("INSERT INTO %s SELECT FROM pg_catalog.generate_series(1, %" PRId64 ")",
							columns_table(sender->columns), sender->batch.rows);
	}
	if (!PQsendQuery(sender->connection, copy != NULL ? copy : insert))
		fail_connection(sender);
	free(insert);
}

/* The rows are made only now, so that their send time leaves out any wait for a lock. */
static void
send_copy_data(Sender *sender)
{
	const Buffer *data = &sender->batch.data;

	fill_batch(sender);
	if (PQputCopyData(sender->connection, data->data, (int) data->length) != 1 ||
		PQputCopyEnd(sender->connection, NULL) != 1)
		fail_connection(sender);
}

static void
count_batch(Sender *sender)
{
	Batch *batch = &sender->batch;
	int64_t now_us = elapsed_us(sender);

	if (batch->rows > 0 && now_us - batch->first_due_us > sender->max_lag_us)
		sender->max_lag_us = now_us - batch->first_due_us;
	sender->total_lag_us += (double) now_us * (double) batch->rows - batch->total_due_us;
	sender->sent += batch->rows;
	sender->batches += batch->rows > 0;
	batch->rows = 0;
}

static void
take_results(Sender *sender)
{
	bool alive = PQconsumeInput(sender->connection);

	while (sender->status == 0 && sender->phase != PHASE_IDLE && !PQisBusy(sender->connection))
	{
		PGresult *result = PQgetResult(sender->connection);

		if (result == NULL)
			sender->phase = PHASE_IDLE;
		else if (PQresultStatus(result) == PGRES_COPY_IN)
			send_copy_data(sender);
		else if (PQresultStatus(result) == PGRES_COMMAND_OK)
			count_batch(sender);
		else
			fail_statement(sender, result);
		PQclear(result);
	}
	if (!alive && sender->status == 0)
		fail_connection(sender);
}

static int64_t
next_statement_us(const Sender *sender)
{
	int64_t due_us = sender->schedule->due_us;

	return due_us > sender->next_tick_us ? due_us : sender->next_tick_us;
}

/* Sleeps until the server has something to say or there is something to do. */
static void
wait_for_event(Sender *sender)
{
	int unflushed = PQflush(sender->connection);
	int64_t now_us = elapsed_us(sender);
	int64_t wake_us = now_us + UPKEEP_US;
	struct pollfd socket = {.fd = PQsocket(sender->connection),
							.events = (short) (POLLIN | (unflushed > 0 ? POLLOUT : 0))};

	if (unflushed < 0)
	{
		fail_connection(sender);
		return;
	}
	if (sender->phase == PHASE_IDLE)
		wake_us =
			min_us(wake_us, sender->schedule->due_us == SCHEDULE_OVER ? sender->options.length_us
																	  : next_statement_us(sender));

	/* PQflush() may itself have read the answer. */
	else if (!PQisBusy(sender->connection))
		wake_us = now_us;

	struct timespec timeout = {.tv_nsec = wake_us > now_us ? (wake_us - now_us) * 1000 : 0};

	if (ppoll(&socket, 1, &timeout, NULL) > 0 || wake_us == now_us)
		take_results(sender);
}

static void
give_up_late_rows(Sender *sender, int64_t now_us)
{
	while (sender->schedule->due_us < now_us - sender->options.max_lag_us && !stop_signal)
	{
		sender->unsent++;
		schedule_advance(sender->schedule);
	}
}

static void
show_progress(Sender *sender, int64_t now_us)
{
	const SenderOptions *options = &sender->options;
	int64_t due_us = sender->batch.rows > 0 ? sender->batch.first_due_us : sender->schedule->due_us;
	double share = options->length_us > 0 ? (double) now_us / (double) options->length_us
										  : (double) sender->sent / (double) options->expected_rows;

	if (!options->progress || now_us < sender->progress_us + 2 * (int64_t) UPKEEP_US)
		return;
	sender->progress_us = now_us;
	cli_progress("%3.0f%%  %" PRId64 " rows sent, %.0f a second, %.0f ms behind",
				 share < 1 ? 100 * share : 100, sender->sent,
				 (double) sender->sent * 1e6 / (double) now_us,
				 due_us < now_us ? (double) (now_us - due_us) / 1000 : 0);
}

static bool
finished(Sender *sender, int64_t now_us)
{
	bool in_flight = sender->batch.rows > 0;

	if (stop_signal && sender->stopped_us == 0)
		sender->stopped_us = now_us;
	if (sender->status != 0)
		return true;
	if (stop_signal)
		return !in_flight || now_us - sender->stopped_us > STOP_GRACE_US;
	if (sender->schedule->due_us != SCHEDULE_OVER)
		return false;
	if (in_flight)
		return now_us - sender->batch.sent_us > sender->options.max_lag_us;
	return now_us >= sender->options.length_us;
}

static void
print_totals(const Sender *sender, int64_t cpu_us)
{
	double seconds = (double) (elapsed_us(sender) + 1) / 1e6;

	cli_progress_end();
	printf("sent=%" PRId64 " unsent=%" PRId64 " unconfirmed=%" PRId64 " batches=%" PRId64
		   " seconds=%.3f rate=%.1f lag_mean_ms=%.3f lag_max_ms=%.3f cpu_seconds=%.3f\n",
		   sender->sent, sender->unsent, sender->batch.rows, sender->batches, seconds,
		   (double) sender->sent / seconds,
		   sender->sent > 0 ? sender->total_lag_us / (double) sender->sent / 1000 : 0,
		   (double) sender->max_lag_us / 1000, (double) cpu_us / 1e6);
	fflush(stdout);
}

/* A backend that waits for a lock would not notice us leave.  PQcancel() can itself hang. */
static void
cancel_statement(const Sender *sender)
{
	PGcancel *cancel = PQgetCancel(sender->connection);
	char ignored[256];

	if (cancel == NULL)
		return;
	final_status = sender->status;
	signal(SIGALRM, exit_now);
	alarm(CANCEL_GRACE_S);
	PQcancel(cancel, ignored, sizeof(ignored));
	alarm(0);
	PQfreeCancel(cancel);
}

int
sender_run(PGconn *connection, Schedule *schedule, Columns *columns, const SenderOptions *options)
{
	int64_t cpu_before_us = cli_clock_us(CLOCK_PROCESS_CPUTIME_ID);
	Sender sender = {.connection = connection,
					 .schedule = schedule,
					 .columns = columns,
					 .options = *options,
					 .start_us = cli_now_us(),
					 .start_wall_us = cli_clock_us(CLOCK_REALTIME),
					 .batch.lines = cli_alloc((size_t) options->batch_rows * sizeof(int64_t))};

	signal(SIGINT, note_signal);
	signal(SIGTERM, note_signal);
	PQsetnonblocking(connection, true);
	schedule_start(schedule);
	for (int64_t now_us = 0; !finished(&sender, now_us); now_us = elapsed_us(&sender))
	{
		give_up_late_rows(&sender, now_us);
		show_progress(&sender, now_us);
		if (sender.phase == PHASE_IDLE && now_us >= next_statement_us(&sender))
			begin_statement(&sender, now_us);
		if (sender.status == 0)
			wait_for_event(&sender);
	}
	print_totals(&sender, cli_clock_us(CLOCK_PROCESS_CPUTIME_ID) - cpu_before_us);

	if (sender.status == 0 && stop_signal)
		sender.status = 128 + stop_signal;
	if (sender.status == 0 && sender.unsent + sender.batch.rows > 0)
	{
		cli_error("the server fell more than %g s behind, so rows were given up; see --max-lag",
				  (double) options->max_lag_us / 1e6);
		sender.status = EXIT_SERVER;
	}
	if (sender.phase != PHASE_IDLE && sender.status != EXIT_SUCCESS &&
		sender.status != EXIT_CONNECTION)
		cancel_statement(&sender);
	free(sender.batch.lines);
	free(sender.batch.data.data);
	return sender.status;
}
