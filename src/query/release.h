/*
 * release.h
 *		Runs a query on the held rows that its watermark has passed.
 */
#ifndef DSQOS_QUERY_RELEASE_H
#define DSQOS_QUERY_RELEASE_H

#include "base/allowance.h"
#include "query/failing_rows.h"

/* One step.  The caller fills in the first part, and zeroes the rest. */
typedef struct Release
{
	int64 most_rows; /* 0 to release none */
	FailureStreak *streak;
	int64 search_us;         /* the time for finding failing rows */
	const char *blame_state; /* if set, the rows become dead letters untried */
	const char *blame_message;

	Oid stream;
	int64 rows;
	bool indivisible;  /* they were one row, or all tied */
	bool rows_are_due; /* it left held rows that the watermark has passed */
	QueryAttempt attempt;
} Release;

/*
 * Releases rows, and then calls query_advance().  Returns the watermark at which either has more
 * to do.  Commit only if release_is_settled().  After an error, call failing_rows_start_over().
 */
extern TimestampTz release_and_advance(const QueryDef *def, TimestampTz frontier,
									   Allowance *allowance, Release *release);

static inline bool
release_is_settled(const Release *release)
{
	return release->attempt.settled == release->rows && !release->attempt.broken;
}

#endif
