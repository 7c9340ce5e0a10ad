/*
 * dates.h
 *		Has the server parse those dates of one column that moment_parse() cannot.
 *
 * They go in batches before the replay starts, and the answers wait in a temporary file.
 * Each batch is read in every order of day, month and year that has fitted the column so
 * far, so the session's DateStyle settles nothing.
 */
#ifndef DSQOS_CLI_REPLAY_DATES_H
#define DSQOS_CLI_REPLAY_DATES_H

#include "cli/connection.h"
#include "cli/trace/trace.h"

typedef struct Dates Dates;

extern Dates *dates_open(const Trace *trace, int column, MomentStyle style);
extern void dates_close(Dates *dates); /* takes NULL too */

/* Add each value in line order, then finish.  An unreadable or ambiguous one ends the program. */
extern void dates_add(Dates *dates, PGconn *connection, int64_t line, const char *text);
extern void dates_finish(Dates *dates, PGconn *connection);

/* A TraceTimeParser: the server's answer for the line if there is one, or else moment_parse()'s. */
extern MomentResult dates_parse(void *argument, int64_t line, const char *text, MomentStyle *style,
								Moment *moment);

#endif
