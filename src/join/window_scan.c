/*
 * window_scan.c
 *		Reads a window's table by one of its indexes, without a plan.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "access/table.h"
#include "access/tableam.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "compat.h"
#include "join/window_scan.h"

static WindowScan
begin(Oid table, Oid index, ScanKey key)
{
	WindowScan scan;

	scan.table = table_open(table, RowExclusiveLock);
	scan.index = index_open(index, AccessShareLock);
	scan.snapshot = RegisterSnapshot(GetLatestSnapshot());
	scan.slot = table_slot_create(scan.table, NULL);
	scan.scan = index_scan_begin(scan.table, scan.index, scan.snapshot, 1);
	scan.scan->xs_want_itup = true;
	index_rescan(scan.scan, key, 1, NULL, 0);
	return scan;
}

WindowScan
window_scan_from(const Window *window, int64 first_position)
{
	ScanKeyData key;

	ScanKeyInit(&key, 1, BTGreaterEqualStrategyNumber, F_INT8GE, Int64GetDatum(first_position));
	return begin(window->table, window->position_index, &key);
}

WindowScan
window_scan_before(const Window *timeline, TimestampTz end)
{
	ScanKeyData key;

	ScanKeyInit(&key, 1, BTLessStrategyNumber, F_TIMESTAMPTZ_LT, TimestampTzGetDatum(end));
	return begin(timeline->table, timeline->arrival_index, &key);
}

bool
window_scan_next(WindowScan *scan, ScanDirection direction)
{
	CHECK_FOR_INTERRUPTS();
	return index_getnext_slot(scan->scan, direction, scan->slot);
}

int64
window_scan_position(WindowScan *scan)
{
	bool isnull;

	return DatumGetInt64(slot_getattr(scan->slot, WINDOW_POSITION_ATTNO, &isnull));
}

TimestampTz
window_scan_arrival(WindowScan *scan)
{
	bool isnull;

	return DatumGetTimestampTz(slot_getattr(scan->slot, WINDOW_ARRIVAL_ATTNO, &isnull));
}

void
window_scan_end(WindowScan *scan)
{
	ExecDropSingleTupleTableSlot(scan->slot);
	index_endscan(scan->scan);
	UnregisterSnapshot(scan->snapshot);
	index_close(scan->index, NoLock);
	table_close(scan->table, NoLock);
}

int64
window_last_indexed(const Window *window)
{
	WindowScan scan = window_scan_from(window, 0);
	int64 last = 0;
	bool isnull;

	if (index_getnext_tid(scan.scan, BackwardScanDirection))
		last = DatumGetInt64(index_getattr(scan.scan->xs_itup, 1, scan.scan->xs_itupdesc, &isnull));
	window_scan_end(&scan);
	return last;
}
