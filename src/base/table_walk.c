/*
 * table_walk.c
 *		Reads a whole table, with no check of rights.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "base/table_walk.h"

TableWalk
walk_begin(Relation table, Snapshot snapshot)
{
	CommandCounterIncrement();

	TableWalk walk = {.table = table,
					  .row = table_slot_create(table, NULL),
					  .snapshot = RegisterSnapshot(snapshot ? snapshot : GetLatestSnapshot()),
					  .caller = CurrentMemoryContext};

	walk.scan = table_beginscan(table, walk.snapshot, 0, NULL);
	walk.row_context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos walk", ALLOCSET_DEFAULT_SIZES);
	return walk;
}

bool
walk_next(TableWalk *walk)
{
	MemoryContextSwitchTo(walk->caller);
	MemoryContextReset(walk->row_context);
	CHECK_FOR_INTERRUPTS();
	if (!table_scan_getnextslot(walk->scan, ForwardScanDirection, walk->row))
		return false;
	slot_getallattrs(walk->row);
	MemoryContextSwitchTo(walk->row_context);
	return true;
}

void
walk_end(TableWalk *walk)
{
	MemoryContextSwitchTo(walk->caller);
	MemoryContextDelete(walk->row_context);
	ExecDropSingleTupleTableSlot(walk->row);
	table_endscan(walk->scan);
	UnregisterSnapshot(walk->snapshot);
	CommandCounterIncrement();
}
