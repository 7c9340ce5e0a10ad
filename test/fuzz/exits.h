/*
 * exits.h
 *		Runs code that may call exit(), and releases what it held if it does.
 */
#ifndef DSQOS_FUZZ_EXITS_H
#define DSQOS_FUZZ_EXITS_H

/* Aborts if the function returns while it still holds something. */
extern void run_catching_exit(void (*function)(const char *), const char *text);

#endif
