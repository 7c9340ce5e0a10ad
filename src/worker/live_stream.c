/*
 * live_stream.c
 *		What a worker keeps about each of its streams, and how news reaches the engine.
 *
 * No turn of the worker goes over all streams.  Commits name the streams to look at,
 * and a look reads only the runs that are new.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "base/clock.h"
#include "catalog/pg_proc.h"
#include "storage/lmgr.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "base/locks.h"
#include "base/settings.h"
#include "query/query.h"
#include "shmem/commit_note.h"
#include "shmem/events.h"
#include "shmem/prepared.h"
#include "worker/live_stream.h"
#include "worker/reservations.h"
#include "worker/status.h"
#include "worker/upkeep.h"
#include "worker/worker.h"

static HTAB *
table(void)
{
	static HTAB *streams;

	if (streams == NULL)
	{
		HASHCTL shape = {.keysize = sizeof(Oid), .entrysize = sizeof(LiveStream)};

		streams = hash_create("dsqos streams", 64, &shape, HASH_ELEM | HASH_BLOBS);
	}
	return streams;
}

LiveStream *
live_stream_find(Oid stream)
{
	return hash_search(table(), &stream, HASH_FIND, NULL);
}

List *
live_streams(void)
{
	List *all = NIL;
	HASH_SEQ_STATUS scan;
	LiveStream *live;

	hash_seq_init(&scan, table());
	while ((live = hash_seq_search(&scan)) != NULL)
		all = lappend(all, live);
	return all;
}

long
live_stream_count(void)
{
	return hash_get_num_entries(table());
}

static LiveStream *
adopt(Oid stream)
{
	LiveStream *live = hash_search(table(), &stream, HASH_ENTER, NULL);

	*live = (LiveStream){.stream = stream, .next_task_at = DT_NOEND, .reported.frequency = 1};
	for (int task = 0; task < UPKEEP_TASKS; task++)
		live->task_at[task] = DT_NOEND;
	upkeep_by(live, TASK_RELOAD, DT_NOBEGIN);
	return live;
}

void
live_stream_forget(LiveStream *live)
{
	Oid stream = live->stream;
	ListCell *cell;

	upkeep_cancel(live);
	status_unwatch(live);
	reservations_forget(live);
	foreach (cell, live->queries)
		query_forget(((LiveQuery *) lfirst(cell))->def->id);
	if (live->flow)
		engine_remove(this_worker.engine, live->flow);
	if (live->definition)
		MemoryContextDelete(live->definition);
	update_filter_free(live->filter);
	space_reset(&live->space);
	recount_reset(&live->recount);
	hash_search(table(), &stream, HASH_REMOVE, NULL);
}

static void
describe_new_runs(LiveStream *live, RunQueue queue,
				  void (*describe)(Engine *, Flow *, int64_t, int64_t))
{
	if (live->seen.position <= queue.head.position)
		live->seen = queue.head;
	if (live->flow == NULL || live->hold != STREAM_IS_RUNNING)
		return;

	while (live->seen.position < queue.tail.position)
	{
		TimestampTz at = run_at(live->seen)->at;
		int64 rows = 0;

		for (; live->seen.position < queue.tail.position && run_at(live->seen)->at == at;
			 run_advance(&live->seen))
			rows += run_at(live->seen)->rows;
		if (rows > 0)
			describe(this_worker.engine, live->flow, Max(at, live->due_from), rows);
		if (rows > 0 && describe == engine_arrive && at >= live->due_from)
			reservations_arrive(live, at, rows);
		live->last_arrival = at;
	}
	status_watch(live);
}

void
live_stream_redescribe(LiveStream *live)
{
	RunQueue queue = slot_queue(live->stream);

	if (live->flow == NULL)
		return;
	engine_clear(this_worker.engine, live->flow);
	live->seen = queue.head;
	describe_new_runs(live, queue, engine_restore);
}

void
live_stream_update_readiness(LiveStream *live)
{
	bool ready =
		live->task_at[TASK_RELOAD] == DT_NOEND && !live->queue_unknown && !live->recount.under_way;

	if (live->flow)
		engine_back_off(this_worker.engine, live->flow,
						ready ? live->backoff.retry_at : TIME_NEVER);
}

void
live_stream_look(Oid stream)
{
	StreamSlot *slot = slot_find(stream, true);
	LiveStream *live;
	RunQueue queue;
	int notes;
	bool recount;

	if (slot == NULL)
		return;
	if (slot->worker != this_worker.number)
	{
		slot_release(slot);
		return;
	}

	live = live_stream_find(stream);
	if (live == NULL)
		live = adopt(stream);
	notes = slot->notes;
	slot->notes &= ~NOTE_REWRITTEN;
	slot->in_news = false;
	if (notes & NOTE_REWRITTEN)
		recount_drop_stale(slot);
	live->queue_unknown |= slot->recounts_done == 0 || (notes & NOTE_REWRITTEN);
	recount = slot->recounts_done < slot->recounts_wanted;
	queue = slot->queue;
	slot_release(slot);

	if (notes & NOTE_REWRITTEN)
	{
		recount_reset(&live->recount);
		space_reset(&live->space);
		live_stream_redescribe(live);
	}
	else
		describe_new_runs(live, queue, engine_arrive);

	/* A load that is being put off because the stream is locked keeps its time. */
	if ((notes & NOTE_CHANGED) && live->task_at[TASK_RELOAD] == DT_NOEND)
		upkeep_by(live, TASK_RELOAD, DT_NOBEGIN);
	if (recount && live->def && live->task_at[TASK_RECOUNT] == DT_NOEND)
		upkeep_by(live, TASK_RECOUNT, live->queue_unknown ? 0 : live->recount_not_before);
	if (notes != 0)
		live_stream_update_readiness(live);
}

void
live_streams_read_news(bool all)
{
	static Oid news[WORKER_NEWS];
	int count = worker_take_news(this_worker.slot, news);
	ListCell *cell;

	if (all || count > WORKER_NEWS)
	{
		foreach (cell, slot_streams(this_worker.number))
			live_stream_look(lfirst_oid(cell));
		return;
	}
	for (int i = 0; i < count; i++)
		live_stream_look(news[i]);
}

static StreamState
due_hold(const LiveStream *live)
{
	if (live->def->paused)
		return STREAM_IS_PAUSED;
	if (live->queries == NIL)
		return STREAM_IS_UNREAD;
	return live->dead_letters >= settings.max_dead_letters ? STREAM_IS_CLOGGED : STREAM_IS_RUNNING;
}

void
live_stream_review_hold(LiveStream *live)
{
	StreamState hold = due_hold(live);

	if (hold == live->hold)
		return;
	if (hold == STREAM_IS_RUNNING)
		live->due_from = clock_now();
	if (hold == STREAM_IS_CLOGGED)
		event_record("held", live->stream, "its %lld dead letters have reached their bound",
					 (long long) live->dead_letters);
	live->hold = hold;
	live_stream_redescribe(live);
}

void
live_stream_publish(const LiveStream *live, StreamSlot *slot)
{
	bool backed_off = live->hold == STREAM_IS_RUNNING && live->backoff.in_a_row > 0;

	slot->state = backed_off ? STREAM_IS_BACKED_OFF : live->hold;
	slot->due_from = live->due_from;
	slot->dead_pages = space_dead_pages(&live->space);
}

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
live_stream_open(LiveStream *live, bool *stale)
{
	Relation stream;
	StreamSlot *slot;
	ListCell *cell;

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
		upkeep_by(live, TASK_RELOAD, DT_NOBEGIN);
		live_stream_update_readiness(live);
	}
	return stream;
}
