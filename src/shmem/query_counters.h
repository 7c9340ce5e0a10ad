/*
 * query_counters.h
 *		What each query has done, in shared memory.
 */
#ifndef DSQOS_SHMEM_QUERY_COUNTERS_H
#define DSQOS_SHMEM_QUERY_COUNTERS_H

#include "shmem/slot.h"

typedef struct QueryCounters
{
	int64 batches;
	int64 rows_in;
	int64 rows_out;
	int64 errors;

	/* Of the latest batches; their ratio is the cost of a row. */
	double recent_us;
	double recent_rows;

	char last_error[CAUSE_BYTES];

	/* Add fields only at the end: saved_counters.c reads the shorter records of earlier versions.
	 */
	int64 hidden;     /* of rows_in, by row security */
	int64 hidden_run; /* those since the last batch in which it saw a row */
	int64 stragglers;
	TimestampTz straggler_at; /* when the last was counted, by clock_wall(); 0 adds as now */
} QueryCounters;

/* BLOB_QUERY_UPKEEP */
typedef struct UpkeepTrouble
{
	TimestampTz since;
	char error[CAUSE_BYTES]; /* empty if it is only behind */
} UpkeepTrouble;

extern void query_counters_add(int32 id, const QueryCounters *more);
extern QueryCounters query_counters_get(int32 id);
extern void query_counters_forget_error(int32 id);

#endif
