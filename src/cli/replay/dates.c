/*
 * dates.c
 *		Has the server parse those dates of one column that moment_parse() cannot.
 */
#include "cli/replay/dates.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/buffer.h"

#define BATCH_VALUES 4096
#define MAX_DATE_BYTES 256
#define ORDERS 3

/* The offset of the zone in parse_sql.  No place has it, so it marks a date with no zone. */
#define NO_ZONE_S 60

/* Arrays by order start at DATE_ORDER_DMY. */
typedef struct Answer
{
	int64_t line;
	Moment by_order[ORDERS];
} Answer;

struct Dates
{
	const Trace *trace;
	int column;
	MomentStyle style;
	bool ruled_out[ORDERS];
	Buffer texts; /* the batch: each value ends in a newline */
	Answer *batch;
	int count;
	char *doubts[ORDERS]; /* the first value that this order and the next read differently */
	int64_t doubt_lines[ORDERS];
	FILE *answers;  /* NULL while there are none */
	Answer current; /* the last one read back */
	int64_t asked_line;
};

/* By "UTC+2" people mean east of Greenwich, but the server follows POSIX and means west. */
static const char parse_sql[] =
	"BEGIN; SET LOCAL DateStyle = %s; SET LOCAL TIME ZONE INTERVAL '00:01' HOUR TO MINUTE;"
	"SELECT (extract(epoch FROM v::timestamptz) * 1000000)::int8,"
	"  extract(epoch FROM v::timestamp)::int8 - extract(epoch FROM v::timestamptz)::int8"
	" FROM pg_catalog.unnest(pg_catalog.string_to_array(pg_catalog.regexp_replace("
	"  %s, '(UTC|GMT)(?=[+-])| [(][a-z ]+[)]$', ' ', 'gin'), E'\\n')) v";

Dates *
dates_open(const Trace *trace, int column, MomentStyle style)
{
	Dates *dates = cli_alloc(sizeof(Dates));

	dates->trace = trace;
	dates->column = column;
	dates->style = style;
	return dates;
}

void
dates_close(Dates *dates)
{
	if (dates == NULL)
		return;
	if (dates->answers != NULL)
		fclose(dates->answers);
	for (int order = 0; order < ORDERS; order++)
		free(dates->doubts[order]);
	free(dates->texts.data);
	free(dates->batch);
	free(dates);
}

static _Noreturn void
fail_on_date(const Dates *dates, int64_t line, const char *text, MomentResult result)
{
	trace_fail(dates->trace, line, "\"%.80s\" in column \"%s\" %s", text,
			   trace_column_name(dates->trace, dates->column), moment_problem(result));
}

static _Noreturn void
fail_on_file(void)
{
	cli_fatal("could not keep the trace's dates in a temporary file: %s", strerror(errno));
}

/* The length of the batch's first values, with their newlines. */
static size_t
prefix_bytes(const Dates *dates, int count)
{
	const char *end = dates->texts.data;

	while (count-- > 0)
		end = strchr(end, '\n') + 1;
	return (size_t) (end - dates->texts.data);
}

static char *
batch_text(const Dates *dates, int index)
{
	const char *text = dates->texts.data + prefix_bytes(dates, index);

	return cli_format("%.*s", (int) strcspn(text, "\n"), text);
}

/* Parses the batch's first values in one order.  Returns false if any of them is no date. */
static bool
ask_server(Dates *dates, PGconn *connection, int order, int count)
{
	static const char *const styles[ORDERS] = {"DMY", "MDY", "YMD"};
	char *literal = PQescapeLiteral(connection, dates->texts.data, prefix_bytes(dates, count) - 1);

	if (literal == NULL)
		return false;

	char *sql = cli_format(parse_sql, styles[order], literal);
	PGresult *result = PQexec(connection, sql);
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	bool parsed = PQresultStatus(result) == PGRES_TUPLES_OK;

	/* Class 22 is bad data; 0A000 is for a value such as "infinity". */
	if (!parsed && (state == NULL || (strncmp(state, "22", 2) != 0 && strcmp(state, "0A000") != 0)))
		exit(connection_report(connection, result));
	for (int i = 0; parsed && i < count; i++)
	{
		Moment moment = {.kind = MOMENT_ZONED,
						 .us = strtoll(PQgetvalue(result, i, 0), NULL, 10),
						 .zone_s = (int) strtol(PQgetvalue(result, i, 1), NULL, 10)};

		parsed = fabsl((long double) moment.us) < MAX_MOMENT_US;
		if (parsed && moment.zone_s == NO_ZONE_S)
			moment = (Moment){.kind = MOMENT_LOCAL, .us = moment.us + NO_ZONE_S * INT64_C(1000000)};
		dates->batch[i].by_order[order] = moment;
	}
	PQclear(result);
	PQclear(PQexec(connection, "ROLLBACK"));
	PQfreemem(literal);
	free(sql);
	return parsed;
}

/* The first order that fits every value so far, or ORDERS. */
static int
first_order(const Dates *dates)
{
	int order = 0;

	while (order < ORDERS && dates->ruled_out[order])
		order++;
	return order;
}

/* The server does not say which value it refused, so this bisects for the last order to fail. */
static _Noreturn void
fail_on_batch(Dates *dates, PGconn *connection, const bool *tried)
{
	int good = 0;

	for (int order = 0; order < ORDERS; order++)
	{
		for (int bad = dates->count; tried[order] && bad - good > 1;)
		{
			int middle = (good + bad) / 2;

			if (ask_server(dates, connection, order, middle))
				good = middle;
			else
				bad = middle;
		}
	}
	fail_on_date(dates, dates->batch[good].line, batch_text(dates, good), MOMENT_INVALID);
}

static void
note_doubts(Dates *dates)
{
	for (int order = 0; order < ORDERS; order++)
	{
		int next = (order + 1) % ORDERS;

		if (dates->ruled_out[order] || dates->ruled_out[next])
			continue;
		for (int i = 0; i < dates->count && dates->doubts[order] == NULL; i++)
		{
			if (dates->batch[i].by_order[order].us == dates->batch[i].by_order[next].us)
				continue;
			dates->doubts[order] = batch_text(dates, i);
			dates->doubt_lines[order] = dates->batch[i].line;
		}
	}
}

/* Whether --date-order, or a date that moment_parse() has read, leaves this order open. */
static bool
style_allows(const Dates *dates, int order)
{
	return dates->style.date_order == DATE_ORDER_UNKNOWN ||
		   (int) dates->style.date_order == DATE_ORDER_DMY + order;
}

static void
send_batch(Dates *dates, PGconn *connection)
{
	bool tried[ORDERS];

	for (int order = 0; order < ORDERS; order++)
	{
		tried[order] = !dates->ruled_out[order] && style_allows(dates, order);
		dates->ruled_out[order] =
			!tried[order] || !ask_server(dates, connection, order, dates->count);
	}
	if (first_order(dates) == ORDERS)
		fail_on_batch(dates, connection, tried);
	note_doubts(dates);
	if (dates->answers == NULL && (dates->answers = tmpfile()) == NULL)
		fail_on_file();
	if (fwrite(dates->batch, sizeof(Answer), (size_t) dates->count, dates->answers) !=
		(size_t) dates->count)
		fail_on_file();
	dates->count = 0;
	dates->texts.length = 0;
}

void
dates_add(Dates *dates, PGconn *connection, int64_t line, const char *text)
{
	Moment moment;
	MomentResult result = moment_parse(text, &dates->style, &moment);

	if ((result != MOMENT_INVALID && result != MOMENT_UNKNOWN_ORDER) ||
		strpbrk(text, "0123456789") == NULL)
		return;
	if (strlen(text) > MAX_DATE_BYTES || strchr(text, '\n') != NULL)
		fail_on_date(dates, line, text, MOMENT_INVALID);
	if (dates->batch == NULL)
		dates->batch = cli_alloc(BATCH_VALUES * sizeof(Answer));
	dates->batch[dates->count++].line = line;
	buffer_append_text(&dates->texts, text);
	buffer_append_text(&dates->texts, "\n");
	if (dates->count == BATCH_VALUES)
		send_batch(dates, connection);
}

void
dates_finish(Dates *dates, PGconn *connection)
{
	if (dates->count > 0)
		send_batch(dates, connection);
	for (int order = 0; order < ORDERS; order++)
		dates->ruled_out[order] |= !style_allows(dates, order);
	if (first_order(dates) == ORDERS)
		cli_fatal(
			"%s: column \"%s\" has dates with the day, month and year in different orders; write them like 2024-01-31",
			trace_name(dates->trace), trace_column_name(dates->trace, dates->column));
	for (int order = 0; order < ORDERS; order++)
	{
		if (dates->doubts[order] != NULL && !dates->ruled_out[order] &&
			!dates->ruled_out[(order + 1) % ORDERS])
			fail_on_date(dates, dates->doubt_lines[order], dates->doubts[order],
						 MOMENT_UNKNOWN_ORDER);
	}
	if (dates->answers != NULL && fflush(dates->answers) != 0)
		fail_on_file();
	dates->asked_line = INT64_MAX;
}

MomentResult
dates_parse(void *argument, int64_t line, const char *text, MomentStyle *style, Moment *moment)
{
	Dates *dates = argument;

	if (dates->answers == NULL)
		return moment_parse(text, style, moment);
	if (line < dates->asked_line)
	{
		if (fseek(dates->answers, 0, SEEK_SET) != 0)
			fail_on_file();
		dates->current.line = 0;
	}
	dates->asked_line = line;
	while (dates->current.line < line)
	{
		if (fread(&dates->current, sizeof(Answer), 1, dates->answers) != 1)
			dates->current.line = INT64_MAX;
	}
	if (ferror(dates->answers))
		fail_on_file();
	if (dates->current.line != line)
		return moment_parse(text, style, moment);
	*moment = dates->current.by_order[first_order(dates)];
	return MOMENT_OK;
}
