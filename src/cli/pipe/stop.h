/*
 * stop.h
 *		Ends "dsqos pipe" on a signal: in good order if it can, and soon in any case.
 */
#ifndef DSQOS_CLI_PIPE_STOP_H
#define DSQOS_CLI_PIPE_STOP_H

/*
 * Starts to watch for SIGINT, SIGTERM and SIGHUP.  If the program outlasts the first by a few
 * seconds, or a second one comes, give_up() is called on another thread.  It must not return.
 */
extern void stop_watch(void (*give_up)(void));

/* Readable from the first signal on. */
extern int stop_descriptor(void);

#endif
