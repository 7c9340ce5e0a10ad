/*
 * options.c
 *		Reads a command's options and their values.
 */
#include "cli/options.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_DURATION_US (366 * 86400e6)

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
