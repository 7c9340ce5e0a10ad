/*
 * stalls.c
 *		Tells whether a stream's watermark has stalled, and why.
 *
 * The causes are those for which worker/watermarks.c does not move one.  It locks no stream.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "utils/builtins.h"

#include "api/args.h"
#include "api/stalls.h"
#include "base/clock.h"
#include "catalog/query_catalog.h"
#include "shmem/worker_slot.h"

/* A watermark may stand for its stream's deadline and this much more. */
#define PATIENCE_US (3 * USECS_PER_SEC)

static bool
worker_is_running(const StreamReport *stream)
{
	WorkerSlot *worker = worker_slot_if_any(stream->slot.worker);

	return worker != NULL && worker_status(worker).pid != 0;
}

/* Completes "the stream ...".  NULL if nothing keeps it from being processed. */
static const char *
standstill(const StreamReport *stream)
{
	if (stream->hindrance == HINDRANCE_PAUSED)
		return "is paused";
	if (stream->hindrance == HINDRANCE_BLOCKED)
		return psprintf("is blocked: %s", stream_report_cause(stream));
	if (stream->hindrance != HINDRANCE_NONE && stream->slot.backlog > 0)
		return psprintf("is held: %s", stream_report_cause(stream));
	if (stream->slot.payloads_blocked)
		return "has payloads that wait for a lock on its table";
	return worker_is_running(stream) ? NULL : "has no running worker";
}

static void
search_upstream(StallSearch *search)
{
	ListCell *cell;

	search->done = true;
	foreach (cell, slot_streams(ANY_WORKER))
	{
		StreamSlot *slot = slot_find(lfirst_oid(cell), false);

		if (slot == NULL)
			continue;
		if (slot->nfeeds > 0 && (slot->backlog > 0 || slot->payloads_blocked))
			search->awaiting = lappend_oid(search->awaiting, slot->stream);
		slot_release(slot);
	}
	search->origins = list_copy(search->awaiting);
	for (int i = 0; i < list_length(search->awaiting); i++)
		foreach (cell, slot_feeds(list_nth_oid(search->awaiting, i)))
			if (!list_member_oid(search->awaiting, lfirst_oid(cell)))
			{
				search->awaiting = lappend_oid(search->awaiting, lfirst_oid(cell));
				search->origins = lappend_oid(search->origins, list_nth_oid(search->origins, i));
			}
}

static const char *
upstream_cause(Oid stream, StallSearch *search)
{
	ListCell *awaiting;
	ListCell *origin;

	if (!search->done)
		search_upstream(search);
	forboth (awaiting, search->awaiting, origin, search->origins)
	{
		if (lfirst_oid(awaiting) != stream || lfirst_oid(origin) == stream)
			continue;

		StreamDef *def = stream_catalog_get(lfirst_oid(origin));
		StreamReport above;

		if (def == NULL || !may_see_stream(def->stream))
			return "rows wait upstream";
		stream_report(def, &above);

		const char *reason = standstill(&above);

		return psprintf(
			"rows wait upstream in %s%s%s",
			DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(def->stream))),
			reason ? ", which " : "", reason ? reason : "");
	}
	return NULL;
}

static bool
has_follower(Oid stream)
{
	ListCell *cell;

	foreach (cell, query_catalog_reading(stream))
		if (query_follows_watermark(lfirst(cell)))
			return true;
	return false;
}

static const char *
own_cause(const StreamReport *stream, const char *otherwise)
{
	const char *reason = standstill(stream);

	return reason ? psprintf("the stream %s", reason) : otherwise;
}

/* Rows have been taken lately, and for longer than the grace none has moved the watermark. */
static bool
rows_bring_no_news(const StreamReport *stream, TimestampTz lately, int64 patience_us)
{
	const Watermark *watermark = &stream->slot.watermark;

	return watermark->last_arrival != DT_NOEND && watermark->last_arrival > lately &&
		   watermark->last_arrival - watermark->moved_at > patience_us + stream->def->time.grace_us;
}

const char *
stall_cause(const StreamReport *stream, StallSearch *search)
{
	const StreamDef *def = stream->def;
	const Watermark *watermark = &stream->slot.watermark;
	int64 patience_us = def->qos.deadline_us + PATIENCE_US;
	TimestampTz now = clock_now();
	TimestampTz lately = now - patience_us;
	bool rows_wait = stream->oldest_arrival < lately;

	if (RecoveryInProgress())
		return NULL;
	if (!stream_has_own_time(def) || !watermark->started)
		return rows_wait && has_follower(def->stream) ? own_cause(stream, NULL) : NULL;
	if (watermark->moved_at >= lately)
		return NULL;
	if (rows_wait)
		return own_cause(stream, stream->oldest_arrival == watermark->last_arrival
									 ? "the rows of one transaction are still being processed"
									 : "rows wait for the worker");

	/* What holds a change stream's view is reported of that view's own streams. */
	if (OidIsValid(def->changes_of))
		return NULL;

	bool no_news = rows_bring_no_news(stream, lately, patience_us);
	const char *cause = own_cause(stream, NULL);

	if (def->time.by_data && !no_news)
		return NULL;
	if (cause)
		return cause;
	if (watermark->at > clock_wall(now) - def->time.grace_us)
		return "it is ahead of the clock less the grace";
	if (no_news)
		return "rows keep coming, but none has a later time";
	return upstream_cause(def->stream, search);
}
