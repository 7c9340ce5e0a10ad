/*
 * window_scan.h
 *		Reads a window's table by one of its indexes, without a plan.
 *
 * Only the holder of the batch lock writes such a table, so the latest snapshot shows all of
 * it, and a row can be deleted without waiting for anyone.
 */
#ifndef DSQOS_JOIN_WINDOW_SCAN_H
#define DSQOS_JOIN_WINDOW_SCAN_H

#include "access/genam.h"
#include "executor/tuptable.h"

#include "join/window.h"

typedef struct WindowScan
{
	Relation table;
	Relation index;
	Snapshot snapshot;
	IndexScanDesc scan;
	TupleTableSlot *slot;
} WindowScan;

extern WindowScan window_scan_from(const Window *window, int64 first_position);

/* The entries of a timeline's table that arrived before end. */
extern WindowScan window_scan_before(const Window *timeline, TimestampTz end);

extern bool window_scan_next(WindowScan *scan, ScanDirection direction);
extern int64 window_scan_position(WindowScan *scan);
extern TimestampTz window_scan_arrival(WindowScan *scan);
extern void window_scan_end(WindowScan *scan);

/* The greatest position in the index, or 0.  Its row may be dead, so no dead rows are walked. */
extern int64 window_last_indexed(const Window *window);

#endif
