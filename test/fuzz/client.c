/*
 * client.c
 *		Gives each of libFuzzer's inputs to the client's parsers: as a trace for a table with
 *		a column of each kind, and its first line as a time and as the value of each option.
 *
 * There is no server: the two functions of connection.h that columns.c needs are replaced.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/replay/columns.h"
#include "exits.h"

extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Rows as columns_sql returns them.  The first value also serves as the table's name. */
static char *table[][3] = {{"time", "time", "t"},
						   {"start_date", "start_date", "t"},
						   {"born", "born", "d"},
						   {"size", "size", "i"},
						   {"amount", "amount", "n"},
						   {"page_name", "page_name", "s"},
						   {"PageName", "\"PageName\"", "s"},
						   {"tags", "tags", "o"}};
static PGresult *answer;

/* One result answers every query, and is never freed. */
void
PQclear(PGresult *result)
{
}

PGresult *
connection_query(PGconn *connection, const char *sql, const char *parameter)
{
	PGresAttDesc fields[3] = {{.name = "name"}, {.name = "quoted"}, {.name = "type"}};

	if (answer != NULL)
		return answer;
	answer = PQmakeEmptyPGresult(NULL, PGRES_TUPLES_OK);
	PQsetResultAttrs(answer, CLI_LENGTH(fields), fields);
	for (int row = 0; row < CLI_LENGTH(table); row++)
	{
		for (int i = 0; i < CLI_LENGTH(fields); i++)
			PQsetvalue(answer, row, i, table[row][i], (int) strlen(table[row][i]));
	}
	return answer;
}

int
connection_report(PGconn *connection, const PGresult *result)
{
	abort();
}

static void
read_trace(const char *path)
{
	Trace *trace = trace_open(path, NULL);
	Columns *columns = columns_open(NULL, "t", trace, &(ColumnOptions){0});

	trace_survey(trace, columns_check, columns);
	columns_close(columns);
	trace_close(trace);
}

/* What moment_format() writes must fit, for every moment that can be read. */
static void
read_moment(const char *text)
{
	static const double units_us[] = {0, 1e-3, 86400e6, 1};

	for (int order = DATE_ORDER_UNKNOWN; order <= DATE_ORDER_YMD; order++)
	{
		MomentStyle style = {.date_order = (DateOrder) order, .unit_us = units_us[order]};
		Moment moment;
		char written[MOMENT_TEXT_BYTES];

		if (moment_parse(text, &style, &moment) != MOMENT_OK)
			continue;
		moment_format(&moment, written);
		if (strlen(written) + 1 >= sizeof(written))
			abort();
	}
}

static void
read_number(const char *text)
{
	option_number("--rate", text, 1e-3, 1e8);
}

static void
read_integer(const char *text)
{
	option_integer("--keys", text, 1, INT64_MAX);
}

static void
read_duration(const char *text)
{
	if (option_duration_us("--tick", text) < 1)
		abort();
}

static void
read_unit(const char *text)
{
	trace_option(&(TraceOptions){0}, OPTION_TIME_UNIT, text);
}

static void
read_delimiter(const char *text)
{
	trace_option(&(TraceOptions){0}, OPTION_DELIMITER, text);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const readers[])(const char *) = {read_moment,   read_number, read_integer,
													read_duration, read_unit,   read_delimiter};
	int fd = memfd_create("trace", 0);
	char *line = strndup((const char *) data, size);
	char path[32];

	if (fd < 0 || line == NULL || write(fd, data, size) != (ssize_t) size)
		abort();
	snprintf(path, sizeof(path), "/dev/fd/%d", fd);
	run_catching_exit(read_trace, path);
	close(fd);

	line[strcspn(line, "\n")] = '\0';
	for (int i = 0; i < CLI_LENGTH(readers); i++)
		run_catching_exit(readers[i], line);
	free(line);
	return 0;
}
