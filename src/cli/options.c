/*
 * options.c
 *		What every command shares: messages, exit codes and the values of options.
 */
#include "cli/options.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_DURATION_US (366 * 86400e6)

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

int
option_next(int argc, char **argv, const char *letters, const struct option *options,
			const char *help)
{
	bool in_order = letters[0] == '+';
	char quiet_letters[128];

	snprintf(quiet_letters, sizeof(quiet_letters), "%s:%s", in_order ? "+" : "",
			 letters + in_order);
	int option = getopt_long(argc, argv, quiet_letters, options, NULL);

	if (option != '?' && option != ':')
		return option;

	const char *typed = argv[optind - 1];

	if (option == ':')
		cli_usage_error("option %s needs a value", typed);
	if (optopt == '?' || strcmp(typed, "--help") == 0)
		fputs(help, stdout);
	else if (optopt == 'V' || strcmp(typed, "--version") == 0)
		puts("dsqos " DSQOS_VERSION);
	else if (in_order)
		cli_usage_error("only connection options may come before the command, not %s",
						optopt > ' ' && optopt <= '~' ? cli_format("-%c", optopt) : typed);
	else if (optopt > ' ' && optopt <= '~' && strncmp(typed, "--", 2) != 0)
		cli_usage_error("unknown option -%c", optopt);
	else
		cli_usage_error("unknown or ambiguous option %s", typed);
	exit(EXIT_SUCCESS);
}

double
option_number(const char *name, const char *text, double min, double max)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || *end != '\0' || !(value >= min && value <= max))
		cli_usage_error("%s must be a number from %g to %g, not \"%s\"", name, min, max, text);
	return value;
}

int64_t
option_integer(const char *name, const char *text, int64_t min, int64_t max)
{
	char *end;

	errno = 0;
	int64_t value = strtoll(text, &end, 10);

	if (end == text || *end != '\0' || errno != 0 || value < min || value > max)
		cli_usage_error("%s must be a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"",
						name, min, max, text);
	return value;
}

int64_t
option_duration_us(const char *name, const char *text)
{
	static const struct
	{
		const char *name;
		double us;
	} units[] = {{"", 1e6},     {"us", 1},     {"ms", 1e3},   {"s", 1e6},
				 {"min", 60e6}, {"h", 3600e6}, {"d", 86400e6}};
	char *unit;
	double value = strtod(text, &unit);

	unit += strspn(unit, " ");
	for (int i = 0; i < CLI_LENGTH(units); i++)
	{
		double us = value * units[i].us;

		if (strcmp(unit, units[i].name) == 0 && us >= 1 && us <= MAX_DURATION_US)
			return llround(us);
	}
	cli_usage_error("%s must be a time from 1us to 366d, such as 250ms, 10s or 2min, not \"%s\"",
					name, text);
}

int
option_choice(const char *name, const char *text, const char *const *choices)
{
	char list[256] = "";

	for (int i = 0; choices[i] != NULL; i++)
	{
		size_t used = strlen(list);

		if (strcasecmp(text, choices[i]) == 0)
			return i;
		snprintf(list + used, sizeof(list) - used, "%s%s", i > 0 ? ", " : "", choices[i]);
	}
	cli_usage_error("%s must be one of %s, not \"%s\"", name, list, text);
}
