/*
 * trace.h
 *		Reads a CSV trace, a row at a time and in constant memory.  Needs no server.
 *
 * The delimiter, the header and the time column are found from the file.  Whatever is
 * unreadable or ambiguous ends the program with a message that names the line and the cause.
 */
#ifndef DSQOS_CLI_TRACE_TRACE_H
#define DSQOS_CLI_TRACE_TRACE_H

#include <stdbool.h>
#include <stdint.h>

#include "cli/options.h"
#include "cli/trace/moment.h"

typedef struct Trace Trace;

/* All zeroes leaves everything to be found from the file. */
typedef struct TraceOptions
{
	const char *time_column;
	MomentStyle style;
	char delimiter;
} TraceOptions;

/* For a command's table of options and its help; pass what is chosen to trace_option(). */
enum
{
	OPTION_TIME_COLUMN = 2000,
	OPTION_TIME_UNIT,
	OPTION_DATE_ORDER,
	OPTION_DELIMITER
};

/* clang-format off */
#define TRACE_OPTIONS \
	{"time-column", required_argument, NULL, OPTION_TIME_COLUMN}, \
	{"time-unit", required_argument, NULL, OPTION_TIME_UNIT}, \
	{"date-order", required_argument, NULL, OPTION_DATE_ORDER}, \
	{"delimiter", required_argument, NULL, OPTION_DELIMITER}

#define TRACE_OPTIONS_HELP \
	"      --time-column=NAME   the trace's column of arrival times\n" \
	"      --time-unit=UNIT     of times that are numbers: ns, us, ms, s, min, h or d\n" \
	"      --date-order=ORDER   of dates such as 01/02/2024: dmy, mdy or ymd\n" \
	"      --delimiter=CHAR     between fields (default: comma, semicolon, tab or |)\n"
/* clang-format on */

/* Returns false if the option is not one of those above. */
extern bool trace_option(TraceOptions *options, int option, const char *value);

/* Valid until the next row is read. */
typedef struct TraceRow
{
	int64_t offset_us; /* from the first row; a row out of order gets that of the one before */
	Moment time;       /* as written */
	int64_t line;
	const char *const *fields; /* one for each column; "" when empty */
} TraceRow;

typedef struct TraceSummary
{
	int64_t rows;
	int64_t span_us; /* the last row's offset */
} TraceSummary;

typedef void (*TraceVisitor)(const TraceRow *row, void *argument);

/* Stands in for moment_parse() on the time column. */
typedef MomentResult (*TraceTimeParser)(void *argument, int64_t line, const char *text,
										MomentStyle *style, Moment *moment);

/* "-" is standard input.  The options may be NULL. */
extern Trace *trace_open(const char *path, const TraceOptions *options);
extern void trace_close(Trace *trace);

/* Returns false after the last row. */
extern bool trace_next(Trace *trace, TraceRow *row);
extern void trace_rewind(Trace *trace);

/* Like trace_next(), but sets only the row's line and fields. */
extern bool trace_next_fields(Trace *trace, TraceRow *row);
extern void trace_set_time_parser(Trace *trace, TraceTimeParser parse, void *argument);

/* The last row's time as written, joined from two columns if need be. */
extern const char *trace_time_text(Trace *trace, const TraceRow *row);

/* A field of the last row as COPY would read it, unless the header shows that spaces are padding.
 */
extern const char *trace_verbatim(Trace *trace, int column);

/* The column named like this one but with "time" for "date", or -1. */
extern int trace_clock_column(const Trace *trace, int date_column);

/* What is known so far of how the time column is written. */
extern MomentStyle trace_time_style(const Trace *trace);

/* Checks the whole file, showing each row to the visitor if there is one, and rewinds. */
extern TraceSummary trace_survey(Trace *trace, TraceVisitor visit, void *argument);

extern int trace_column_count(const Trace *trace);
extern const char *trace_column_name(const Trace *trace, int column);
extern int trace_time_column(const Trace *trace);
extern const char *trace_name(const Trace *trace);
extern bool trace_is_unicode(const Trace *trace);

extern _Noreturn void trace_fail(const Trace *trace, int64_t line, const char *format, ...)
	CLI_PRINTF(3, 4);

#endif
