/*
 * header.c
 *		Tells a trace's header from the lines around it, and knows the names of time columns.
 */
#include "cli/trace/header.h"

#include <ctype.h>

#include "cli/program.h"
#include "cli/trace/moment.h"
#include "cli/trace/records.h"

/* The header must be among this many records at the top. */
#define SAMPLE_RECORDS 200

/* What a record near the top of the file looks like. */
typedef struct Shape
{
	int64_t line;
	int width;
	int filled;
	bool has_value; /* a number or a date, which no header has */
	bool names_time;
} Shape;

const TimeName time_names[] = {
	{"timestamp", 0},      {"time", 0},      {"datetime", 0},       {"ts", 0},
	{"arrival_time", 0},   {"arrival", 0},   {"event_time", 0},     {"epoch", 0},
	{"unix_time", 0},      {"at", 0},        {"date", 0},           {"t", 0},
	{"time_s", 1e6},       {"time_ms", 1e3}, {"time_us", 1},        {"time_ns", 1e-3},
	{"timestamp_ms", 1e3}, {"seconds", 1e6}, {"milliseconds", 1e3}, {"offset", 0},
};

const int time_name_count = CLI_LENGTH(time_names);

static const char *
skip_punctuation(const char *name)
{
	while (*name != '\0' && isascii(*name) && !isalnum((unsigned char) *name))
		name++;
	return name;
}

bool
trace_names_match(const char *one, const char *other)
{
	for (;; one++, other++)
	{
		one = skip_punctuation(one);
		other = skip_punctuation(other);
		if (tolower((unsigned char) *one) != tolower((unsigned char) *other))
			return false;
		if (*one == '\0')
			return true;
	}
}

int
time_name_rank(const char *name)
{
	int rank = 0;

	while (rank < CLI_LENGTH(time_names) && !trace_names_match(name, time_names[rank].name))
		rank++;
	return rank;
}

static Shape
measure_record(const Record *record, const char *time_column)
{
	Shape shape = {.line = record->line, .width = record->width};

	for (int i = 0; i < record->width; i++)
	{
		const char *field = record->fields[i];
		MomentStyle style = {0};
		Moment moment;

		shape.filled += field[0] != '\0';
		shape.has_value |= moment_parse(field, &style, &moment) != MOMENT_INVALID;
		shape.names_time |= time_column != NULL ? trace_names_match(field, time_column)
												: time_name_rank(field) < CLI_LENGTH(time_names);
	}
	return shape;
}

/* The commonest width among the rows of data; 0 if there are none. */
static int
usual_width(const Shape *shapes, int count)
{
	int votes[MAX_FIELDS + 1] = {0};
	int usual = 0;

	for (int i = 0; i < count; i++)
	{
		if (shapes[i].has_value && ++votes[shapes[i].width] >= votes[usual])
			usual = shapes[i].width;
	}
	return usual;
}

/*
 * Titles and export notes may come first.  In falling order of weight, a header names a time
 * column, is as wide as the data, fills many fields, and has data just below.  A wrong delimiter
 * loses on the same counts.
 */
int
find_header(TextFile *file, char delimiter, const char *time_column, int64_t *line)
{
	RecordReader *reader = records_open(file, delimiter);
	Shape shapes[SAMPLE_RECORDS + 1] = {0};
	const Record *record;
	int count = 0;
	int best = 0;

	while (count < SAMPLE_RECORDS && (record = records_next(reader)) != NULL && !record->problem)
		shapes[count++] = measure_record(record, time_column);
	records_close(reader);

	int width = usual_width(shapes, count);

	for (int i = 0; i < count; i++)
	{
		const Shape *shape = &shapes[i];
		bool wide = shape->width >= width;
		int score = (shape->names_time * 2 + wide) * 4 * MAX_FIELDS + shape->filled * 2 +
					shapes[i + 1].has_value;

		if (!shape->has_value && (shape->names_time || wide) && score > best)
		{
			best = score;
			*line = shape->line;
		}
	}
	return best;
}
