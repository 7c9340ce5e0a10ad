/*
 * slot.c
 *		A stream's queue, counters and state in shared memory.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "base/clock.h"
#include "shmem/blob.h"
#include "shmem/shared.h"
#include "shmem/events.h"
#include "shmem/slot.h"
#include "shmem/worker_slot.h"

/* The slot that this process last locked exclusively, until it releases it. */
static const StreamSlot *locked_slot;

static SharedTable slots = {.handle_offset = offsetof(SharedDatabase, streams),
							.key_size = sizeof(Oid),
							.entry_size = sizeof(StreamSlot)};

static void
free_contents(void *argument)
{
	StreamSlot *slot = argument;

	run_queue_free(&slot->queue);
	shared_free(slot->feeds);
}

void
slots_destroy(SharedDatabase *dropped)
{
	shared_destroy_table(&slots, dropped, free_contents);
}

StreamSlot *
slot_find(Oid stream, bool exclusive)
{
	StreamSlot *slot = dshash_find(shared_table(&slots), &stream, exclusive);

	locked_slot = exclusive ? slot : NULL;
	return slot;
}

bool
slot_is_locked(const StreamSlot *slot)
{
	return slot == locked_slot;
}

StreamSlot *
slot_acquire(Oid stream)
{
	bool found;
	StreamSlot *slot = dshash_find_or_insert(shared_table(&slots), &stream, &found);

	locked_slot = slot;
	if (!found)
	{
		memset(slot, 0, sizeof(StreamSlot));
		slot->stream = stream;
		slot->notes = NOTE_CHANGED;
		slot->recounts_wanted = 1;
		slot->status.frequency = 1;
		watermark_init(&slot->watermark);
		slot_tell_worker(slot, true);
	}
	return slot;
}

void
slot_release(StreamSlot *slot)
{
	Assert(slot->queue.head.position <= slot->queue.tail.position);
	Assert(slot->missing >= 0 && slot->backlog >= slot->missing);
	Assert(slot->recounts_done <= slot->recounts_wanted);
	locked_slot = NULL;
	dshash_release_lock(shared_table(&slots), slot);
}

void
slot_remove(Oid stream)
{
	StreamSlot *slot = slot_find(stream, true);

	if (slot == NULL)
		return;
	run_queue_pop_to(&slot->queue, slot->queue.tail.position);
	if (DsaPointerIsValid(slot->queue.head.chunk))
		pg_atomic_fetch_sub_u64(&shared_database()->run_chunks, 1);
	free_contents(slot);
	locked_slot = NULL;
	dshash_delete_entry(shared_table(&slots), slot);
	blob_forget_stream(stream);
}

bool
slot_copy(Oid stream, StreamSlot *copy)
{
	StreamSlot *slot = slot_find(stream, false);

	if (slot == NULL)
		return false;
	*copy = *slot;
	slot_release(slot);
	return true;
}

RunQueue
slot_queue(Oid stream)
{
	StreamSlot *slot = slot_acquire(stream);
	RunQueue queue = slot->queue;

	slot_release(slot);
	return queue;
}

List *
slot_streams(int worker)
{
	List *streams = NIL;
	dshash_seq_status scan;
	StreamSlot *slot;

	dshash_seq_init(&scan, shared_table(&slots), false);
	while ((slot = dshash_seq_next(&scan)) != NULL)
		if (worker == ANY_WORKER || slot->worker == worker)
			streams = lappend_oid(streams, slot->stream);
	dshash_seq_term(&scan);
	return streams;
}

void
slot_tell_worker(StreamSlot *slot, bool wake)
{
	WorkerSlot *worker = worker_slot(slot->worker);

	Assert(slot_is_locked(slot));
	if (!slot->in_news)
		worker_add_news(worker, slot->stream);
	slot->in_news = true;
	if (wake)
		worker_wake(worker);
}

static void
apply_notes(StreamSlot *slot, int notes)
{
	Assert(slot_is_locked(slot));
	/* The table may have been a stream before the extension was last dropped. */
	if (notes & NOTE_CREATED)
		slot_reset_counters(slot);
	if (notes & (NOTE_CREATED | NOTE_NEW_TIME))
	{
		uint64 moves = slot->watermark.moves;

		watermark_init(&slot->watermark);
		slot->watermark.moves = slot->watermark.moves_acted_on = moves;
	}
	if (notes & NOTE_REWRITTEN)
		slot->stale_before = slot->queue.tail.position;
	if (notes & (NOTE_RECOUNT | NOTE_REWRITTEN))
		slot->recounts_wanted++;
	if (notes & NOTE_CHANNEL)
		pg_atomic_fetch_add_u32(&shared_database()->channel_change, 1);
	slot->notes |= notes & (NOTE_CHANGED | NOTE_REWRITTEN | NOTE_FORGET_KEYS);
}

/* One commit's streams get different times, so that joins see them in the order written. */
TimestampTz
slot_fresh_arrival(void)
{
	static TimestampTz last;
	TimestampTz now = clock_now();

	return last = Max(now, last + 1);
}

int
slot_announce(Oid stream, int notes, const Run *runs, int64 nruns, TimestampTz advance_to)
{
	StreamSlot *slot = slot_acquire(stream);
	int worker = slot->worker;

	/* A worker that knows of waiting rows has set a time to come back to them. */
	bool wake = slot->queue.head.position == slot->queue.tail.position;

	if (!run_queue_has_room(nruns))
	{
		notes |= NOTE_RECOUNT;
		nruns = 0;
	}
	apply_notes(slot, notes);

	/* Reading the clock under the lock keeps the queue in order of time. */
	TimestampTz at = slot_fresh_arrival();

	for (int64 i = 0; i < nruns; i++)
	{
		Run run = runs[i];

		run.at = at;
		run_queue_append(&slot->queue, run);
		slot->backlog += run.rows;
	}
	watermark_add_advance(&slot->watermark, (Advance){advance_to, at});
	slot_tell_worker(slot, false);
	slot_release(slot);

	if (wake || (notes & ~NOTE_START) != 0)
		worker_wake(worker_slot(worker));
	return worker;
}

void
slot_recover_lost_notes(Oid stream)
{
	StreamSlot *slot = slot_acquire(stream);
	uint32 lost = pg_atomic_read_u32(&shared_database()->lost_notes);

	if (slot->lost_notes != lost)
	{
		slot->lost_notes = lost;
		apply_notes(slot, NOTE_CHANGED | NOTE_CHANNEL | NOTE_RECOUNT);
		slot_tell_worker(slot, true);
	}
	slot_release(slot);
}

void
slot_add_feed(StreamSlot *slot, Oid downstream)
{
	Oid *feeds = shared_address(slot->feeds);
	dsa_pointer longer;

	Assert(slot_is_locked(slot));
	for (int i = 0; i < slot->nfeeds; i++)
		if (feeds[i] == downstream)
			return;
	if (slot->nfeeds == MAX_STREAMS)
		return;

	longer = dsa_allocate(shared_area(), sizeof(Oid) * (slot->nfeeds + 1));
	if (feeds)
	{
		memcpy(shared_address(longer), feeds, sizeof(Oid) * slot->nfeeds);
		dsa_free(shared_area(), slot->feeds);
	}
	slot->feeds = longer;
	((Oid *) shared_address(longer))[slot->nfeeds++] = downstream;
}

List *
slot_feeds(Oid stream)
{
	StreamSlot *slot = slot_find(stream, false);
	List *feeds = NIL;

	if (slot == NULL)
		return NIL;
	for (int i = 0; i < slot->nfeeds; i++)
		feeds = lappend_oid(feeds, ((Oid *) shared_address(slot->feeds))[i]);
	slot_release(slot);
	return feeds;
}

TimestampTz
slot_oldest_arrival(const StreamSlot *slot)
{
	if (slot->queue.head.position == slot->queue.tail.position)
		return DT_NOEND;
	return run_at(slot->queue.head)->at;
}

TimestampTz
slot_complete_through(Oid stream)
{
	StreamSlot *slot = slot_find(stream, false);
	TimestampTz through = clock_now();

	if (slot)
	{
		through = Min(through, slot_oldest_arrival(slot));
		slot_release(slot);
	}
	return clock_wall(through);
}

void
slot_count(Oid stream, const StreamCounters *counts)
{
	static const StreamCounters none;

	if (memcmp(counts, &none, sizeof(none)) == 0)
		return;

	StreamSlot *slot = slot_acquire(stream);

	counters_add(&slot->counters, counts);
	slot_release(slot);
	if (counts->rejected > 0)
		event_record("rejected", stream, "%lld payloads became dead letters",
					 (long long) counts->rejected);
}

void
counters_add(StreamCounters *sum, const StreamCounters *more)
{
	Assert(more->processed >= 0 && more->filtered >= 0 && more->shed >= 0 && more->expired >= 0);
	sum->processed += more->processed;
	sum->filtered += more->filtered;
	sum->duplicates += more->duplicates;
	sum->future += more->future;
	sum->shed += more->shed;
	sum->expired += more->expired;
	sum->removed += more->removed;
	sum->missed += more->missed;
	sum->failed += more->failed;
	sum->rejected += more->rejected;
}

void
slot_reset_counters(StreamSlot *slot)
{
	Assert(slot_is_locked(slot));
	slot->counters = (StreamCounters){0};
	slot->open_balance = 0;
	slot->future_at = 0;
	slot->latency = (LatencyHistogram){0};
}

int64
slot_arrived(const StreamSlot *slot)
{
	const StreamCounters *rows = &slot->counters;

	return rows->processed + rows->filtered + rows->shed + rows->expired + rows->removed +
		   slot->backlog;
}
