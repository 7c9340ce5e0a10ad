/*
 * subtransaction.h
 *		Runs work that may fail in a subtransaction, and tells faults apart.
 */
#ifndef DSQOS_BASE_SUBTRANSACTION_H
#define DSQOS_BASE_SUBTRANSACTION_H

/*
 * Returns NULL if the work succeeded, and else rolls it back and returns the error,
 * in the caller's memory.  What the work allocates in the context that it starts
 * in is freed either way.  A transient error is rethrown: no row is to blame.
 */
extern ErrorData *subtransaction_try(void (*work)(void *), void *argument);

/* Whether the same work may well succeed later: a deadlock, a time-out, a full disk. */
extern bool error_is_transient(const ErrorData *error);

extern char *error_sqlstate(const ErrorData *error);
extern char *error_text(const ErrorData *error); /* the message and its detail */

#endif
