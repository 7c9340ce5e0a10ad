/*
 * profile_sums.h
 *		A query's profile in shared memory: sums over its timed batches, in which older ones fade.
 */
#ifndef DSQOS_EXEC_PROFILE_SUMS_H
#define DSQOS_EXEC_PROFILE_SUMS_H

#include "catalog/query_catalog.h"
#include "stream/batch.h"

/* BLOB_QUERY_PROFILE is an array of these: each stream's together, inputs before their users. */
typedef struct ProfileOperator
{
	Oid stream;
	uint32 version; /* of the query; set in the first operator only */
	char name[2 * NAMEDATALEN];

	/* Sums over the sampled batches, in which older ones fade */
	double batch_rows;
	double rows_in;
	double rows_out;
	double time_us; /* its own, without its inputs' */
} ProfileOperator;

/* A copy of the query's operators.  There are none from before it was last altered. */
extern ProfileOperator *profile_read(const QueryDef *def, int *count);

/* Blends in the operators of one timed batch, a list of ProfileOperator, which it changes. */
extern void profile_add_sample(const QueryDef *def, const Batch *batch, List *sample,
							   double weight);

/* Scales the stored times towards run_us, which a batch took that was not timed by operator. */
extern void profile_calibrate(const QueryDef *def, const Batch *batch, double run_us);

#endif
