/*
 * crash_watch.h
 *		Finds the query in which one worker after another has ended.
 */
#ifndef DSQOS_WORKER_CRASH_WATCH_H
#define DSQOS_WORKER_CRASH_WATCH_H

#define CRASHES_BEFORE_FAILURE 3

/* What a worker leaves about a stream for its successor. */
typedef struct CrashNote
{
	int32 running; /* the query that it is inside, or 0 */
	int32 running_rows;
	int32 suspect; /* the query that the last crashes were in, or 0 */
	int32 crashes;
	int32 suspect_rows; /* of the batch that last crashed, not yet committed since */
} CrashNote;

/* All zeroes is a stream of which this worker has run no batch. */
typedef struct CrashWatch
{
	bool begun;
	int64 rows; /* still to be run under watch */
	CrashNote note;
} CrashWatch;

/* Call it once the process has its signal handlers. */
extern void crash_watch_install(void);

/* Call it before each batch.  Returns the query that must not run again, or 0. */
extern int32 crash_watch_culprit(CrashWatch *watch, Oid stream);

/*
 * The same for work that is no stream's batch.  Any other OID then stands in the stream's place,
 * here and below.  It is watched until it first leaves no backlog.
 */
extern int32 crash_watch_culprit_in(CrashWatch *watch, Oid object);

/* Around each run of a query.  Leaving twice does no harm. */
extern void crash_watch_enter(CrashWatch *watch, Oid stream, int32 query_id, int64 rows);
extern void crash_watch_leave(void);

/* A batch of so many rows has committed. */
extern void crash_watch_survived(CrashWatch *watch, Oid stream, int64 rows, int64 backlog_rows);

/* Clears the count, once the last commit is on disk. */
extern void crash_watch_forget(CrashWatch *watch, Oid stream);

#endif
