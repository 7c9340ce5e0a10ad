/*
 * row_limit.c
 *		Refuses rows that are too large for a batch.
 *
 * An index is not shown the row, and fetching each would slow every producer.  But
 * a large row must be stored out of line, which leaves the TOAST table locked, so
 * only a transaction that holds that lock has its rows measured, before it commits.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/heapam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lock.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "base/limits.h"
#include "compat.h"
#include "shmem/commit_note.h"
#include "shmem/worker_slot.h"
#include "stream/arrivals.h"
#include "stream/row_limit.h"

static void
check_row(Relation table, HeapTuple tuple)
{
	TupleDesc desc = RelationGetDescr(table);
	Size bytes = 0;

	for (int i = 0; i < desc->natts; i++)
	{
		bool null;
		Datum value = heap_getattr(tuple, i + 1, desc, &null);

		if (!null && TupleDescAttr(desc, i)->attlen == -1)
			bytes += toast_raw_datum_size(value);
	}
	if (bytes > MAX_ROW_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a row is too large for stream \"%s\"", RelationGetRelationName(table)),
				errdetail("It has %zu bytes, and the limit is %zu.", bytes, MAX_ROW_BYTES),
				errhint("Keep the large value in a table, and send its key."));
}

static void
check_run(Relation table, const Run *run)
{
	for (int i = 0; i < run->span; i++)
	{
		HeapTupleData tuple;
		Buffer buffer;

		ItemPointerSet(&tuple.t_self, run->block, run->first + i);
		if (!heap_fetch(table, SnapshotSelf, &tuple, &buffer, false))
			continue;
		if (HeapTupleHasExternal(&tuple))
			check_row(table, &tuple);
		ReleaseBuffer(buffer);
	}
}

static void
check_note(const CommitNote *note)
{
	LOCKTAG tag;
	Relation table;
	BlockNumber blocks;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, note->toast_table);
	if (!compat_lock_held(&tag, RowExclusiveLock))
		return;
	table = try_table_open(note->stream, AccessShareLock);
	if (table == NULL)
		return;

	blocks = RelationGetNumberOfBlocks(table);
	for (int64 i = 0; i < note->added.length; i++)
		if (note->added.runs[i].block < blocks)
			check_run(table, &note->added.runs[i]);
	table_close(table, NoLock);
}

/* An error at a batch's commit could make no dead letter, so a worker's rows are not checked. */
static void
before_commit(XactEvent event, void *argument)
{
	ListCell *cell;

	if ((event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE) || in_dsqos_worker)
		return;
	foreach (cell, commit_notes_pending())
		if (OidIsValid(((CommitNote *) lfirst(cell))->toast_table))
			check_note(lfirst(cell));
}

void
row_limit_install(void)
{
	RegisterXactCallback(before_commit, NULL);
}
