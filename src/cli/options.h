/*
 * options.h
 *		Reads a command's options and their values.
 *
 * Nothing here returns an error: a bad value is reported and the program ends.
 */
#ifndef DSQOS_CLI_OPTIONS_H
#define DSQOS_CLI_OPTIONS_H

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

#include "cli/program.h"

/*
 * getopt_long() that deals with unknown options, missing values, --version, and --help or -?,
 * for which it prints the help given.  Returns -1 after the last option.  With a "+" before
 * the letters, the options end at the command's name.
 */
extern int option_next(int argc, char **argv, const char *letters, const struct option *options,
					   const char *help);

/* The name is the option as typed, such as "--rate".  Bounds are inclusive. */
extern double option_number(const char *name, const char *text, double min, double max);
extern int64_t option_integer(const char *name, const char *text, int64_t min, int64_t max);

/* A time above zero, such as "250ms", "1.5 s", "2min" or "1h"; a bare number is seconds. */
extern int64_t option_duration_us(const char *name, const char *text);

/* The position of the text among the choices, which end with NULL. */
extern int option_choice(const char *name, const char *text, const char *const *choices);

#endif
