/*
 * columns.c
 *		Decides what goes into each column of the target, and writes rows for COPY.
 *
 * The server parses the values.  Numbers and dates are checked here first, so that a
 * bad file fails before any row is sent, and because the server would settle an
 * ambiguous date silently by its DateStyle.
 */
#include "cli/replay/columns.h"

#include <stdlib.h>

/* A number below this, in a timestamp column, counts from the start of the replay. */
#define MIN_EPOCH_US INT64_C(100000000000000)

typedef enum ValueType
{
	TYPE_INTEGER = 'i',
	TYPE_DECIMAL = 'n',
	TYPE_TIMESTAMP = 't',
	TYPE_OTHER = 'o'
} ValueType;

/* A column of the trace that has one in the table. */
typedef struct Mapping
{
	int field;
	ValueType type;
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
	"       WHEN base = ANY ('{date,timestamp,timestamptz}') THEN 't' ELSE 'o' END"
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

		if (target < 0 && field != trace_time_column(trace))
			cli_warning("%s has no column for the trace's \"%s\", which is left out",
						columns->table, name);
		if (target < 0 || filled[target])
			continue;
		if (sources[target] != NULL)
			cli_fatal("%s: both \"%s\" and \"%s\" in the header mean the column \"%s\"",
					  trace_name(trace), sources[target], name,
					  PQgetvalue(targets, target, COLUMN_NAME));
		sources[target] = name;
		columns->mappings[columns->mapping_count++] =
			(Mapping){.field = field,
					  .type = (ValueType) PQgetvalue(targets, target, COLUMN_TYPE)[0],
					  .style.date_order = columns->options.date_order};
		list_target(columns, targets, target);
	}
	free(sources);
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

static void
write_timestamp(const Columns *columns, Mapping *mapping, const TraceRow *row, Buffer *out)
{
	const char *text = row->fields[mapping->field];
	Moment moment = row->time;

	if (mapping->field != trace_time_column(columns->trace))
	{
		MomentResult result = moment_parse(text, &mapping->style, &moment);
		bool word = strpbrk(text, "0123456789") == NULL;
		bool iso = strspn(text, "0123456789") == 4 && text[4] == '-';

		/* The server knows more forms, such as "infinity" and the names of zones. */
		if (result == MOMENT_INVALID && (word || iso))
		{
			write_text(text, out);
			return;
		}
		if (result == MOMENT_UNKNOWN_UNIT ||
			(result == MOMENT_OK && moment.kind == MOMENT_NUMBER && moment.us < MIN_EPOCH_US))
			fail_on_value(columns, mapping, row,
						  "is neither a date nor an epoch time; write it like 2024-01-31 09:30:00");
		if (result != MOMENT_OK)
			fail_on_value(columns, mapping, row, moment_problem(result));
	}
	else if (moment.kind == MOMENT_NUMBER && moment.us < MIN_EPOCH_US)
		moment.us += columns->start_us;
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
		const char *text = row->fields[mapping->field];

		if (text[0] == '\0')
			buffer_append_text(out, "\\N");
		else if (mapping->type == TYPE_TIMESTAMP)
			write_timestamp(columns, mapping, row, out);
		else if (mapping->type == TYPE_OTHER)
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
