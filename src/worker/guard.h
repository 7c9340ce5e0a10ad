/*
 * guard.h
 *		Runs a piece of the worker's work in a transaction that cannot take it down.
 */
#ifndef DSQOS_WORKER_GUARD_H
#define DSQOS_WORKER_GUARD_H

#define BRIEF_LOCK_WAIT_US INT64CONST(20000)
#define OWN_WORK_TIMEOUT_US INT64CONST(30000000)

typedef struct Guard
{
	Oid stream; /* that the work is for, or InvalidOid */
	int64 timeout_us;
	int64 lock_wait_us;
	int64 cpu_limit_us; /* or 0 for none */

	ErrorData *error; /* what ended it, in the caller's memory, or NULL */
	bool timed_out;
	bool over_cpu_limit; /* it was rolled back for that, and error is NULL */
	bool in_commit;      /* the error came after the work had returned */
} Guard;

/*
 * Commits if the work returns true, and returns whether it did.  The work runs in the
 * caller's memory context.  Ends the process if the extension has been dropped.
 */
extern bool guard_run(Guard *guard, bool (*work)(void *), void *argument);

/* Within the work: what follows has this long, from now. */
extern void guard_restart_timer(int64 timeout_us);

/* The CPU time that this process has used. */
extern int64 guard_cpu_us(void);

/* Limits fit for work that runs none of a user's code. */
extern Guard guard_for(Oid stream);

extern void guard_install(void);

/* The stream whose work is ignoring its cancellation, or InvalidOid. */
extern Oid guard_stubborn_stream(void);

/* Whether guard->error says that a stream which the work writes to is at its max_backlog. */
extern bool guard_met_full_stream(const Guard *guard);

/* If not, whether it says that the work ran out of time, memory or temp_file_limit. */
extern bool guard_was_too_costly(const Guard *guard);

/* Logs the error, with what the worker was doing. */
extern void guard_log(const Guard *guard, const char *doing);

#endif
