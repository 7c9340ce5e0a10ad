/*
 * trace.c
 *		Reads a CSV trace's rows, and the time of each.
 */
#include "cli/trace/header.h"
#include "cli/trace/trace.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "cli/trace/records.h"

#define PROGRESS_ROWS 262144

struct Trace
{
	TextFile *file;
	RecordReader *reader;
	const Record *record; /* the last row */
	char delimiter;
	int64_t header_line;
	int column_count;
	char *names[MAX_FIELDS];
	int time_column;
	int date_column; /* holds the date when the time column has only the time of day, or -1 */
	Buffer joined;   /* those two together */
	bool padded;     /* the header has spaces around its names */
	MomentStyle style;
	TraceTimeParser parse_time; /* or NULL */
	void *parse_argument;
	int64_t rows;
	Moment first;
	int64_t offset_us;
};

bool
trace_option(TraceOptions *options, int option, const char *value)
{
	static const char *const units[] = {"ns", "us", "ms", "s", "min", "h", "d", NULL};
	static const double units_us[] = {1e-3, 1, 1e3, 1e6, 60e6, 3600e6, 86400e6};
	static const char *const orders[] = {"dmy", "mdy", "ymd", NULL};

	switch (option)
	{
		case OPTION_TIME_COLUMN:
			options->time_column = value;
			return true;
		case OPTION_TIME_UNIT:
			options->style.unit_us = units_us[option_choice("--time-unit", value, units)];
			return true;
		case OPTION_DATE_ORDER:
			options->style.date_order =
				(DateOrder) (DATE_ORDER_DMY + option_choice("--date-order", value, orders));
			return true;
		case OPTION_DELIMITER:
			if (strcmp(value, "\\t") == 0 || strcmp(value, "tab") == 0)
				value = "\t";
			if (strlen(value) != 1 || strchr("\"\r\n", value[0]) != NULL)
				cli_usage_error("--delimiter must be one character or \"tab\", not \"%s\"", value);
			options->delimiter = value[0];
			return true;
		default:
			return false;
	}
}

void
trace_fail(const Trace *trace, int64_t line, const char *format, ...)
{
	char cause[1024];
	va_list values;

	va_start(values, format);
	vsnprintf(cause, sizeof(cause), format, values);
	va_end(values);
	cli_fatal("%s, line %" PRId64 ": %s", trace_name(trace), line, cause);
}

static void
choose_layout(Trace *trace, const TraceOptions *options)
{
	char given[] = {options->delimiter, '\0'};
	int best = 0;

	for (const char *delimiter = given[0] ? given : ",;\t|"; *delimiter != '\0'; delimiter++)
	{
		int64_t line = 0;
		int score = find_header(trace->file, *delimiter, options->time_column, &line);

		if (score > best)
		{
			best = score;
			trace->delimiter = *delimiter;
			trace->header_line = line;
		}
	}
	if (text_file_line(trace->file) == 0)
		cli_fatal("%s: the file is empty", trace_name(trace));
	if (best == 0)
		trace_fail(trace, 1, "found no header; add a line that names the columns");
}

/* Starts over, and returns the header. */
static const Record *
seek_header(Trace *trace)
{
	const Record *record;

	if (trace->reader != NULL)
		records_close(trace->reader);
	trace->reader = records_open(trace->file, trace->delimiter);
	trace->rows = trace->offset_us = 0;
	do
	{
		record = records_next(trace->reader);
		if (record == NULL)
			cli_fatal("%s: the file changed while it was being read", trace_name(trace));
	} while (record->line < trace->header_line);
	return record;
}

static int
find_column(const Trace *trace, const char *name)
{
	for (int i = 0; i < trace->column_count; i++)
	{
		if (trace_names_match(trace->names[i], name))
			return i;
	}
	return -1;
}

int
trace_clock_column(const Trace *trace, int date_column)
{
	const char *name = trace->names[date_column];
	const char *word = strcasestr(name, "date");

	if (word == NULL)
		return -1;

	char *partner = cli_format("%.*stime%s", (int) (word - name), name, word + strlen("date"));
	int column = find_column(trace, partner);

	free(partner);
	return column;
}

/* The column that holds the dates for a column of times of day, or -1. */
static int
find_date_column(const Trace *trace, int clock_column)
{
	for (int i = 0; i < trace->column_count; i++)
	{
		if (trace_clock_column(trace, i) == clock_column)
			return i;
	}
	return find_column(trace, "date");
}

/* A time of day after other text marks a date in a spelling that only a server can read. */
static int
only_column_with_clock(const Trace *trace, const Record *first)
{
	int found = -1;

	for (int i = 0; first != NULL && i < first->width && i < trace->column_count; i++)
	{
		const char *space = strchr(first->fields[i], ' ');

		while (space != NULL && !(isdigit((unsigned char) space[1]) && moment_is_clock(space + 1)))
			space = strchr(space + 1, ' ');
		if (space != NULL && found >= 0)
			return -1;
		if (space != NULL)
			found = i;
	}
	return found;
}

/* With no telling name, the time column is the only one that holds a date. */
static int
only_date_column(const Trace *trace, const Record *first)
{
	int found = -1;

	for (int i = 0; first != NULL && i < first->width && i < trace->column_count; i++)
	{
		MomentStyle style = {.date_order = DATE_ORDER_UNKNOWN, .unit_us = 1};
		Moment moment;
		MomentResult result = moment_parse(first->fields[i], &style, &moment);

		if (result != MOMENT_UNKNOWN_ORDER && (result != MOMENT_OK || moment.kind == MOMENT_NUMBER))
			continue;
		if (found >= 0)
			return -1;
		found = i;
	}
	return found;
}

static _Noreturn void
fail_without_time_column(const Trace *trace, const char *wanted)
{
	Buffer names = {0};

	for (int i = 0; i < trace->column_count; i++)
	{
		buffer_append_text(&names, i > 0 ? "\", \"" : "");
		buffer_append_text(&names, trace->names[i]);
	}
	if (wanted != NULL)
		trace_fail(trace, trace->header_line, "there is no column \"%s\" among \"%s\"", wanted,
				   names.data);
	trace_fail(trace, trace->header_line,
			   "cannot tell which column holds the time; give --time-column with one of \"%s\"",
			   names.data);
}

static void
choose_time_column(Trace *trace, const char *wanted, const Record *first)
{
	int column = wanted != NULL ? find_column(trace, wanted) : -1;

	for (int i = 0; wanted == NULL && column < 0 && i < time_name_count; i++)
		column = find_column(trace, time_names[i].name);
	if (wanted == NULL && column < 0)
		column = only_date_column(trace, first);
	if (wanted == NULL && column < 0)
		column = only_column_with_clock(trace, first);
	if (column < 0)
		fail_without_time_column(trace, wanted);

	int clock = trace_clock_column(trace, column);

	if (wanted == NULL && clock >= 0 && first != NULL && clock < first->count &&
		moment_is_clock(first->fields[clock]) && column < first->count &&
		strchr(first->fields[column], ':') == NULL)
		column = clock;

	int rank = time_name_rank(trace->names[column]);
	const char *value = first != NULL && column < first->count ? first->fields[column] : "";
	bool time_of_day = value[strspn(value, "0123456789")] == ':';

	trace->time_column = column;
	trace->date_column = time_of_day ? find_date_column(trace, column) : -1;
	if (trace->style.unit_us == 0 && rank < time_name_count)
		trace->style.unit_us = time_names[rank].unit_us;
}

/* Numbers such as 20240131 are dates only if all of them are.  Otherwise this settles their unit.
 */
static void
check_compact_dates(Trace *trace)
{
	TraceRow row;
	Moment moment;

	for (int64_t dates = 0; trace->style.unit_us == 0 && trace_next_fields(trace, &row); dates++)
	{
		const char *text = row.fields[trace->time_column];

		if (text[strspn(text, "0123456789.")] != '\0' ||
			moment_parse(text, &trace->style, &moment) != MOMENT_OK)
			return;
		if (moment.kind == MOMENT_NUMBER && dates > 0)
			cli_warning(
				"%s, line %" PRId64
				": \"%.80s\" is not a date like those above it, so all are read as numbers; correct it, or give --time-unit",
				trace_name(trace), row.line, text);
	}
}

Trace *
trace_open(const char *path, const TraceOptions *options)
{
	static const TraceOptions defaults = {0};
	Trace *trace = cli_alloc(sizeof(Trace));

	if (options == NULL)
		options = &defaults;
	trace->file = text_file_open(path);
	trace->style = options->style;
	choose_layout(trace, options);

	const Record *header = seek_header(trace);

	trace->column_count = header->width;
	for (int i = 0; i < header->width; i++)
	{
		trace->names[i] = cli_format("%s", header->fields[i]);
		trace->padded |= i > 0 && isblank((unsigned char) records_verbatim(trace->reader, i)[0]);
	}
	choose_time_column(trace, options->time_column, records_next(trace->reader));
	trace_rewind(trace);
	check_compact_dates(trace);
	trace_rewind(trace);
	return trace;
}

void
trace_close(Trace *trace)
{
	records_close(trace->reader);
	text_file_close(trace->file);
	for (int i = 0; i < trace->column_count; i++)
		free(trace->names[i]);
	free(trace->joined.data);
	free(trace);
}

void
trace_rewind(Trace *trace)
{
	seek_header(trace);
}

void
trace_set_time_parser(Trace *trace, TraceTimeParser parse, void *argument)
{
	trace->parse_time = parse;
	trace->parse_argument = argument;
}

const char *
trace_time_text(Trace *trace, const TraceRow *row)
{
	const char *text = row->fields[trace->time_column];

	if (trace->date_column < 0 || text[0] == '\0')
		return text;
	trace->joined.length = 0;
	buffer_append_text(&trace->joined, row->fields[trace->date_column]);
	buffer_append_text(&trace->joined, " ");
	buffer_append_text(&trace->joined, text);
	return trace->joined.data;
}

const char *
trace_verbatim(Trace *trace, int column)
{
	return trace->padded ? trace->record->fields[column] : records_verbatim(trace->reader, column);
}

MomentStyle
trace_time_style(const Trace *trace)
{
	return trace->style;
}

static Moment
read_time(Trace *trace, const TraceRow *row)
{
	const char *name = trace->names[trace->time_column];
	const char *text = trace_time_text(trace, row);
	Moment moment;

	if (text[0] == '\0')
		trace_fail(trace, row->line, "column \"%s\" is empty, and every row needs a time", name);

	MomentResult result =
		trace->parse_time != NULL
			? trace->parse_time(trace->parse_argument, row->line, text, &trace->style, &moment)
			: moment_parse(text, &trace->style, &moment);

	if (result != MOMENT_OK)
		trace_fail(trace, row->line, "\"%.80s\" in column \"%s\" %s", text, name,
				   moment_problem(result));
	if (trace->rows > 0 && moment.kind != trace->first.kind)
		trace_fail(trace, row->line,
				   "\"%.80s\" in column \"%s\" is not written like the first row's time; use only "
				   "numbers, only dates with a zone, or only dates without",
				   text, name);
	return moment;
}

bool
trace_next_fields(Trace *trace, TraceRow *row)
{
	const Record *record = records_next(trace->reader);

	if (record == NULL)
		return false;
	if (record->problem != NULL)
		trace_fail(trace, record->line, "%s", record->problem);
	if (record->count < trace->column_count || record->width > trace->column_count)
		trace_fail(trace, record->line,
				   "the header on line %" PRId64 " has %d fields, but this row has %d%s",
				   trace->header_line, trace->column_count, record->count,
				   record->count > trace->column_count && trace->delimiter == ','
					   ? "; quote text that has a comma, and write numbers like 1234.5"
					   : "");
	trace->record = record;
	row->line = record->line;
	row->fields = record->fields;
	return true;
}

bool
trace_next(Trace *trace, TraceRow *row)
{
	if (!trace_next_fields(trace, row))
		return false;
	row->time = read_time(trace, row);
	if (trace->rows++ == 0)
		trace->first = row->time;
	if (row->time.us - trace->first.us > trace->offset_us)
		trace->offset_us = row->time.us - trace->first.us;
	row->offset_us = trace->offset_us;
	return true;
}

TraceSummary
trace_survey(Trace *trace, TraceVisitor visit, void *argument)
{
	bool terminal = isatty(STDERR_FILENO);
	int64_t steps_forward = 0;
	int64_t steps_back = 0;
	int64_t first_back_line = 0;
	int64_t previous_us = 0;
	TraceRow row;

	trace_rewind(trace);
	while (trace_next(trace, &row))
	{
		steps_forward += trace->rows > 1 && row.time.us > previous_us;
		if (trace->rows > 1 && row.time.us < previous_us && steps_back++ == 0)
			first_back_line = row.line;
		previous_us = row.time.us;
		if (visit != NULL)
			visit(&row, argument);
		if (terminal && trace->rows % PROGRESS_ROWS == 0)
			cli_progress("checking the trace: %.0f%%", 100 * text_file_share_read(trace->file));
	}
	cli_progress_end();

	/* A few late rows are part of real traffic; a file sorted another way has no schedule. */
	if (steps_back > steps_forward)
		trace_fail(trace, first_back_line,
				   "the time goes back, as on most lines; sort the rows oldest first");

	TraceSummary summary = {.rows = trace->rows, .span_us = trace->offset_us};

	trace_rewind(trace);
	return summary;
}

int
trace_column_count(const Trace *trace)
{
	return trace->column_count;
}

const char *
trace_column_name(const Trace *trace, int column)
{
	return trace->names[column];
}

int
trace_time_column(const Trace *trace)
{
	return trace->time_column;
}

const char *
trace_name(const Trace *trace)
{
	return text_file_name(trace->file);
}

bool
trace_is_unicode(const Trace *trace)
{
	return text_file_is_unicode(trace->file);
}
