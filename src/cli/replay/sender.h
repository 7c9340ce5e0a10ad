/*
 * sender.h
 *		Sends a schedule's rows on time, without ever waiting for the server.
 */
#ifndef DSQOS_CLI_REPLAY_SENDER_H
#define DSQOS_CLI_REPLAY_SENDER_H

#include "cli/replay/columns.h"

typedef struct SenderOptions
{
	int64_t tick_us;       /* the least time between two statements that are not full */
	int64_t batch_rows;    /* the most rows in a statement */
	int64_t max_lag_us;    /* rows later than this are given up */
	int64_t length_us;     /* of the schedule; the run lasts at least this long */
	int64_t expected_rows; /* for showing progress */
	bool progress;
} SenderOptions;

/* Prints one line of totals, however the run ends, and returns the exit status. */
extern int sender_run(PGconn *connection, Schedule *schedule, Columns *columns,
					  const SenderOptions *options);

#endif
