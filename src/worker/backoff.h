/*
 * backoff.h
 *		What becomes of a stream whose batch was rolled back.
 */
#ifndef DSQOS_WORKER_BACKOFF_H
#define DSQOS_WORKER_BACKOFF_H

#include "worker/guard.h"
#include "worker/live_stream.h"

/* These limits and messages serve both batches and release_pace.c. */
#define FIRST_WAIT_US INT64CONST(1000)
#define LONGEST_LOCK_WAIT_US INT64CONST(250000)
#define LONGEST_FAULT_WAIT_US (4 * USECS_PER_SEC)

/* A row that runs out of time or memory so often, all alone, is itself at fault. */
#define LONE_ROW_TIMEOUTS 5

/* What a batch that was rolled back is divided by, to find the row at fault. */
#define NARROWING 16

/* Even a short batch may search for failing rows this long, if other streams can wait. */
#define SEARCH_US INT64CONST(25000)

/* A batch is never rolled back for using less CPU than this. */
#define LEAST_CPU_LIMIT_US INT64CONST(25000)

#define COSTLY_ROW_MESSAGE                                                                         \
	"the row ran out of batch_timeout, memory or temp_file_limit again and again"
#define UNKNOWN_COMMIT_MESSAGE                                                                     \
	"the commit outlasted batch_timeout, and a foreign server may have the row's "                 \
	"effects: look there before you retry it"

/* The limits for the stream's next batch. */
extern Guard backoff_guard(const LiveStream *live);
extern int64 backoff_most_rows(const LiveStream *live);

/* Its table, or one of its rows, is held by another transaction. */
extern void backoff_locked(LiveStream *live, const char *cause);

/*
 * guard->error ended a batch of so many rows, within the query if that is not NULL.  rows is 0
 * if the batch had not begun to take any.
 */
extern void backoff_error(LiveStream *live, const Guard *guard, LiveQuery *query, int64 rows);

/* A batch of so many rows cost far more than expected.  That is no fault. */
extern void backoff_too_large(LiveStream *live, int64 rows);

/* The query fails whatever its rows. */
extern void backoff_broken(LiveStream *live, const LiveQuery *query, const ErrorData *error);

/* One worker after another has ended inside the query, which may have been dropped since. */
extern void backoff_fatal(LiveStream *live, int32 query_id);

/* Only marks that query failed, and returns whether it could. */
extern bool backoff_fail_crashed(LiveStream *live, int32 query_id);

extern void backoff_count_error(const LiveQuery *query, const ErrorData *error);

/* Its last batch ended the previous worker. */
extern void backoff_stubborn(LiveStream *live);

/* A batch of so many rows committed, with or without dead letters. */
extern void backoff_clear(LiveStream *live, int64 rows, bool faultless);

/* A new definition gets a clean record, but rows that a foreign server may have stay blamed. */
extern void backoff_reload(LiveStream *live, List *new_queries);

#endif
