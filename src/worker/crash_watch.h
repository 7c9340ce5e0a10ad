/*
 * crash_watch.h
 *		Finds the query in which one worker after another has ended.
 */
#ifndef DSQOS_WORKER_CRASH_WATCH_H
#define DSQOS_WORKER_CRASH_WATCH_H

#define DEATHS_BEFORE_FAILURE 3

/* What a worker leaves about a stream for its successor. */
typedef struct DeathNote
{
	int32 running; /* the query that it is inside, or 0 */
	int32 running_rows;
	int32 suspect; /* the query that the last deaths were in, or 0 */
	int32 deaths;
	int32 suspect_rows; /* of the last fatal batch, that have yet to be got through */
} DeathNote;

/* All zeroes is a stream of which this worker has run no batch. */
typedef struct DeathWatch
{
	bool begun;
	int64 rows; /* still to be run under watch */
	DeathNote note;
} DeathWatch;

/* Call it once the process has its signal handlers. */
extern void deaths_install(void);

/* Call it before each batch.  Returns the query that must not run again, or 0. */
extern int32 deaths_culprit(DeathWatch *watch, Oid stream);

/* Around each run of a query.  Leaving twice does no harm. */
extern void deaths_enter(DeathWatch *watch, Oid stream, int32 query_id, int64 rows);
extern void deaths_leave(void);

/* A batch of so many rows has committed. */
extern void deaths_survived(DeathWatch *watch, Oid stream, int64 rows, int64 backlog_rows);

/* Clears the count, once the last commit is on disk. */
extern void deaths_forget(DeathWatch *watch, Oid stream);

#endif
