/*
 * watermarks.c
 *		Moves a stream's watermark between its batches, and has its queries act on it.
 *
 * A quiet stream's watermark *drifts*: it follows the clock, in the slot and a file.  It is
 * stored when a query acts on it, so a stream with nothing to close writes no WAL.  Only time
 * that a worker has watched go by counts, which leaves out downtime.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "utils/memutils.h"

#include "base/clock.h"
#include "catalog/time_catalog.h"
#include "shmem/worker_slot.h"
#include "stream/drift_file.h"
#include "worker/agenda.h"
#include "worker/query_upkeep.h"
#include "worker/watermarks.h"

#define DRIFT_STEP_US INT64CONST(100000)
#define UPSTREAM_REVIEW_US INT64CONST(10000)

static void
note_move(LiveStream *live, StreamSlot *slot, TimestampTz now)
{
	slot->watermark.moves++;
	query_upkeep_after_move(live, slot, now);
}

/* A stream that is paused from the start has fed nothing yet, but will. */
static List *
streams_written(const LiveStream *live)
{
	List *streams = NIL;
	ListCell *query;
	ListCell *cell;

	foreach (query, live->queries)
		foreach (cell, query_outputs(((LiveQuery *) lfirst(query))->def))
			if (is_stream(lfirst_oid(cell)))
				streams = lappend_oid(streams, lfirst_oid(cell));
	return streams;
}

void
watermarks_load(LiveStream *live)
{
	bool own_time = stream_has_own_time(live->def);
	List *written = streams_written(live);
	TimestampTz now = clock_now();
	StreamTime stored = {0};
	bool started = own_time && drift_file_read(live->stream, &stored);
	StreamSlot *slot = slot_acquire(live->stream);
	Watermark *watermark = &slot->watermark;
	ListCell *cell;

	foreach (cell, written)
		slot_add_feed(slot, lfirst_oid(cell));
	if (own_time && !watermark->loaded)
	{
		watermark->loaded = true;
		watermark->at = stored.watermark;
		watermark->started = started;
		watermark->latest = stored.latest;
		watermark->moved_at = now;
	}
	live->advances_unread = own_time;
	note_move(live, slot, now);
	slot_release(slot);

	if (live->drifted_until == 0)
		live->drifted_until = now + live->def->qos.deadline_us;
	if (own_time)
		agenda_due_by(live, TASK_WATERMARK, now);
	if (own_time && !started)
		drift_file_remove(live->stream);
}

static bool
may_have_rows(const StreamSlot *slot)
{
	return slot->backlog > 0 || slot->recounts_done < slot->recounts_wanted ||
		   slot->payloads_blocked;
}

/* The streams that have rows waiting, and all below them. */
static List *
find_awaiting(void)
{
	List *found = NIL;
	ListCell *cell;

	foreach (cell, slot_streams(ANY_WORKER))
	{
		StreamSlot *slot = slot_find(lfirst_oid(cell), false);

		if (slot && slot->nfeeds > 0 && may_have_rows(slot))
			found = lappend_oid(found, slot->stream);
		if (slot)
			slot_release(slot);
	}
	for (int i = 0; i < list_length(found); i++)
		found = list_concat_unique_oid(found, slot_feeds(list_nth_oid(found, i)));
	return found;
}

/* One search serves all the streams that ask at about the same time. */
static bool
rows_wait_upstream(Oid stream, TimestampTz now)
{
	static List *awaiting;
	static TimestampTz found_at;

	if (now - found_at >= UPSTREAM_REVIEW_US)
	{
		List *found = find_awaiting();
		MemoryContext previous = MemoryContextSwitchTo(TopMemoryContext);

		found = list_copy(found);
		MemoryContextSwitchTo(previous);
		list_free(awaiting);
		awaiting = found;
		found_at = now;
	}
	return list_member_oid(awaiting, stream);
}

static bool
drifts(const StreamDef *def)
{
	return !def->time.by_data && !OidIsValid(def->changes_of);
}

/* Returns when to look again. */
static TimestampTz
drift(LiveStream *live, Watermark *watermark, bool rows_wait, TimestampTz now)
{
	const StreamDef *def = live->def;
	TimestampTz from =
		Max(live->drifted_until, Max(live->last_arrival, live->due_from) + def->qos.deadline_us);

	if (watermark->started && !drifts(def))
		return DT_NOEND;
	if (now < from)
		return from;
	live->drifted_until = now;
	if (rows_wait || def->paused || rows_wait_upstream(live->stream, now))
	{
		watermark->left_out = false;
		return now + DRIFT_STEP_US;
	}
	watermark->left_out = true;
	if (watermark->at == DT_NOBEGIN)
		return now + 10 * DRIFT_STEP_US;

	TimestampTz furthest = clock_wall(now) - def->time.grace_us;

	if (watermark->at < furthest)
		watermark->at = Min(watermark->at + (now - from), furthest);

	TimestampTz due = query_upkeep_after_drift(live, watermark->at, now);

	return now + (due < watermark->at + DRIFT_STEP_US ? due - watermark->at : DRIFT_STEP_US);
}

/*
 * After a crash or a PREPARE, an advance goes behind all the rows that are waiting.  So does a
 * watermark that dsqos.process() has stored.
 */
static void
read_advances(LiveStream *live, TimestampTz now)
{
	StreamTime stored;

	stream_time_get(live->stream, &stored);

	TimestampTz to_time = advances_review(live->stream, stored.watermark);
	StreamSlot *slot = slot_acquire(live->stream);

	watermark_add_advance(&slot->watermark, (Advance){Max(to_time, stored.watermark), now});
	slot_release(slot);
}

TimestampTz
watermarks_step(LiveStream *live, TimestampTz now)
{
	if (!stream_has_own_time(live->def))
		return DT_NOEND;
	if (live->queue_unknown)
		return now + UPSTREAM_REVIEW_US;
	if (live->advances_unread)
		read_advances(live, clock_now());

	StreamSlot *slot = slot_acquire(live->stream);
	Watermark watermark = slot->watermark;
	TimestampTz before = watermark.at;
	TimestampTz next_arrival = slot_oldest_arrival(slot);
	bool rows_wait = may_have_rows(slot);

	slot_release(slot);
	watermark_pass(&watermark, live->def->time.grace_us, next_arrival);

	bool advanced = watermark.at > before;

	/* A change stream's view says again where it is, after a restart too. */
	if (advanced && !OidIsValid(live->def->changes_of))
		stream_time_put(&(StreamTime){live->stream, watermark.at, watermark.latest});

	TimestampTz again_at = drift(live, &watermark, rows_wait, now);

	if (watermark.at > before)
	{
		XLogFlush(worker_last_commit());
		drift_file_write(&(StreamTime){live->stream, watermark.at, watermark.latest});
	}
	slot = slot_acquire(live->stream);
	watermark_publish(&slot->watermark, &watermark, now);
	if (advanced || live->advances_unread)
	{
		live->advances_unread = false;
		note_move(live, slot, now);
	}
	slot_release(slot);
	return again_at;
}

void
watermarks_after_batch(LiveStream *live, StreamSlot *slot, const Watermark *moved, TimestampTz now)
{
	if (moved)
	{
		watermark_publish(&slot->watermark, moved, now);
		agenda_due_by(
			live, TASK_WATERMARK,
			Max(live->last_arrival + live->def->qos.deadline_us, now + DRIFT_STEP_US / 10));
	}
	note_move(live, slot, now);
}
