/*
 * await_counts.c
 *		Waits a moment for a worker to count the rows that are in streams.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"

#include "api/await_counts.h"
#include "catalog/stream_catalog.h"
#include "shmem/commit_note.h"
#include "shmem/prepared.h"
#include "shmem/worker_slot.h"
#include "shmem/worker_start.h"

#define FIRST_COUNT_WAIT_MS 2000
#define RECOUNT_WAIT_MS 250

static bool
is_counted(Oid stream)
{
	StreamSlot slot;

	return !slot_copy(stream, &slot) || slot.recounts_done >= slot.recounts_wanted;
}

/*
 * Only a worker can tell what is in a table after a restart, or after a user's DELETE.
 * Reading the statistics starts one if need be, and gives it a moment.
 */
void
await_counts(List *defs)
{
	int patience_ms = RECOUNT_WAIT_MS;
	List *uncounted = NIL;
	ListCell *cell;

	if (RecoveryInProgress() || in_dsqos_worker || commit_notes_pending() != NIL || defs == NIL)
		return;
	prepared_resolve();
	foreach (cell, defs)
	{
		Oid stream = ((StreamDef *) lfirst(cell))->stream;
		StreamSlot slot;

		if (!slot_copy(stream, &slot))
		{
			slot_release(slot_acquire(stream));
			patience_ms = FIRST_COUNT_WAIT_MS;
		}
		if (!is_counted(stream))
			uncounted = lappend_oid(uncounted, stream);
	}
	worker_ensure(0);

	for (int waited_ms = 0;
		 uncounted != NIL && waited_ms < patience_ms && !worker_status(worker_slot(0)).no_slot;)
	{
		if (is_counted(llast_oid(uncounted)))
			uncounted = list_delete_last(uncounted);
		else
		{
			CHECK_FOR_INTERRUPTS();
			pg_usleep(1000);
			waited_ms++;
		}
	}
}
