/*
 * totals.h
 *		What became of the lines of "dsqos pipe".
 */
#ifndef DSQOS_CLI_PIPE_TOTALS_H
#define DSQOS_CLI_PIPE_TOTALS_H

#include <stdint.h>

typedef struct Totals
{
	int64_t lines; /* committed, rejected ones included */
	int64_t rows;
	int64_t rejected;
	int64_t batches;
	int64_t last_line;   /* the number of the last one committed */
	int64_t resent;      /* lines that may have been committed twice */
	int64_t unsent;      /* lines that are certainly not committed */
	int64_t unconfirmed; /* lines whose COMMIT has had no answer */
} Totals;

/* Adds change to the run's totals, but for last_line, of which the greater is kept. */
extern void totals_add(Totals change);

/*
 * Prints the totals and exits.  Any thread may call it: totals_add() then never returns, so
 * nothing is committed that was printed as unsent.
 */
extern _Noreturn void totals_exit(int status);

#endif
