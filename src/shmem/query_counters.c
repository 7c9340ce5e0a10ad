/*
 * query_counters.c
 *		What each query has done, in shared memory.
 */
#include "postgres.h"

#include "base/clock.h"
#include "shmem/blob.h"
#include "shmem/query_counters.h"
#include "shmem/shared.h"

/* What a batch keeps of its weight in the cost with each later batch. */
#define COST_MEMORY 0.98

void
query_counters_add(int32 id, const QueryCounters *more)
{
	BlobEntry *entry = blob_edit(BLOB_QUERY_COUNTERS, (uint32) id, sizeof(QueryCounters));
	QueryCounters *sum = shared_address(entry->data);

	sum->batches += more->batches;
	sum->rows_in += more->rows_in;
	sum->rows_out += more->rows_out;
	sum->errors += more->errors;
	sum->hidden += more->hidden;
	sum->stragglers += more->stragglers;
	if (more->stragglers > 0)
		sum->straggler_at = more->straggler_at ? more->straggler_at : clock_wall(clock_now());
	sum->hidden_run = more->hidden < more->rows_in ? 0 : sum->hidden_run + more->hidden;
	if (more->recent_rows > 0)
	{
		sum->recent_us = sum->recent_us * COST_MEMORY + more->recent_us;
		sum->recent_rows = sum->recent_rows * COST_MEMORY + more->recent_rows;
	}
	if (more->last_error[0] != '\0')
		strlcpy(sum->last_error, more->last_error, sizeof(sum->last_error));
	blob_release(entry);
}

QueryCounters
query_counters_get(int32 id)
{
	QueryCounters *counters = blob_get(BLOB_QUERY_COUNTERS, (uint32) id, NULL);

	return counters ? *counters : (QueryCounters){0};
}

void
query_counters_forget_error(int32 id)
{
	BlobEntry *entry = blob_edit(BLOB_QUERY_COUNTERS, (uint32) id, sizeof(QueryCounters));
	QueryCounters *counters = shared_address(entry->data);

	memset(counters->last_error, 0, sizeof(counters->last_error));
	blob_release(entry);
}
