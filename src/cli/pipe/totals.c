/*
 * totals.c
 *		What became of the lines of "dsqos pipe".
 */
#include "cli/pipe/totals.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/options.h"

static Totals totals;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void
totals_add(Totals change)
{
	pthread_mutex_lock(&lock);
	totals.lines += change.lines;
	totals.rows += change.rows;
	totals.rejected += change.rejected;
	totals.batches += change.batches;
	totals.resent += change.resent;
	totals.unsent += change.unsent;
	totals.unconfirmed += change.unconfirmed;
	if (change.last_line > totals.last_line)
		totals.last_line = change.last_line;
	pthread_mutex_unlock(&lock);
}

void
totals_exit(int status)
{
	pthread_mutex_lock(&lock);
	printf("lines=%" PRId64 " rows=%" PRId64 " rejected=%" PRId64 " batches=%" PRId64
		   " last_line=%" PRId64 " resent=%" PRId64 " unsent=%" PRId64 " unconfirmed=%" PRId64 "\n",
		   totals.lines, totals.rows, totals.rejected, totals.batches, totals.last_line,
		   totals.resent, totals.unsent, totals.unconfirmed);
	fflush(stdout);

	/* exit() would run libpq's and OpenSSL's handlers under the other thread. */
	_Exit(status);
}
