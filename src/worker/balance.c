/*
 * balance.c
 *		Spreads streams over a database's workers.
 *
 * Every stream starts on worker 0.  Only a stream's own worker gives it away, and only
 * between batches.  Its queue is in shared memory, so nothing is lost or reordered; the
 * new worker learns its cost afresh.
 *
 * Joined streams that are apart meet on the lower worker.  The one on the higher worker goes
 * there at its next TASK_RELOAD, which partner_is_here() asks for.  Until then neither runs.
 */
#include "postgres.h"

#include <math.h>

#include "utils/timestamp.h"

#include "base/settings.h"
#include "core/spread.h"
#include "shmem/commit_note.h"
#include "shmem/events.h"
#include "shmem/worker_start.h"
#include "worker/balance.h"
#include "worker/news.h"
#include "worker/ownership.h"
#include "worker/status.h"
#include "worker/worker.h"

static void
hand_over(List *streams, int number)
{
	ListCell *cell;

	Assert(number != this_worker.number);
	/* Wake the worker only after the loop, or its balance_follow_joins() would split the group. */
	foreach (cell, streams)
	{
		LiveStream *live = lfirst(cell);
		StreamSlot *slot = slot_acquire(live->stream);

		slot->worker = number;
		slot->in_news = false;
		slot->notes |= NOTE_CHANGED | (live->queue_unknown ? NOTE_REWRITTEN : 0);
		slot_tell_worker(slot, false);
		slot_release(slot);
		ownership_forget(live);
	}
	worker_wake(worker_slot(number));
	worker_ensure(number);
}

static List *
joined_with(const LiveStream *live)
{
	List *streams = NIL;
	ListCell *cell;

	foreach (cell, live->queries)
		streams = list_concat_unique_oid(streams, ((LiveQuery *) lfirst(cell))->def->sources);
	return streams;
}

/* The stream and all of this worker's that joins link it to, however indirectly. */
static List *
join_group(LiveStream *live)
{
	List *group = list_make1(live);
	ListCell *cell;

	for (int i = 0; i < list_length(group); i++)
		foreach (cell, joined_with(list_nth(group, i)))
		{
			LiveStream *other = live_stream_find(lfirst_oid(cell));

			if (other)
				group = list_append_unique_ptr(group, other);
		}
	return group;
}

bool
balance_follow_joins(LiveStream *live)
{
	int lowest = this_worker.number;
	ListCell *cell;

	if (lowest == 0)
		return false;
	foreach (cell, lappend_oid(joined_with(live), live->stream))
	{
		StreamSlot *slot = slot_acquire(lfirst_oid(cell));

		lowest = slot->reserved ? 0 : Min(lowest, slot->worker);
		slot_release(slot);
	}
	if (lowest == this_worker.number)
		return false;
	hand_over(join_group(live), lowest);
	return true;
}

/* Infinite for a group that may not move. */
static double
group_load(List *group, TimestampTz now)
{
	double load = 0;
	ListCell *cell;

	foreach (cell, group)
	{
		LiveStream *live = lfirst(cell);

		if (live->flow == NULL || live->pinned || live->backoff.in_a_row > 0)
			return INFINITY;
		load += Min(flow_status(live->flow, now).load, 1);
	}
	return load;
}

/* The running worker with the least load, or -1. */
static int
idlest_worker(double *least)
{
	int idlest = -1;

	for (int number = 0; number < settings.workers; number++)
	{
		WorkerStatus status = worker_status(worker_slot(number));

		if (number != this_worker.number && status.pid != 0 && (idlest < 0 || status.load < *least))
		{
			idlest = number;
			*least = status.load;
		}
	}
	return idlest;
}

static List *
groups_to_move(double gap, TimestampTz now, double *moved)
{
	List *chosen = NIL;
	ListCell *cell;

	foreach (cell, status_watched())
	{
		List *group = join_group(lfirst(cell));
		double load = group_load(group, now);

		if (spread_takes(gap, *moved, load) && !list_member_ptr(chosen, lfirst(cell)))
		{
			/* Groups overlap while only some of their streams have read a new join. */
			chosen = list_concat_unique_ptr(chosen, group);
			*moved += load;
		}
	}
	return chosen;
}

static bool
share_load(TimestampTz now, TimestampTz moved_at)
{
	double load = worker_status(this_worker.slot).load;
	double least = 0;
	double moved = 0;
	int idlest = idlest_worker(&least);
	double gap = spread_gap(load, least, now - moved_at, (int64) settings.control_period_ms * 1000);
	List *streams = idlest >= 0 && gap > 0 ? groups_to_move(gap, now, &moved) : NIL;
	WorkerSlot *receiver;

	if (streams == NIL)
		return false;
	receiver = worker_slot(idlest);
	SpinLockAcquire(&receiver->mutex);
	receiver->status.load += moved;
	SpinLockRelease(&receiver->mutex);

	event_record("moved",
				 list_length(streams) == 1 ? ((LiveStream *) linitial(streams))->stream : 0,
				 "%d of worker %d's streams moved to worker %d", list_length(streams),
				 this_worker.number, idlest);
	hand_over(streams, idlest);
	return true;
}

void
balance_workers(TimestampTz now)
{
	static TimestampTz moved_at;

	if (this_worker.number >= settings.workers)
	{
		news_read(true);
		hand_over(live_streams(), 0);
		worker_leave(LEAVE_RETIRED);
	}
	for (int number = 0; number < settings.workers; number++)
		worker_ensure(number);
	if (settings.workers > 1 && share_load(now, moved_at))
		moved_at = now;
}
