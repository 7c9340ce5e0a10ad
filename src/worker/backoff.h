/*
 * backoff.h
 *		What becomes of a stream whose batch was rolled back.
 */
#ifndef DSQOS_WORKER_BACKOFF_H
#define DSQOS_WORKER_BACKOFF_H

#include "worker/guard.h"
#include "worker/live_stream.h"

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
