/*
 * news.c
 *		Passes on what commits have done to streams, to the engine and the agenda.
 *
 * No turn of the worker goes over all streams.  Commits name the streams to look at,
 * and a look reads only the runs that are new.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "base/clock.h"
#include "worker/agenda.h"
#include "worker/news.h"
#include "worker/ownership.h"
#include "worker/reservations.h"
#include "worker/status.h"
#include "worker/worker.h"

static void
describe_new_runs(LiveStream *live, RunQueue queue,
				  void (*describe)(Engine *, Flow *, int64_t, int64_t))
{
	Assert(live->seen.position <= queue.tail.position);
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
news_redescribe(LiveStream *live)
{
	RunQueue queue = slot_queue(live->stream);

	if (live->flow == NULL)
		return;
	engine_clear(this_worker.engine, live->flow);
	live->seen = queue.head;
	describe_new_runs(live, queue, engine_restore);
}

void
news_look_at(Oid stream)
{
	StreamSlot *slot = slot_find(stream, true);
	LiveStream *live;
	RunQueue queue;
	int notes;
	bool recount;
	bool advance;

	if (slot == NULL)
		return;
	if (slot->worker != this_worker.number)
	{
		slot_release(slot);
		return;
	}

	live = live_stream_find(stream);
	if (live == NULL)
		live = ownership_adopt(stream);
	notes = slot->notes;
	slot->notes &= ~NOTE_REWRITTEN;
	slot->in_news = false;
	if (notes & NOTE_REWRITTEN)
		recount_drop_stale(slot);
	live->queue_unknown |= slot->recounts_done == 0 || (notes & NOTE_REWRITTEN);
	recount = slot->recounts_done < slot->recounts_wanted;
	advance = slot->watermark.nadvances > 0 &&
			  slot->watermark.advances[0].behind < slot_oldest_arrival(slot);
	queue = slot->queue;
	slot_release(slot);

	if (notes & NOTE_REWRITTEN)
	{
		recount_reset(&live->recount);
		space_reset(&live->space);
		news_redescribe(live);
	}
	else
		describe_new_runs(live, queue, engine_arrive);

	/* A TASK_RELOAD that put_off() has delayed keeps its time. */
	if ((notes & NOTE_CHANGED) && live->task_at[TASK_RELOAD] == DT_NOEND)
		agenda_due_by(live, TASK_RELOAD, DT_NOBEGIN);
	if (recount && live->def && live->task_at[TASK_RECOUNT] == DT_NOEND)
		agenda_due_by(live, TASK_RECOUNT, live->queue_unknown ? 0 : live->recount_not_before);
	if (advance && live->def && stream_has_own_time(live->def) && !live->queue_unknown &&
		live->task_failures == 0)
		agenda_due_by(live, TASK_WATERMARK, clock_now());
	if (notes != 0)
		live_stream_update_readiness(live);
}

void
news_read(bool all)
{
	static Oid news[WORKER_NEWS];
	int count = worker_take_news(this_worker.slot, news);
	ListCell *cell;

	if (all || count > WORKER_NEWS)
	{
		foreach (cell, slot_streams(this_worker.number))
			news_look_at(lfirst_oid(cell));
		return;
	}
	for (int i = 0; i < count; i++)
		news_look_at(news[i]);
}
