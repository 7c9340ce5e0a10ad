/*
 * failing_rows.h
 *		Runs a query on a batch, and deals with its failure.
 */
#ifndef DSQOS_QUERY_FAILING_ROWS_H
#define DSQOS_QUERY_FAILING_ROWS_H

#include "nodes/bitmapset.h"

#include "catalog/query_catalog.h"
#include "stream/batch.h"

/* Rows that have failed one after another in the same way.  All zeroes is none. */
typedef struct FailureStreak
{
	int rows;
	uint32 error_hash;
	int wary_runs; /* so many more runs must succeed before one goes without a subtransaction */
} FailureStreak;

typedef struct QueryAttempt
{
	const QueryDef *def;
	Batch *batch;
	FailureStreak *streak;  /* kept from batch to batch, or NULL to try every row */
	TimestampTz give_up_at; /* on the search for failing rows; may be DT_NOEND */
	bool may_start_over; /* the caller can repeat its transaction: see failing_rows_start_over() */

	int64 settled; /* the leading rows that were processed or became dead letters */
	int64 rows_out;
	Bitmapset *failed; /* the positions of the dead letters */
	ErrorData *error;  /* the last one, or NULL */
	bool broken;       /* the error is the query's, and no row's */
	bool unprotected;  /* the query is running outside a subtransaction, or failed there */
} QueryAttempt;

/*
 * Processes what rows it can, and keeps those that fail as dead letters.  It leaves
 * rows unsettled if the query is broken or time ran out.  Transient errors are raised.
 * With may_start_over, so is any error of a query that has had none lately.
 */
extern void failing_rows_isolate(QueryAttempt *attempt);

/*
 * After that error has rolled the attempt's transaction back: whether to repeat it at once, to
 * search for the failing rows.  If so, the query's next attempts use subtransactions.
 */
extern bool failing_rows_start_over(const QueryAttempt *attempt, const ErrorData *error);

/* Keeps every unsettled row as a dead letter, untried. */
extern void failing_rows_set_aside(QueryAttempt *attempt, const char *sqlstate,
								   const char *message);

#endif
