/*
 * capture_backfill.c
 *		Lets a backfill read exactly those rows of a captured table that its stream does not bring.
 *
 * dsqos.capture() locks writers out until its transaction ends.  So the latest snapshot has all
 * that others have written, and one that stops at the capture's command has nothing captured.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "api/capture_backfill.h"
#include "catalog/captures.h"
#include "compat.h"
#include "shmem/slot.h"

static FullTransactionId reshaped_in;

void
capture_note_reshaped(void)
{
	reshaped_in = GetTopFullTransactionIdIfAny();
}

static List *
relations_read(Portal cursor)
{
	PlannedStmt *plan = PortalGetPrimaryStmt(cursor);

	return plan ? plan->relationOids : NIL;
}

static bool
ever_had_rows(Oid stream)
{
	Relation table = table_open(stream, AccessShareLock);
	bool any = RelationGetNumberOfBlocks(table) > 0;

	table_close(table, NoLock);
	return any;
}

static bool
is_locked(Oid relid, LOCKMODE mode)
{
	LOCKTAG tag;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relid);
	return compat_lock_held(&tag, mode);
}

static bool
any_written(List *relations)
{
	ListCell *cell;

	foreach (cell, relations)
		if (get_rel_relkind(lfirst_oid(cell)) != RELKIND_VIEW &&
			(is_locked(lfirst_oid(cell), RowExclusiveLock) ||
			 is_locked(lfirst_oid(cell), AccessExclusiveLock)))
			return true;
	return false;
}

static void
warn_unless_still(const Capture *capture)
{
	StreamSlot slot;
	bool locked = false;

	for (LOCKMODE mode = ShareLock; mode <= AccessExclusiveLock; mode++)
		locked |= is_locked(capture->table, mode);
	if (locked && !is_locked(capture->stream, RowExclusiveLock) &&
		!(slot_copy(capture->stream, &slot) && slot.backlog > 0))
		return;
	ereport(WARNING,
			errmsg("rows of table \"%s\" may count twice: by this backfill, and by stream \"%s\"",
				   get_rel_name(capture->table), get_rel_name(capture->stream)),
			errhint("Select only rows that the query cannot have had. Or, in one transaction, lock "
					"the table IN SHARE MODE, call dsqos.flush(), create the query and backfill."));
}

Snapshot
capture_backfill_snapshot(Oid stream, Portal cursor)
{
	const Capture *capture = capture_into(stream);

	if (capture == NULL)
		return NULL;

	List *read = relations_read(cursor);
	List *others = list_difference_oid(read, find_all_inheritors(capture->table, NoLock, NULL));
	CommandId captured_at = capture_command(capture);

	if (list_length(others) == list_length(read))
		return NULL;
	if (captured_at == InvalidCommandId)
	{
		warn_unless_still(capture);
		captured_at = GetCurrentCommandId(false);
	}
	else if (!ever_had_rows(stream))
		captured_at = GetCurrentCommandId(false);
	else if (FullTransactionIdEquals(reshaped_in, GetTopFullTransactionId()) || any_written(others))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot tell which rows of table \"%s\" stream \"%s\" already has",
				   get_rel_name(capture->table), get_rel_name(stream)),
			errdetail("This transaction has written to the table since dsqos.capture(). It has "
					  "also truncated or altered it, called dsqos.process(), or written to another "
					  "table that the SELECT reads."),
			errhint("Call dsqos.backfill() before writing to the table."));

	/* Registering makes a copy. */
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());

	snapshot->curcid = captured_at;
	return snapshot;
}
