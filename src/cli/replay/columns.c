/*
 * columns.c
 *		Decides what goes into each column of the target, and writes rows for COPY.
 *
 * The server parses the values.  Numbers and dates are checked here first, so that a
 * bad file fails before any row is sent, and because the server would settle an
 * ambiguous date silently by its DateStyle: see dates.h.
 */
#include "cli/replay/columns.h"

#include <stdlib.h>

#include "cli/replay/dates.h"
#include "cli/trace/header.h"

/* A number below this, in a timestamp column, counts from the start of the replay. */
#define MIN_EPOCH_US INT64_C(100000000000000)

/* One that starts above this is more likely a date, such as 240131. */
#define MAX_START_US INT64_C(100000000000)

typedef enum ValueType
{
	TYPE_INTEGER = 'i',
	TYPE_DECIMAL = 'n',
	TYPE_TIMESTAMP = 't',
	TYPE_DATE = 'd',
	TYPE_TEXT = 's',
	TYPE_OTHER = 'o'
} ValueType;

/* A column of the trace that has one in the table. */
typedef struct Mapping
{
	int field;
	ValueType type;
	int clock_field; /* the time of day for this date, if it has no column of its own; or -1 */
	Dates *dates;    /* for a date or a timestamp, unless it is the time column */
	MomentStyle style;
} Mapping;

struct Columns
{
	Trace *trace;
	ColumnOptions options;
	char *table;
	Buffer statement;
	Mapping *mappings;
	int mapping_count;
	Dates *times;  /* of the time column */
	Buffer joined; /* a date and its time of day */
	bool checked_start;
	uint64_t key_origin;
	int64_t start_us;
	char sent_text[MOMENT_TEXT_BYTES];
	Buffer mapped;       /* the mapped values of one row, kept for its copies */
	int64_t mapped_line; /* which row that is */
};

enum
{
	COLUMN_NAME,
	COLUMN_QUOTED,
	COLUMN_TYPE
};

static const char columns_sql[] =
	"SELECT attname, pg_catalog.quote_ident(attname),"
	"  CASE WHEN base = ANY ('{int2,int4,int8}') THEN 'i'"
	"       WHEN base = ANY ('{float4,float8,numeric}') THEN 'n'"
	"       WHEN base = ANY ('{timestamp,timestamptz}') THEN 't'"
	"       WHEN base = 'date' THEN 'd' WHEN t.typcategory = 'S' THEN 's' ELSE 'o' END"
	" FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid,"
	"  LATERAL (SELECT typname FROM pg_catalog.pg_type"
	"           WHERE oid = coalesce(nullif(t.typbasetype, 0), t.oid)) b (base)"
	" WHERE attrelid = $1::pg_catalog.regclass AND attnum > 0 AND attgenerated = ''"
	" ORDER BY attnum";

/* An exact match wins; a loose one must be the only one.  Returns -1 if there is none. */
static int
find_target(const PGresult *targets, const char *name)
{
	int found = -1;

	for (int i = 0; i < PQntuples(targets); i++)
	{
		if (strcmp(PQgetvalue(targets, i, COLUMN_NAME), name) == 0)
			return i;
	}
	for (int i = 0; i < PQntuples(targets); i++)
	{
		if (!trace_names_match(PQgetvalue(targets, i, COLUMN_NAME), name))
			continue;
		if (found >= 0)
			cli_fatal("\"%s\" could mean the column \"%s\" or \"%s\"; spell it exactly", name,
					  PQgetvalue(targets, found, COLUMN_NAME), PQgetvalue(targets, i, COLUMN_NAME));
		found = i;
	}
	return found;
}

static void
list_target(Columns *columns, const PGresult *targets, int target)
{
	if (columns->statement.length == 0)
	{
		buffer_append_text(&columns->statement, "COPY ");
		buffer_append_text(&columns->statement, columns->table);
		buffer_append_text(&columns->statement, " (");
	}
	else
		buffer_append_text(&columns->statement, ", ");
	buffer_append_text(&columns->statement, PQgetvalue(targets, target, COLUMN_QUOTED));
}

static void
place_fills(Columns *columns, const PGresult *targets, bool *filled)
{
	for (int i = 0; i < columns->options.fill_count; i++)
	{
		const char *name = columns->options.fills[i].column;
		int target = find_target(targets, name);

		if (target < 0)
			cli_fatal("%s has no column \"%s\" that can be written", columns->table, name);
		if (filled[target])
			cli_usage_error("two options fill the column \"%s\"", name);
		filled[target] = true;
		list_target(columns, targets, target);
	}
}

static Mapping
make_mapping(const Columns *columns, const PGresult *targets, int target, int field)
{
	Trace *trace = columns->trace;
	Mapping mapping = {.field = field,
					   .type = (ValueType) PQgetvalue(targets, target, COLUMN_TYPE)[0],
					   .clock_field = -1,
					   .style.date_order = columns->options.date_order};
	int clock = trace_clock_column(trace, field);

	if (mapping.type == TYPE_TIMESTAMP && clock >= 0 &&
		find_target(targets, trace_column_name(trace, clock)) < 0)
		mapping.clock_field = clock;
	if ((mapping.type == TYPE_TIMESTAMP || mapping.type == TYPE_DATE) &&
		(field != trace_time_column(trace) || mapping.clock_field >= 0))
		mapping.dates = dates_open(trace, field, mapping.style);
	return mapping;
}

/* Whether the field goes, as the time of day, into a timestamp that is named after a date. */
static bool
is_joined(const Trace *trace, const PGresult *targets, int field)
{
	for (int date = 0; date < trace_column_count(trace); date++)
	{
		int target = trace_clock_column(trace, date) == field
						 ? find_target(targets, trace_column_name(trace, date))
						 : -1;

		if (target >= 0 && PQgetvalue(targets, target, COLUMN_TYPE)[0] == TYPE_TIMESTAMP)
			return true;
	}
	return false;
}

static void
map_trace(Columns *columns, const PGresult *targets, const bool *filled)
{
	Trace *trace = columns->trace;
	const char **sources = cli_alloc((size_t) PQntuples(targets) * sizeof(char *));

	columns->mappings = cli_alloc((size_t) trace_column_count(trace) * sizeof(Mapping));
	for (int field = 0; field < trace_column_count(trace); field++)
	{
		const char *name = trace_column_name(trace, field);
		int target = find_target(targets, name);

		if (target < 0 && field != trace_time_column(trace) && !is_joined(trace, targets, field))
			cli_warning("%s has no column for the trace's \"%s\", which is left out",
						columns->table, name);
		if (target < 0 || filled[target])
			continue;
		if (sources[target] != NULL)
			cli_fatal("%s: both \"%s\" and \"%s\" in the header mean the column \"%s\"",
					  trace_name(trace), sources[target], name,
					  PQgetvalue(targets, target, COLUMN_NAME));
		sources[target] = name;
		columns->mappings[columns->mapping_count++] = make_mapping(columns, targets, target, field);
		list_target(columns, targets, target);
	}
	free(sources);
	columns->times = dates_open(trace, trace_time_column(trace), trace_time_style(trace));
	trace_set_time_parser(trace, dates_parse, columns->times);
}

/* The name as the server writes it, quoted and qualified where it has to be. */
static char *
find_table(PGconn *connection, const char *table)
{
	PGresult *found = connection_query(connection, "SELECT pg_catalog.to_regclass($1)", table);

	if (PQgetisnull(found, 0, 0))
	{
		cli_error("database \"%s\" has no stream or table %s; the view dsqos_streams lists "
				  "the streams",
				  PQdb(connection), table);
		exit(EXIT_SERVER);
	}

	char *name = cli_format("%s", PQgetvalue(found, 0, 0));

	PQclear(found);
	return name;
}

Columns *
columns_open(PGconn *connection, const char *table, Trace *trace, const ColumnOptions *options)
{
	Columns *columns = cli_alloc(sizeof(Columns));
	char *name = find_table(connection, table);
	PGresult *targets = connection_query(connection, columns_sql, table);
	bool *filled = cli_alloc((size_t) PQntuples(targets) * sizeof(bool));
	Random random;

	/* The arrival times draw on the seed itself. */
	random_seed(&random, ~options->seed);
	columns->key_origin = random_bits(&random);
	columns->trace = trace;
	columns->options = *options;
	columns->table = name;
	place_fills(columns, targets, filled);
	if (trace != NULL)
		map_trace(columns, targets, filled);
	if (columns->statement.length > 0)
		buffer_append_text(&columns->statement, ") FROM STDIN");
	free(filled);
	PQclear(targets);
	return columns;
}

void
columns_close(Columns *columns)
{
	for (int i = 0; i < columns->mapping_count; i++)
		dates_close(columns->mappings[i].dates);
	dates_close(columns->times);
	free(columns->joined.data);
	free(columns->table);
	free(columns->statement.data);
	free(columns->mappings);
	free(columns->mapped.data);
	free(columns);
}

const char *
columns_table(const Columns *columns)
{
	return columns->table;
}

const char *
columns_copy_statement(const Columns *columns)
{
	return columns->statement.data;
}

static void
write_text(const char *text, Buffer *out)
{
	for (;;)
	{
		size_t plain = strcspn(text, "\\\t\n\r");

		buffer_append(out, text, plain);
		text += plain;
		if (*text == '\0')
			return;
		buffer_append(out, "\\", 1);
		buffer_append(out,
					  *text == '\t'   ? "t"
					  : *text == '\n' ? "n"
					  : *text == '\r' ? "r"
									  : "\\",
					  1);
		text++;
	}
}

/* printf() would take most of the time that a generated row costs. */
static void
write_count(uint64_t value, Buffer *out)
{
	char digits[20];
	size_t start = sizeof(digits);

	do
		digits[--start] = (char) ('0' + value % 10);
	while ((value /= 10) > 0);
	buffer_append(out, digits + start, sizeof(digits) - start);
}

static void
write_moment(Moment moment, Buffer *out)
{
	char text[MOMENT_TEXT_BYTES];

	moment_format(&moment, text);
	buffer_append_text(out, text);
}

static _Noreturn void
fail_on_value(const Columns *columns, const Mapping *mapping, const TraceRow *row,
			  const char *problem)
{
	trace_fail(columns->trace, row->line, "\"%.80s\" in column \"%s\" %s",
			   row->fields[mapping->field], trace_column_name(columns->trace, mapping->field),
			   problem);
}

static void
write_number(const Columns *columns, const Mapping *mapping, const TraceRow *row, Buffer *out)
{
	const char *text = row->fields[mapping->field];
	char *end;
	long double value = strtold(text, &end);

	if (end == text || end[strspn(end, " ")] != '\0')
		fail_on_value(columns, mapping, row,
					  strchr(text, ',') != NULL
						  ? moment_problem(MOMENT_DECIMAL_COMMA)
						  : "is not a number; write it like -1234.5, or leave it empty for NULL");
	if (mapping->type == TYPE_DECIMAL || text[strspn(text, "0123456789+- ")] == '\0')
	{
		write_text(text, out);
		return;
	}

	/* Spreadsheets and data frames write 12 as 12.0 or 1.2E+01; but 12.000 may be 12,000. */
	const char *point = strchr(text, '.');

	if (point != NULL && point - text <= 4 && strcmp(point, ".000") == 0 && value != 0)
		fail_on_value(columns, mapping, row,
					  "has a point, which could mark decimals or thousands; write digits only");
	if (!(value > -1e18L && value < 1e18L) || value != (long double) (int64_t) value)
		fail_on_value(columns, mapping, row, "is not a whole number, as the table's column needs");
	buffer_append_text(out, value < 0 ? "-" : "");
	write_count((uint64_t) (value < 0 ? -value : value), out);
}

static const char *
date_text(Columns *columns, const Mapping *mapping, const TraceRow *row)
{
	const char *date = row->fields[mapping->field];

	if (mapping->clock_field < 0 || date[0] == '\0' || strchr(date, ':') != NULL ||
		!moment_is_clock(row->fields[mapping->clock_field]))
		return date;
	columns->joined.length = 0;
	buffer_append_text(&columns->joined, date);
	buffer_append_text(&columns->joined, " ");
	buffer_append_text(&columns->joined, row->fields[mapping->clock_field]);
	return columns->joined.data;
}

void
columns_read_dates(Columns *columns, PGconn *connection)
{
	TraceRow row;

	trace_rewind(columns->trace);
	while (trace_next_fields(columns->trace, &row))
	{
		dates_add(columns->times, connection, row.line, trace_time_text(columns->trace, &row));
		for (const Mapping *mapping = columns->mappings;
			 mapping < columns->mappings + columns->mapping_count; mapping++)
		{
			if (mapping->dates != NULL)
				dates_add(mapping->dates, connection, row.line, date_text(columns, mapping, &row));
		}
	}
	dates_finish(columns->times, connection);
	for (int i = 0; i < columns->mapping_count; i++)
	{
		if (columns->mappings[i].dates != NULL)
			dates_finish(columns->mappings[i].dates, connection);
	}
}

static void
check_start(Columns *columns, const Mapping *mapping, const TraceRow *row)
{
	if (!columns->checked_start && row->time.us > MAX_START_US)
		cli_warning(
			"%s: \"%.80s\" in column \"%s\" is stored as a time after the start of the replay; if it is a date, write it like 2024-01-31",
			trace_name(columns->trace), row->fields[mapping->field],
			trace_column_name(columns->trace, mapping->field));
	columns->checked_start = true;
}

static void
write_timestamp(Columns *columns, Mapping *mapping, const TraceRow *row, Buffer *out)
{
	const char *text = date_text(columns, mapping, row);
	Moment moment = row->time;

	/* Such as "infinity", which is no moment. */
	if (strpbrk(text, "0123456789") == NULL)
	{
		write_text(text, out);
		return;
	}
	if (mapping->field != trace_time_column(columns->trace) || text != row->fields[mapping->field])
	{
		MomentResult result =
			dates_parse(mapping->dates, row->line, text, &mapping->style, &moment);

		if (result == MOMENT_UNKNOWN_UNIT ||
			(result == MOMENT_OK && moment.kind == MOMENT_NUMBER && moment.us < MIN_EPOCH_US))
			fail_on_value(columns, mapping, row,
						  "is neither a date nor an epoch time; write it like 2024-01-31 09:30:00");
		if (result != MOMENT_OK)
			fail_on_value(columns, mapping, row, moment_problem(result));
	}
	else if (moment.kind == MOMENT_NUMBER && moment.us < MIN_EPOCH_US)
	{
		check_start(columns, mapping, row);
		moment.us += columns->start_us;
	}
	write_moment(moment, out);
}

/* Each value is followed by a tab. */
static void
write_mapped(Columns *columns, const TraceRow *row)
{
	Buffer *out = &columns->mapped;

	out->length = 0;
	for (int i = 0; i < columns->mapping_count; i++)
	{
		Mapping *mapping = &columns->mappings[i];
		const char *text = mapping->type == TYPE_TEXT
							   ? trace_verbatim(columns->trace, mapping->field)
							   : row->fields[mapping->field];

		if (text[0] == '\0')
			buffer_append_text(out, "\\N");
		else if (mapping->type == TYPE_TIMESTAMP || mapping->type == TYPE_DATE)
			write_timestamp(columns, mapping, row, out);
		else if (mapping->type == TYPE_TEXT || mapping->type == TYPE_OTHER)
			write_text(text, out);
		else
			write_number(columns, mapping, row, out);
		buffer_append(out, "\t", 1);
	}
}

void
columns_check(const TraceRow *row, void *columns)
{
	write_mapped(columns, row);
}

void
columns_set_clock(Columns *columns, int64_t start_us, int64_t sent_us)
{
	columns->start_us = start_us;
	moment_format(&(Moment){.kind = MOMENT_ZONED, .us = sent_us}, columns->sent_text);
}

/* A key depends only on the seed and the row's number, whichever rows go unsent. */
static uint64_t
draw_key(const Columns *columns, int fill, int64_t number)
{
	Random random = {.state = columns->key_origin + ((uint64_t) fill << 48) + (uint64_t) number};

	return random_bits(&random) % (uint64_t) columns->options.keys + 1;
}

void
columns_write(Columns *columns, const Schedule *schedule, Buffer *out)
{
	int keys_drawn = 0;

	if (columns->statement.length == 0)
		return;
	for (int i = 0; i < columns->options.fill_count; i++)
	{
		const Fill *fill = &columns->options.fills[i];

		if (fill->kind == FILL_SEQUENCE)
			write_count((uint64_t) schedule->number, out);
		else if (fill->kind == FILL_KEY)
			write_count(draw_key(columns, keys_drawn++, schedule->number), out);
		else if (fill->kind == FILL_SENT)
			buffer_append_text(out, columns->sent_text);
		else if (fill->kind == FILL_DUE)
			write_moment((Moment){.kind = MOMENT_ZONED, .us = columns->start_us + schedule->due_us},
						 out);
		else
			write_text(fill->constant, out);
		buffer_append(out, "\t", 1);
	}
	if (columns->mapping_count > 0 && columns->mapped_line != schedule->row.line)
	{
		write_mapped(columns, &schedule->row);
		columns->mapped_line = schedule->row.line;
	}
	buffer_append(out, columns->mapped.data, columns->mapped.length);
	out->data[out->length - 1] = '\n';
}
