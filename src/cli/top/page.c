/*
 * page.c
 *		Lays a sample out as lines of text, for the screen or for printing.
 *
 * The columns that matter most come first, so a narrow terminal just loses the last ones.
 */
#include "cli/top/page.h"

#include <langinfo.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#include "cli/buffer.h"

#define CELL_BYTES 32
#define MIN_NAME_WIDTH 12
#define MAX_SPARK_WIDTH 60
#define PRINTED_SPARK_WIDTH 24
#define SPARK_LEVELS 8

/* The room that the fixed columns of a worker, and the first seven of a stream, take up. */
#define WORKER_WIDTH 52
#define ESSENTIAL_WIDTH 60

/* A sample that has taken this long is said to be overdue. */
#define OVERDUE_US 2000000

typedef enum Format
{
	FORMAT_TEXT,
	FORMAT_COUNT,
	FORMAT_SHARE,
	FORMAT_MS
} Format;

typedef struct Column
{
	const char *title;
	int field;
	Format format;
	int width;
} Column;

typedef struct Canvas
{
	Page *page;
	int line;
	Buffer text;
	int room; /* columns left on this line */
} Canvas;

typedef struct Ranked
{
	int row;
	double key;
	const char *name;
} Ranked;

const char *const sort_key_names[] = {"latency", "backlog", "rate", "shed", "name", NULL};

static const Column worker_columns[] = {
	{"WORKER", WORKER_NUMBER, FORMAT_COUNT, 6},
	{"PID", WORKER_PID, FORMAT_TEXT, 7},
	{"CONTROLLER", WORKER_CONTROLLER, FORMAT_TEXT, 10},
	{"BUSY", WORKER_BUSY, FORMAT_SHARE, 5},
	{"LOAD", WORKER_LOAD, FORMAT_SHARE, 6},
	{"SHED", WORKER_SHED_FACTOR, FORMAT_SHARE, 5},
	{"LATE", WORKER_MISS_RATIO, FORMAT_SHARE, 5},
};

static const Column stream_columns[] = {
	{"STATE", STREAM_STATE, FORMAT_TEXT, 7},
	{"ROWS/S", STREAM_RATE, FORMAT_COUNT, 7},
	{"BACKLOG", STREAM_BACKLOG, FORMAT_COUNT, 7},
	{"SHED", STREAM_SHED_FACTOR, FORMAT_SHARE, 5},
	{"OLDEST", STREAM_OLDEST_MS, FORMAT_MS, 7},
	{"P99", STREAM_P99_MS, FORMAT_MS, 7},
	{"DEADLINE", STREAM_DEADLINE_MS, FORMAT_MS, 8},
	{"MISSED", STREAM_MISSED, FORMAT_COUNT, 6},
	{"P50", STREAM_P50_MS, FORMAT_MS, 7},
	{"PROCESSED", STREAM_PROCESSED, FORMAT_COUNT, 9},
	{"ROWS-SHED", STREAM_SHED, FORMAT_COUNT, 9},
	{"FAILED", STREAM_FAILED, FORMAT_COUNT, 6},
};

/* Appends what fits in the width, if out is given, and returns the columns that it takes. */
static int
fit_text(const char *text, int width, Buffer *out)
{
	int used = 0;

	while (*text != '\0')
	{
		mbstate_t state = {0};
		wchar_t character;
		size_t bytes = mbrtowc(&character, text, MB_CUR_MAX, &state);
		bool valid = bytes <= MB_CUR_MAX;
		int columns = valid ? wcwidth(character) : -1;

		/* A name may hold control characters, which a terminal would obey. */
		if (used + abs(columns) > width)
			break;
		if (out != NULL)
			buffer_append(out, columns < 0 ? "?" : text, columns < 0 ? 1 : bytes);
		used += abs(columns);
		text += valid ? bytes : 1;
	}
	return used;
}

static void
put(Canvas *canvas, const char *text)
{
	canvas->room -= fit_text(text, canvas->room, &canvas->text);
}

static void
put_spaces(Canvas *canvas, int count)
{
	for (int i = 0; i < count; i++)
		put(canvas, " ");
}

static void
put_padded(Canvas *canvas, const char *text, int width)
{
	bool cut = fit_text(text, INT_MAX, NULL) > width;
	int used = fit_text(text, (width < canvas->room ? width : canvas->room) - cut, &canvas->text);

	canvas->room -= used;
	put(canvas, cut ? "~" : "");
	put_spaces(canvas, width - used - cut);
}

/* Part of a number would mislead, so a cell that does not fit ends the line. */
static void
put_cell(Canvas *canvas, const Column *column, const char *text)
{
	int length = (int) strlen(text);

	if (canvas->room <= column->width || canvas->room <= length)
		canvas->room = 0;
	put_spaces(canvas, (canvas->text.length > 0) + column->width - length);
	put(canvas, text);
}

static void
end_line(Canvas *canvas, LineStyle style)
{
	Page *page = canvas->page;

	while (canvas->text.length > 0 && canvas->text.data[canvas->text.length - 1] == ' ')
		canvas->text.length--;
	buffer_append_text(&canvas->text, "");
	if (page->height == 0 || canvas->line < page->height)
		page->emit(canvas->line, style, canvas->text.data);
	canvas->line++;
	canvas->text.length = 0;
	canvas->room = page->width > 0 ? page->width : INT_MAX;
}

static void
put_line(Canvas *canvas, LineStyle style, char *allocated_text)
{
	put(canvas, allocated_text);

	/* Leave no half of a word, which might be a number. */
	Buffer *text = &canvas->text;

	while (text->length > 0 && text->length < strlen(allocated_text) &&
		   allocated_text[text->length] != ' ')
		text->length--;
	free(allocated_text);
	end_line(canvas, style);
}

static void
format_value(Format format, double value, char cell[CELL_BYTES])
{
	static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
	int prefix = 0;

	if (isnan(value))
		snprintf(cell, CELL_BYTES, "-");
	else if (format == FORMAT_SHARE)
		snprintf(cell, CELL_BYTES, "%.*f%%", value > 0 && value < 0.01, 100 * value);
	else if (format == FORMAT_MS && value < 999.5)
		snprintf(cell, CELL_BYTES, "%.*fms", value > 0 && value < 9.95, value);
	else if (format == FORMAT_MS && value < 600e3)
		snprintf(cell, CELL_BYTES, "%.1fs", value / 1e3);
	else if (format == FORMAT_MS)
		snprintf(cell, CELL_BYTES, value < 36e6 ? "%.0fmin" : "%.0fh",
				 value / (value < 36e6 ? 60e3 : 3600e3));
	else
	{
		while (value >= (prefix == 0 ? 1e6 : 1e4) && prefix + 1 < CLI_LENGTH(prefixes))
		{
			value /= 1000;
			prefix++;
		}
		snprintf(cell, CELL_BYTES, "%.0f%s", value, prefixes[prefix]);
	}
}

/* With no result, the titles. */
static void
put_columns(Canvas *canvas, const Column *columns, int count, const PGresult *result, int row)
{
	for (const Column *column = columns; column < columns + count; column++)
	{
		char cell[CELL_BYTES];

		if (result == NULL)
			snprintf(cell, sizeof(cell), "%s", column->title);
		else if (column->format == FORMAT_TEXT && !PQgetisnull(result, row, column->field))
			snprintf(cell, sizeof(cell), "%s", PQgetvalue(result, row, column->field));
		else
			format_value(column->format, sample_number(result, row, column->field), cell);
		put_cell(canvas, column, cell);
	}
}

/* The newest value is on the right.  The top of the scale is 100%, or the peak if higher. */
static void
put_sparkline(Canvas *canvas, const PGresult *history, double worker, int field, int width)
{
	static const char *const blocks[SPARK_LEVELS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	static const char *const plain[SPARK_LEVELS] = {"_", ".", ":", "-", "=", "+", "*", "#"};
	const char *const *marks = strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? blocks : plain;
	double values[MAX_SPARK_WIDTH];
	double top = 1;
	int count = 0;

	for (int row = 0; row < PQntuples(history) && count < width; row++)
	{
		if (sample_number(history, row, HISTORY_WORKER) != worker)
			continue;
		values[count] = fmin(fmax(sample_number(history, row, field), 0), 1e9);
		top = fmax(top, values[count++]);
	}
	put_spaces(canvas, 2 + width - count);
	while (count > 0)
		put(canvas, marks[lround(values[--count] / top * (SPARK_LEVELS - 1))]);
}

static void
draw_workers(Canvas *canvas, const Sample *sample)
{
	const Page *page = canvas->page;
	int count = PQntuples(sample->workers);
	int shown = page->height > 0 && count > page->height / 3 + 1 ? page->height / 3 : count;
	int spark_width = page->width > 0 ? (page->width - WORKER_WIDTH) / 2 - 2 : PRINTED_SPARK_WIDTH;

	spark_width = spark_width < MAX_SPARK_WIDTH ? spark_width : MAX_SPARK_WIDTH;
	put_columns(canvas, worker_columns, CLI_LENGTH(worker_columns), NULL, 0);
	for (int i = 0; i < 2 && spark_width > 0; i++)
	{
		put_spaces(canvas, 2);
		put_padded(canvas, i == 0 ? "LOAD HISTORY" : "SHED HISTORY", spark_width);
	}
	end_line(canvas, LINE_HEADING);
	for (int row = 0; row < shown; row++)
	{
		double worker = sample_number(sample->workers, row, WORKER_NUMBER);

		put_columns(canvas, worker_columns, CLI_LENGTH(worker_columns), sample->workers, row);
		put_sparkline(canvas, sample->history, worker, HISTORY_LOAD, spark_width);
		put_sparkline(canvas, sample->history, worker, HISTORY_SHED_FACTOR, spark_width);
		end_line(canvas, LINE_PLAIN);
	}
	if (shown < count)
		put_line(canvas, LINE_PLAIN, cli_format("and %d more workers", count - shown));
	if (count == 0)
		put_line(canvas, LINE_PLAIN, cli_format("No worker is running."));
}

/* On a screen they get at most a fifth of the lines. */
static void
draw_notes(Canvas *canvas, const PGresult *notes)
{
	int height = canvas->page->height;
	int count = PQntuples(notes);
	int shown = height > 0 && count > height / 5 + 1 ? height / 5 : count;

	for (int row = 0; row < shown; row++)
		put_line(canvas, LINE_LATE, cli_format("%s", PQgetvalue(notes, row, 0)));
	if (shown < count)
		put_line(canvas, LINE_LATE, cli_format("and %d more", count - shown));
	if (count > 0)
		end_line(canvas, LINE_PLAIN);
}

/* A stalled stream finishes no rows, so its oldest waiting row counts too. */
static double
deadline_share(const PGresult *streams, int row)
{
	const char *state = PQgetvalue(streams, row, STREAM_STATE);
	bool clock_stopped = strcmp(state, "paused") == 0 || strcmp(state, "held") == 0;
	double waited_ms = clock_stopped ? 0 : sample_number(streams, row, STREAM_OLDEST_MS);

	return fmax(waited_ms, sample_number(streams, row, STREAM_P99_MS)) /
		   sample_number(streams, row, STREAM_DEADLINE_MS);
}

static int
compare_ranked(const void *left, const void *right)
{
	const Ranked *one = left;
	const Ranked *other = right;

	if (one->key != other->key)
		return one->key > other->key ? -1 : 1;
	return strverscmp(one->name, other->name);
}

static Ranked *
rank_streams(const PGresult *streams, SortKey sort)
{
	static const int fields[SORT_KEYS] = {[SORT_BACKLOG] = STREAM_BACKLOG,
										  [SORT_RATE] = STREAM_RATE,
										  [SORT_SHED] = STREAM_SHED_FACTOR};
	size_t count = (size_t) PQntuples(streams);
	Ranked *ranked = cli_alloc(count * sizeof(Ranked));

	for (int row = 0; row < PQntuples(streams); row++)
	{
		double key = sort == SORT_NAME      ? 0
					 : sort == SORT_LATENCY ? deadline_share(streams, row)
											: sample_number(streams, row, fields[sort]);

		ranked[row] = (Ranked){row, fmax(key, 0), PQgetvalue(streams, row, STREAM_NAME)};
	}
	qsort(ranked, count, sizeof(Ranked), compare_ranked);
	return ranked;
}

static int
choose_name_width(const Page *page, const PGresult *streams)
{
	int room = page->width > 0 ? page->width - ESSENTIAL_WIDTH : INT_MAX;
	int width = MIN_NAME_WIDTH;

	for (int row = 0; row < PQntuples(streams); row++)
	{
		int needed = fit_text(PQgetvalue(streams, row, STREAM_NAME), room, NULL);

		width = needed > width ? needed : width;
	}
	return width;
}

static void
choose_shown_streams(Page *page, int count, int lines_used)
{
	/* The last line is for the keys. */
	int room = page->height > 0 ? page->height - lines_used - 1 : count;

	page->shown_streams = room < 0 ? 0 : room < count ? room : count;
	if (page->first_stream > count - page->shown_streams)
		page->first_stream = count - page->shown_streams;
	if (page->first_stream < 0)
		page->first_stream = 0;
}

static void
draw_streams(Canvas *canvas, const PGresult *streams)
{
	Page *page = canvas->page;
	Ranked *ranked = rank_streams(streams, page->sort);
	int name_width = choose_name_width(page, streams);

	put_padded(canvas, "STREAM", name_width);
	put_columns(canvas, stream_columns, CLI_LENGTH(stream_columns), NULL, 0);
	end_line(canvas, LINE_HEADING);
	choose_shown_streams(page, PQntuples(streams), canvas->line);
	for (int i = 0; i < page->shown_streams; i++)
	{
		int row = ranked[page->first_stream + i].row;
		bool shedding = sample_number(streams, row, STREAM_SHED_FACTOR) > 0;

		put_padded(canvas, PQgetvalue(streams, row, STREAM_NAME), name_width);
		put_columns(canvas, stream_columns, CLI_LENGTH(stream_columns), streams, row);
		end_line(canvas, deadline_share(streams, row) > 1 ? LINE_LATE
						 : shedding                       ? LINE_SHEDDING
														  : LINE_PLAIN);
	}
	if (PQntuples(streams) == 0)
		put_line(canvas, LINE_PLAIN, cli_format("No streams that this role may see."));
	free(ranked);
}

static void
draw_summary(Canvas *canvas, const Sampler *sampler)
{
	const PGresult *streams = sampler->sample.streams;
	int count = PQntuples(streams);
	double rate = 0;
	double backlog = 0;
	int late = 0;

	for (int row = 0; row < count; row++)
	{
		rate += fmax(sample_number(streams, row, STREAM_RATE), 0);
		backlog += fmax(sample_number(streams, row, STREAM_BACKLOG), 0);
		late += deadline_share(streams, row) > 1;
	}
	put_line(canvas, LINE_PLAIN,
			 cli_format("%s: %d stream%s, %d past deadline, %.0f rows/s, %.0f waiting",
						PQdb(sampler->connection), count, count == 1 ? "" : "s", late, rate,
						backlog));
}

static void
draw_keys(Canvas *canvas, int stream_count)
{
	const Page *page = canvas->page;

	canvas->line = page->height - 1;
	put_line(canvas, LINE_HEADING,
			 cli_format("q quit  s sort: %s  streams %d-%d of %d", sort_key_names[page->sort],
						page->first_stream + (page->shown_streams > 0),
						page->first_stream + page->shown_streams, stream_count));
}

void
page_draw(Page *page, const Sampler *sampler)
{
	Canvas canvas = {.page = page, .room = page->width > 0 ? page->width : INT_MAX};
	const Sample *sample = &sampler->sample;
	int64_t waited_us = sampler->phase == SAMPLER_IDLE ? 0 : cli_now_us() - sampler->asked_us;

	if (sample->streams != NULL)
		draw_summary(&canvas, sampler);
	else if (sampler->problem != NULL)
		put_line(&canvas, LINE_LATE, cli_format("Retrying: %s", sampler->problem));
	if (waited_us > OVERDUE_US)
		put_line(&canvas, LINE_LATE,
				 cli_format("No answer from the server for %.0f s.", (double) waited_us / 1e6));
	else
		end_line(&canvas, LINE_PLAIN);
	page->shown_streams = 0;
	if (sample->streams != NULL)
	{
		draw_workers(&canvas, sample);
		end_line(&canvas, LINE_PLAIN);
		draw_notes(&canvas, sample->notes);
		draw_streams(&canvas, sample->streams);
	}
	if (page->height > 1)
		draw_keys(&canvas, PQntuples(sample->streams));
	free(canvas.text.data);
}
