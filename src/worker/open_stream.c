/*
 * open_stream.c
 *		Locks and opens a stream for a batch or a task.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_proc.h"
#include "storage/lmgr.h"
#include "utils/syscache.h"

#include "base/locks.h"
#include "shmem/prepared.h"
#include "worker/agenda.h"
#include "worker/open_stream.h"
#include "worker/worker.h"

/* REASSIGN OWNED tells nobody, so the owner is read each time.  False if the query is gone. */
static bool
refresh_owner(QueryDef *def)
{
	HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(def->function));

	if (!HeapTupleIsValid(function))
		return false;
	def->owner = ((Form_pg_proc) GETSTRUCT(function))->proowner;
	ReleaseSysCache(function);
	return true;
}

/*
 * The batch lock is not enough: a batch leaves its queue only after it has let the lock go, and
 * a join reads its partners' queues.  A partner that has to come here is told to.
 */
static bool
partner_is_here(Oid partner)
{
	StreamSlot *slot = slot_acquire(partner);
	int worker = slot->worker;

	Assert(batches_are_locked(list_make1_oid(partner)));
	if (worker > this_worker.number)
	{
		slot->notes |= NOTE_CHANGED;
		slot_tell_worker(slot, true);
	}
	slot_release(slot);
	return worker == this_worker.number;
}

static bool
try_lock_joined(const LiveStream *live, const QueryDef *def)
{
	ListCell *cell;

	foreach (cell, def->sources)
		if (lfirst_oid(cell) != live->stream &&
			!(try_lock_batches(lfirst_oid(cell)) && partner_is_here(lfirst_oid(cell))))
			return false;
	return true;
}

Relation
open_stream(LiveStream *live, bool *stale)
{
	Relation stream;
	StreamSlot *slot;
	ListCell *cell;

	Assert(live->def != NULL);
	*stale = false;
	if (!try_lock_batches(live->stream) ||
		!ConditionalLockRelationOid(live->stream, RowExclusiveLock))
		return NULL;
	foreach (cell, live->queries)
		if (!try_lock_joined(live, ((LiveQuery *) lfirst(cell))->def))
			return NULL;

	prepared_resolve();
	slot = slot_acquire(live->stream);
	*stale = slot->notes != 0;
	slot_release(slot);
	if (*stale)
		return NULL;

	foreach (cell, live->queries)
		*stale |= !refresh_owner(((LiveQuery *) lfirst(cell))->def);
	stream = *stale ? NULL : try_table_open(live->stream, NoLock);
	if (stream == NULL)
	{
		*stale = true;
		agenda_due_by(live, TASK_RELOAD, DT_NOBEGIN);
		live_stream_update_readiness(live);
	}
	return stream;
}
