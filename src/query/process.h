/*
 * process.h
 *		Runs the open transaction's own rows through their queries and chains.
 */
#ifndef DSQOS_QUERY_PROCESS_H
#define DSQOS_QUERY_PROCESS_H

/* Checks the current user's rights, and takes the locks, which last until the transaction ends. */
extern void process_own_rows(void);

#endif
