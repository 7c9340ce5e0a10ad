/*
 * live_stream.c
 *		What a worker keeps about each of its streams.
 */
#include "postgres.h"

#include "utils/hsearch.h"
#include "utils/timestamp.h"

#include "worker/live_stream.h"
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
live_stream_add(Oid stream)
{
	bool found;
	LiveStream *live = hash_search(table(), &stream, HASH_ENTER, &found);

	Assert(!found);
	*live = (LiveStream){.stream = stream, .next_task_at = DT_NOEND, .reported.frequency = 1};
	for (int task = 0; task < UPKEEP_TASKS; task++)
		live->task_at[task] = DT_NOEND;
	return live;
}

void
live_stream_remove(Oid stream)
{
	hash_search(table(), &stream, HASH_REMOVE, NULL);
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
live_stream_publish(const LiveStream *live, StreamSlot *slot)
{
	bool backed_off = live->hold == STREAM_IS_RUNNING && live->backoff.in_a_row > 0;

	Assert(slot_is_locked(slot));
	Assert(live->hold != STREAM_IS_BACKED_OFF);
	slot->state = backed_off ? STREAM_IS_BACKED_OFF : live->hold;
	slot->due_from = live->due_from;
	slot->dead_pages = space_dead_pages(&live->space);
}
