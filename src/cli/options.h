/*
 * options.h
 *		What every command shares: messages, exit codes and the values of options.
 *
 * Nothing here returns an error: a bad value is reported and the program ends.
 */
#ifndef DSQOS_CLI_OPTIONS_H
#define DSQOS_CLI_OPTIONS_H

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define CLI_PRINTF(format_at, values_at) __attribute__((format(printf, format_at, values_at)))
#define CLI_LENGTH(array) ((int) (sizeof(array) / sizeof((array)[0])))

/* As in psql; EXIT_FAILURE is for a bad option or file. */
#define EXIT_CONNECTION 2
#define EXIT_SERVER 3

/* The command that is running, for the hint after a usage error; NULL before one is chosen. */
extern const char *cli_command;

extern void cli_error(const char *format, ...) CLI_PRINTF(1, 2);
extern void cli_warning(const char *format, ...) CLI_PRINTF(1, 2);
extern _Noreturn void cli_fatal(const char *format, ...) CLI_PRINTF(1, 2);
extern _Noreturn void cli_usage_error(const char *format, ...) CLI_PRINTF(1, 2);

/* One line on standard error that overwrites the last; the next message wipes it. */
extern void cli_progress(const char *format, ...) CLI_PRINTF(1, 2);
extern void cli_progress_end(void);

/* These end the program when memory runs out.  cli_alloc() zeroes. */
extern void *cli_alloc(size_t bytes);
extern void *cli_realloc(void *memory, size_t bytes);
extern char *cli_format(const char *format, ...) CLI_PRINTF(1, 2);

extern int64_t cli_clock_us(clockid_t clock);

/* Microseconds on a clock that never steps. */
extern int64_t cli_now_us(void);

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
