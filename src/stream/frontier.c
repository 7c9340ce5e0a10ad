/*
 * frontier.c
 *		A query's watermark.
 */
#include "postgres.h"

#include "access/xlog.h"

#include "base/locks.h"
#include "catalog/time_catalog.h"
#include "shmem/commit_note.h"
#include "shmem/slot.h"
#include "stream/drift_file.h"
#include "stream/frontier.h"

/* The slot is ahead of the catalog where moving on has closed nothing, and so written nothing. */
static TimestampTz
own_watermark(Oid stream, bool *left_out)
{
	const OwnTake *take = commit_note_last_take(stream);

	if (take && take->watermark.loaded)
		return take->watermark.at;

	StreamSlot *slot = RecoveryInProgress() ? NULL : slot_find(stream, false);
	Watermark shared = {.at = DT_NOBEGIN};
	StreamTime stored;

	if (slot)
	{
		shared = slot->watermark;
		/* The slot knows nothing of the rows that dsqos.process() has yet to come to. */
		*left_out = shared.left_out && slot->backlog == 0 && !commit_notes_have_take();
		slot_release(slot);
	}
	if (shared.loaded)
		return shared.at;
	drift_file_read(stream, &stored);
	return stored.watermark;
}

static TimestampTz
arrival_watermark(Oid stream)
{
	return RecoveryInProgress() ? DT_NOBEGIN : slot_complete_through(stream);
}

TimestampTz
stream_watermark(const StreamDef *stream)
{
	bool left_out;

	return stream_has_own_time(stream) ? own_watermark(stream->stream, &left_out)
									   : arrival_watermark(stream->stream);
}

static bool
goes_by_own_time(const QueryDef *def, Oid stream)
{
	const StreamDef *source = def->by_event_time ? stream_catalog_get(stream) : NULL;

	return source != NULL && stream_has_own_time(source);
}

TimestampTz
frontier_of_others(const QueryDef *def, Oid stream)
{
	TimestampTz least = DT_NOEND;
	ListCell *cell;

	foreach (cell, def->sources)
	{
		Oid source = lfirst_oid(cell);
		bool left_out = false;

		if (source == stream)
			continue;

		TimestampTz watermark = goes_by_own_time(def, source) ? own_watermark(source, &left_out)
															  : arrival_watermark(source);

		if (!left_out)
			least = Min(least, watermark);
	}
	return least;
}

/* The rows of a failed query wait as dead letters, and would be stragglers when it is mended. */
TimestampTz
frontier_of(const QueryDef *def)
{
	TimestampTz least = def->failure ? DT_NOEND : frontier_of_others(def, InvalidOid);
	TimestampTz acted_on = query_time_get(def->id).watermark;

	return least == DT_NOEND ? acted_on : Max(least, acted_on);
}

void
frontier_store(const QueryDef *def, TimestampTz frontier)
{
	QueryTime time = query_time_get(def->id);
	ListCell *cell;

	Assert(batches_are_locked(def->sources));
	if (frontier <= time.watermark)
		return;
	time.watermark = frontier;
	query_time_put(&time);

	foreach (cell, def->sources)
	{
		Oid stream = lfirst_oid(cell);
		StreamTime stored;
		bool left_out;

		if (!goes_by_own_time(def, stream))
			continue;

		TimestampTz watermark = own_watermark(stream, &left_out);

		stream_time_get(stream, &stored);
		if (watermark > stored.watermark)
			stream_time_put(&(StreamTime){stream, watermark, stored.latest});
	}
}
