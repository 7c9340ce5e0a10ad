/*
 * program.c
 *		What every command shares: messages, exit codes, memory and clocks.
 */
#include "cli/program.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *cli_command = NULL;

static bool progress_shown = false;

static void report(const char *level, const char *format, va_list values) CLI_PRINTF(2, 0);

static void
report(const char *level, const char *format, va_list values)
{
	cli_progress_end();
	fprintf(stderr, "dsqos: %s: ", level);
	vfprintf(stderr, format, values);
	fputc('\n', stderr);
}

void
cli_error(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	report("error", format, values);
	va_end(values);
}

void
cli_warning(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	report("warning", format, values);
	va_end(values);
}

void
cli_fatal(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	report("error", format, values);
	va_end(values);
	exit(EXIT_FAILURE);
}

void
cli_usage_error(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	report("error", format, values);
	va_end(values);
	fprintf(stderr, "dsqos: hint: Try \"dsqos %s%s--help\" for more information.\n",
			cli_command ? cli_command : "", cli_command ? " " : "");
	exit(EXIT_FAILURE);
}

void
cli_progress(const char *format, ...)
{
	va_list values;

	fputc('\r', stderr);
	va_start(values, format);
	vfprintf(stderr, format, values);
	va_end(values);
	fputs("\033[K", stderr);
	progress_shown = true;
}

void
cli_progress_end(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}

void *
cli_alloc(size_t bytes)
{
	return memset(cli_realloc(NULL, bytes), 0, bytes);
}

void *
cli_realloc(void *memory, size_t bytes)
{
	void *grown = realloc(memory, bytes > 0 ? bytes : 1);

	if (grown == NULL)
		cli_fatal("out of memory");
	return grown;
}

char *
cli_format(const char *format, ...)
{
	va_list values;
	char *text;

	va_start(values, format);
	int length = vasprintf(&text, format, values);
	va_end(values);
	if (length < 0)
		cli_fatal("out of memory");
	return text;
}

int64_t
cli_clock_us(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t) now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t
cli_now_us(void)
{
	return cli_clock_us(CLOCK_MONOTONIC);
}
