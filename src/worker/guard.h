/*
 * guard.h
 *		Runs a piece of the worker's work in a transaction that cannot take it down.
 */
#ifndef DSQOS_WORKER_GUARD_H
#define DSQOS_WORKER_GUARD_H

#define BRIEF_LOCK_WAIT_US INT64CONST(20000)

typedef struct Guard
{
	Oid stream; /* that the work is for, or InvalidOid */
	int64 timeout_us;
	int64 lock_wait_us;

	ErrorData *error; /* what ended it, in the caller's memory, or NULL */
	bool timed_out;
} Guard;

/*
 * Commits if the work returns true, and returns whether it did.  The work runs in the
 * caller's memory context.  Ends the process if the extension has been dropped.
 */
extern bool guard_run(Guard *guard, bool (*work)(void *), void *argument);

/* Limits fit for work that runs none of a user's code. */
extern Guard guard_for(Oid stream);

extern void guard_install(void);

/* The stream whose work is ignoring its cancellation, or InvalidOid. */
extern Oid guard_stubborn_stream(void);

/* Logs the error, with what the worker was doing. */
extern void guard_log(const Guard *guard, const char *doing);

#endif
