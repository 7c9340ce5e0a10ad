/*
 * commit_note.c
 *		What a transaction has done to streams, to be announced if it commits.
 *
 * Announcing comes after the commit and before its locks are released.  So a
 * worker that gets a lock which the transaction held also sees its notes.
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
#include "shmem/worker_start.h"

/* How far back to look for a stream's latest note before starting another. */
#define SEARCH_NOTES 64

static List *pending;      /* in TopTransactionContext */
static int takes;          /* among them */
static List *query_counts; /* of all takes, while the transaction commits */
static bool announcing;
static bool await_channels;

static CommitNote *
new_note(Oid stream)
{
	MemoryContext previous = MemoryContextSwitchTo(TopTransactionContext);
	CommitNote *note = palloc0(sizeof(CommitNote));

	note->stream = stream;
	note->advance_to = DT_NOBEGIN;
	note->subtransaction = GetCurrentSubTransactionId();
	pending = lappend(pending, note);
	MemoryContextSwitchTo(previous);
	return note;
}

/* Only a stream's latest note may grow, or its rows would change places. */
static CommitNote *
latest_note(Oid stream)
{
	int length = list_length(pending);

	for (int i = length - 1; i >= Max(0, length - SEARCH_NOTES); i--)
	{
		CommitNote *note = list_nth(pending, i);

		if (note->stream == stream)
			return note->subtransaction == GetCurrentSubTransactionId() ? note : NULL;
	}
	return NULL;
}

CommitNote *
commit_note_for_rows(Oid stream)
{
	CommitNote *note = latest_note(stream);

	return note ? note : new_note(stream);
}

void
commit_note_add(Oid stream, int flags)
{
	CommitNote *note = latest_note(stream);

	/* Flags take effect before the note's rows, and a rewrite moves the rows before it. */
	if (note == NULL || (flags & NOTE_REWRITTEN))
		note = new_note(stream);
	note->flags |= flags;
}

void
commit_note_advance(Oid stream, TimestampTz to_time)
{
	CommitNote *note = commit_note_for_rows(stream);

	note->advance_to = Max(note->advance_to, to_time);
}

CommitNote *
commit_note_begin_take(Oid stream)
{
	OwnTake *take = MemoryContextAllocZero(TopTransactionContext, sizeof(OwnTake));
	CommitNote *note = new_note(stream);

	/* The worker has to plan the upkeep of what is stored. */
	note->flags = NOTE_CHANGED | NOTE_START;
	note->take = take;
	takes++;
	return note;
}

const OwnTake *
commit_note_last_take(Oid stream)
{
	for (int i = takes > 0 ? list_length(pending) - 1 : -1; i >= 0; i--)
	{
		const CommitNote *note = list_nth(pending, i);

		if (note->stream == stream && (note->flags & (NOTE_CREATED | NOTE_NEW_TIME)))
			break;
		if (note->stream == stream && note->take)
			return note->take;
	}
	return NULL;
}

bool
commit_notes_have_take(void)
{
	return takes > 0;
}

List *
commit_notes_pending(void)
{
	return pending;
}

/* Rows that were taken never join the queue, and the watermark that they left is an advance. */
static void
settle_takes(void)
{
	List *taken = NIL;

	for (int i = takes > 0 ? list_length(pending) - 1 : -1; i >= 0; i--)
	{
		CommitNote *note = list_nth(pending, i);

		if (list_member_oid(taken, note->stream))
			note->added.length = note->added.rows = 0;
		else if (note->take)
		{
			taken = lappend_oid(taken, note->stream);
			if (note->take == commit_note_last_take(note->stream))
				note->advance_to = Max(note->advance_to, note->take->watermark.at);
		}
		if (note->take)
			query_counts = list_concat_copy(note->take->query_counts, query_counts);
	}
}

static void
absorb(CommitNote *note, const CommitNote *later)
{
	note->flags |= later->flags;
	note->advance_to = Max(note->advance_to, later->advance_to);
	counters_add(&note->counts, &later->counts);
	note->added.rows += later->added.rows;
	for (int64 i = 0; i < later->added.length; i++)
	{
		run_list_start_run(&note->added, TopTransactionContext, 0, 0);
		note->added.runs[note->added.length - 1] = later->added.runs[i];
	}
}

/* A transaction's rows must arrive together, savepoints or not: see watermark.c. */
static void
merge_notes(void)
{
	MemoryContext previous = MemoryContextSwitchTo(TopTransactionContext);
	int count = 0;

	settle_takes();
	MemoryContextSwitchTo(previous);
	for (int i = 0; i < list_length(pending); i++)
	{
		CommitNote *note = list_nth(pending, i);
		int earlier = count - 1;

		while (earlier >= 0 && ((CommitNote *) list_nth(pending, earlier))->stream != note->stream)
			earlier--;
		if (earlier >= 0 && !(note->flags & NOTE_REWRITTEN))
			absorb(list_nth(pending, earlier), note);
		else
			lfirst(list_nth_cell(pending, count++)) = note;
	}
	pending = list_truncate(pending, count);
}

static void
lock_changed_streams(void)
{
	List *changed = NIL;
	ListCell *cell;

	foreach (cell, pending)
	{
		CommitNote *note = lfirst(cell);

		if (note->flags & NOTE_CHANGED)
			changed = lappend_oid(changed, note->stream);
	}
	lock_batches_of(changed);
}

static void
announce(void)
{
	ListCell *cell;

	foreach (cell, pending)
	{
		CommitNote *note = lfirst(cell);
		int worker = slot_announce(note->stream, note->flags, note->added.runs, note->added.length,
								   note->advance_to);

		slot_count(note->stream, &note->counts);
		if (note->flags & NOTE_START)
			worker_ensure(worker);
		if ((note->flags & NOTE_START) && (note->flags & NOTE_CHANNEL))
			await_channels = !in_dsqos_worker;
	}
	foreach (cell, query_counts)
		query_counters_add(((QueryCount *) lfirst(cell))->query_id,
						   &((QueryCount *) lfirst(cell))->counters);
}

static void
warn_of_no_memory(const char *cause)
{
	static bool warned;

	if (!warned)
		ereport(
			WARNING, errcode(ERRCODE_OUT_OF_MEMORY),
			errmsg("dsqos is out of dynamic shared memory: %s", cause),
			errdetail("No row is lost, but the worker must search the streams for new ones."),
			errhint(
				"Let the backlogs drain, or give the server more shared memory, as with a container's --shm-size."));
	warned = true;
}

/*
 * An error after the commit would be a PANIC.  The only one possible is a lack of
 * shared memory, and then the workers read every stream afresh instead.  A segment that could
 * not be made must have no resource owner, which would report it as a leak.
 */
static void
announce_or_give_up(void)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	uint32 holdoff = InterruptHoldoffCount;

	CurrentResourceOwner = NULL;
	PG_TRY();
	{
		announce();
	}
	PG_CATCH();
	{
		ErrorData *error;

		InterruptHoldoffCount = holdoff;
		LWLockReleaseAll();
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		pg_atomic_fetch_add_u32(&shared_database()->lost_notes, 1);
		warn_of_no_memory(error->message);
		FreeErrorData(error);
	}
	PG_END_TRY();
	CurrentResourceOwner = owner;
}

static void
forget(void)
{
	if (announcing)
		shared_set_announcing(InvalidTransactionId);
	announcing = false;
	pending = query_counts = NIL;
	takes = 0;
}

static void
on_transaction_event(XactEvent event, void *argument)
{
	ListCell *cell;

	if (event == XACT_EVENT_PRE_COMMIT)
		unlock_for_restore_if_reused();
	if (pending == NIL)
		return;
	switch (event)
	{
		case XACT_EVENT_PRE_COMMIT:
			merge_notes();
			lock_changed_streams();
			shared_set_announcing(GetTopTransactionIdIfAny());
			announcing = true;
			break;
		case XACT_EVENT_PRE_PREPARE:
			merge_notes();
			lock_changed_streams();
			foreach (cell, pending)
			{
				CommitNote *note = lfirst(cell);

				prepared_watch(GetTopTransactionId(), note->stream, note->flags, &note->added,
							   &note->counts);
			}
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
	while (pending != NIL && ((CommitNote *) llast(pending))->subtransaction >= id)
	{
		CommitNote *note = llast(pending);

		pending = list_delete_last(pending);
		takes -= note->take != NULL;
		if (note->added.runs)
			pfree(note->added.runs);
		pfree(note);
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
commit_notes_install(void)
{
	RegisterXactCallback(on_transaction_event, NULL);
	RegisterSubXactCallback(on_subtransaction_event, NULL);
	RegisterResourceReleaseCallback(after_locks_released, NULL);
}
