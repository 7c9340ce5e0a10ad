/*
 * expiry.c
 *		Removes the stored rows that a window of time or retain no longer covers.
 *
 * Rows are taken in the order of the "due" index.  An old snapshot keeps the entries of
 * removed rows there, so a sweep starts where the last committed one ended.  Nothing
 * live is left behind that point, since merging never stores a row that has expired.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/transam.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "catalog/query_cache.h"
#include "compat.h"
#include "view/expiry.h"

#define ROWS_PER_SWEEP 2000

/* Sweeps are spaced so that each has several rows to remove. */
#define SWEEPS_PER_SPAN 100
#define MIN_SWEEP_GAP_US INT64CONST(10000)
#define MAX_SWEEP_GAP_US USECS_PER_SEC

/* Start from the beginning this often, in case the clock was set back. */
#define FULL_SWEEP_GAP_US USECS_PER_MINUTE

typedef struct Sweep
{
	Oid index;
	int64 span_us;
	TimestampTz began; /* the last sweep from the beginning */
	TransactionId xid;
	Datum ended_at; /* a value of the due column, whose types all go by value */
} Sweep;

static const QueryCache sweeps = {sizeof(Sweep)};

static Sweep *
last_sweep(const Results *results, TimestampTz now)
{
	Sweep *sweep = query_cache_enter(&sweeps, results->def->id);
	Oid index = RelationGetRelid(results->due_index);

	if (!FLOAT8PASSBYVAL || sweep->index != index || sweep->span_us != results->span_us ||
		now < sweep->began || now - sweep->began > FULL_SWEEP_GAP_US ||
		!TransactionIdIsValid(sweep->xid) || !TransactionIdDidCommit(sweep->xid))
		*sweep = (Sweep){.index = index, .span_us = results->span_us, .began = now};
	return sweep;
}

static IndexScanDesc
begin_sweep(const Results *results, const Sweep *sweep)
{
	IndexScanDesc scan = index_scan_begin(results->table, results->due_index, SnapshotSelf, 1);
	ScanKeyData start;

	if (TransactionIdIsValid(sweep->xid))
		ScanKeyInit(&start, 1, BTGreaterEqualStrategyNumber,
					results->due_type == DATEOID ? F_DATE_GE : F_TIMESTAMP_GE, sweep->ended_at);
	else
		ScanKeyEntryInitialize(&start, SK_ISNULL | SK_SEARCHNOTNULL, 1, InvalidStrategy, InvalidOid,
							   InvalidOid, InvalidOid, (Datum) 0);
	index_rescan(scan, &start, 1, NULL, 0);
	return scan;
}

/* Outside a sliding window, a group's distinct values go with it, so no reader sees half. */
static int64
remove_row(Results *results, TupleTableSlot *row)
{
	int64 removed = 1;

	slot_getallattrs(row);
	if (results->slice < 0)
	{
		if (DatumGetInt16(row->tts_values[results->part]) != PART_RESULT)
			return 0;
		if (results->layout->kind->delete_dependents)
			removed += results->layout->kind->delete_dependents(results, row);
	}
	results_delete(results, row);
	return removed;
}

static TimestampTz
space_out(const Results *results, TimestampTz next, TimestampTz now)
{
	int64 gap_us = Max(Min(results->span_us / SWEEPS_PER_SPAN, MAX_SWEEP_GAP_US), MIN_SWEEP_GAP_US);

	return Max(next, now + gap_us);
}

TimestampTz
view_expire(Results *results, TimestampTz now)
{
	Sweep *sweep = last_sweep(results, now);
	IndexScanDesc scan = begin_sweep(results, sweep);
	TupleTableSlot *row = results_make_row(results, &TTSOpsBufferHeapTuple);
	TimestampTz next = DT_NOEND;
	int64 removed = 0;

	while (index_getnext_slot(scan, ForwardScanDirection, row))
	{
		TimestampTz expiry = results_expiry(results, row);

		if (expiry > now || removed >= ROWS_PER_SWEEP)
		{
			next = expiry > now ? space_out(results, expiry, now) : now;
			break;
		}
		CHECK_FOR_INTERRUPTS();
		removed += remove_row(results, row);
		sweep->ended_at = row->tts_values[results->due];
		sweep->xid = GetCurrentTransactionIdIfAny();
	}
	index_endscan(scan);
	return next;
}
