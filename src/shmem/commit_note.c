/*
 * commit_note.c
 *		What a transaction has done to streams, to be announced if it commits.
 *
 * Announcing comes after the commit and before its locks are released.  So a
 * worker that gets a lock which the transaction held also sees its notices.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "base/locks.h"
#include "shmem/commit_note.h"
#include "shmem/prepared.h"
#include "shmem/shared.h"
#include "shmem/slot.h"
#include "shmem/worker_slot.h"

/* How far back to look for a stream's latest notice before starting another. */
#define SEARCH_NOTICES 64

static List *pending; /* in TopTransactionContext */
static bool announcing;
static bool await_channels;

static Notice *
new_notice(Oid stream)
{
	MemoryContext previous = MemoryContextSwitchTo(TopTransactionContext);
	Notice *notice = palloc0(sizeof(Notice));

	notice->stream = stream;
	notice->subtransaction = GetCurrentSubTransactionId();
	pending = lappend(pending, notice);
	MemoryContextSwitchTo(previous);
	return notice;
}

/* Only a stream's latest notice may grow, or its rows would change places. */
static Notice *
latest_notice(Oid stream)
{
	int length = list_length(pending);

	for (int i = length - 1; i >= Max(0, length - SEARCH_NOTICES); i--)
	{
		Notice *notice = list_nth(pending, i);

		if (notice->stream == stream)
			return notice->subtransaction == GetCurrentSubTransactionId() ? notice : NULL;
	}
	return NULL;
}

Notice *
notice_for_rows(Oid stream)
{
	Notice *notice = latest_notice(stream);

	return notice ? notice : new_notice(stream);
}

void
notice_add(Oid stream, int flags)
{
	Notice *notice = latest_notice(stream);

	/* Flags take effect before the notice's rows, and a rewrite moves the rows before it. */
	if (notice == NULL || (flags & NOTICE_REWRITTEN))
		notice = new_notice(stream);
	notice->flags |= flags;
}

List *
notices_pending(void)
{
	return pending;
}

static void
lock_changed_streams(void)
{
	List *changed = NIL;
	ListCell *cell;

	foreach (cell, pending)
	{
		Notice *notice = lfirst(cell);

		if (notice->flags & NOTICE_CHANGED)
			changed = lappend_oid(changed, notice->stream);
	}
	lock_batches_of(changed);
}

static void
announce(void)
{
	ListCell *cell;

	foreach (cell, pending)
	{
		Notice *notice = lfirst(cell);
		int worker =
			slot_announce(notice->stream, notice->flags, notice->added.runs, notice->added.length);

		if (notice->flags & NOTICE_START)
			worker_ensure(worker);
		if ((notice->flags & NOTICE_START) && (notice->flags & NOTICE_CHANNEL))
			await_channels = !in_dsqos_worker;
	}
}

/*
 * An error after the commit would be a PANIC.  The only one possible is a lack of
 * shared memory, and then the workers read every stream afresh instead.
 */
static void
announce_or_give_up(void)
{
	MemoryContext context = CurrentMemoryContext;
	uint32 holdoff = InterruptHoldoffCount;

	PG_TRY();
	{
		announce();
	}
	PG_CATCH();
	{
		InterruptHoldoffCount = holdoff;
		LWLockReleaseAll();
		MemoryContextSwitchTo(context);
		FlushErrorState();
		pg_atomic_fetch_add_u32(&shared_database()->lost_notices, 1);
	}
	PG_END_TRY();
}

static void
forget(void)
{
	if (announcing)
		shared_set_announcing(InvalidTransactionId);
	announcing = false;
	pending = NIL;
}

static void
on_transaction_event(XactEvent event, void *argument)
{
	ListCell *cell;

	if (pending == NIL)
		return;
	switch (event)
	{
		case XACT_EVENT_PRE_COMMIT:
			lock_changed_streams();
			shared_set_announcing(GetTopTransactionIdIfAny());
			announcing = true;
			break;
		case XACT_EVENT_PRE_PREPARE:
			lock_changed_streams();
			foreach (cell, pending)
				prepared_watch(GetTopTransactionId(), lfirst(cell));
			worker_ensure(0);
			break;
		case XACT_EVENT_COMMIT:
			announce_or_give_up();
			forget();
			break;
		case XACT_EVENT_ABORT:
		case XACT_EVENT_PREPARE:
		case XACT_EVENT_PARALLEL_COMMIT:
		case XACT_EVENT_PARALLEL_ABORT:
			forget();
			break;
		case XACT_EVENT_PARALLEL_PRE_COMMIT:
			break;
	}
}

/* Everything noted since the subtransaction began carries its ID or a later one. */
static void
on_subtransaction_event(SubXactEvent event, SubTransactionId id, SubTransactionId parent,
						void *argument)
{
	if (event != SUBXACT_EVENT_ABORT_SUB)
		return;
	while (pending != NIL && ((Notice *) llast(pending))->subtransaction >= id)
	{
		Notice *notice = llast(pending);

		pending = list_delete_last(pending);
		if (notice->added.runs)
			pfree(notice->added.runs);
		pfree(notice);
	}
}

/*
 * A payload sent before the worker listens is lost, so a commit that defines a
 * channel returns only once it does.  This is the first point at which the
 * transaction holds no lock that the worker might need.
 */
static void
after_locks_released(ResourceReleasePhase phase, bool committed, bool top_level, void *argument)
{
	if (!await_channels || phase != RESOURCE_RELEASE_AFTER_LOCKS)
		return;
	await_channels = false;
	worker_await_sync();
}

void
notices_install(void)
{
	RegisterXactCallback(on_transaction_event, NULL);
	RegisterSubXactCallback(on_subtransaction_event, NULL);
	RegisterResourceReleaseCallback(after_locks_released, NULL);
}
