/*
 * program.h
 *		What every command shares: messages, exit codes, memory and clocks.
 */
#ifndef DSQOS_CLI_PROGRAM_H
#define DSQOS_CLI_PROGRAM_H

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

#endif
