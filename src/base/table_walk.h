/*
 * table_walk.h
 *		Reads a whole table, with no check of rights.
 */
#ifndef DSQOS_BASE_TABLE_WALK_H
#define DSQOS_BASE_TABLE_WALK_H

#include "access/tableam.h"

typedef struct TableWalk
{
	Relation table;
	TupleTableSlot *row; /* deformed */
	Snapshot snapshot;
	TableScanDesc scan;
	MemoryContext row_context;
	MemoryContext caller;
} TableWalk;

/* With no snapshot, it sees every commit and every write of this transaction so far. */
extern TableWalk walk_begin(Relation table, Snapshot snapshot);

/* Until the next call, the current memory context is one that lasts for that row. */
extern bool walk_next(TableWalk *walk);
extern void walk_end(TableWalk *walk);

#endif
