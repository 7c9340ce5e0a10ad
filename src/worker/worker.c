/*
 * worker.c
 *		This worker process, and how it gives up its slot.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/ipc.h"

#include "base/extension.h"
#include "shmem/slot.h"
#include "shmem/worker_start.h"
#include "stream/drift_file.h"
#include "worker/saved_counters.h"
#include "worker/worker.h"

Worker this_worker;

bool
worker_release_slot(TimestampTz successor_by)
{
	WorkerSlot *slot = this_worker.slot;
	bool news;

	Assert(slot->status.pid == MyProcPid);
	SpinLockAcquire(&slot->mutex);
	slot->status.pid = 0;
	slot->status.expected_by = successor_by;
	slot->status.load = 0;
	slot->latch = NULL;
	news = slot->nnews > 0;
	SpinLockRelease(&slot->mutex);
	this_worker.slot = NULL;
	return news;
}

void
worker_leave(Leave why)
{
	ListCell *cell;

	Assert(!IsTransactionOrTransactionBlock());
	if (why == LEAVE_UNINSTALLED)
	{
		worker_take_news(this_worker.slot, NULL);
		foreach (cell, slot_streams(this_worker.number))
			slot_remove(lfirst_oid(cell));
		saved_counters_remove(MyDatabaseId);
		drift_files_remove(MyDatabaseId);

		/* Whoever created the extension just now took this worker to be staying. */
		StartTransactionCommand();
		if (OidIsValid(extension_relation("stream")))
			why = LEAVE_FOR_SUCCESSOR;
		CommitTransactionCommand();
	}
	if (worker_release_slot(0) || why == LEAVE_FOR_SUCCESSOR)
	{
		worker_ensure(this_worker.number);

		/* With no slot for a successor, the postmaster starts one in this one's. */
		if (worker_status(worker_slot(this_worker.number)).no_slot)
			proc_exit(1);
	}
	proc_exit(0);
}

void
worker_note_commit(void)
{
	WorkerSlot *slot = this_worker.slot;

	SpinLockAcquire(&slot->mutex);
	slot->status.last_commit = Max(slot->status.last_commit, XactLastCommitEnd);
	SpinLockRelease(&slot->mutex);
}
