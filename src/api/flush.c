/*
 * flush.c
 *		dsqos.flush() and dsqos.start(): waiting for the workers.
 *
 * A stream is flushed when the head of its queue passes the place where the tail was.
 * Its queries must also have acted on its watermark.  Then the streams that it has fed are flushed
 * in turn, down the chain.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "api/args.h"
#include "api/idle_snapshot.h"
#include "api/stream_stats.h"
#include "base/clock.h"
#include "base/limits.h"
#include "base/locks.h"
#include "base/values.h"
#include "catalog/access.h"
#include "catalog/reservation_catalog.h"
#include "catalog/stream_catalog.h"
#include "shmem/commit_note.h"
#include "shmem/prepared.h"
#include "shmem/slot.h"
#include "shmem/worker_slot.h"
#include "shmem/worker_start.h"
#include "stream/arrivals.h"

#define HURRY_US 20000
#define NO_SLOT_PATIENCE_US (3 * USECS_PER_SEC)

/* A recount can add rows behind the mark, but users who never stop deleting are not waited out. */
#define MOST_MARKS 4

typedef struct Flush
{
	Oid named;
	TimestampTz started;
	TimestampTz give_up_at;
	bool idle_snapshot;
} Flush;

/* A stream being waited for. */
typedef struct Wait
{
	Oid stream;
	TimestampTz began;
	uint64 recounts; /* that must be done before the mark is set */
	bool marked;
	uint64 mark;
	uint64 shift; /* the slot's, as far as the mark allows for it */
	int marks;
	bool taken;   /* its rows and advances have been, and what they close is left */
	uint64 moves; /* the watermark's, by then */
} Wait;

static void
refuse_own_work(Oid stream)
{
	ListCell *cell;

	foreach (cell, commit_notes_pending())
		if (((CommitNote *) lfirst(cell))->stream == stream)
			ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
					errmsg("cannot flush stream \"%s\" in a transaction that has changed it",
						   stream_name(stream)),
					errdetail("The worker cannot see this transaction's uncommitted work."),
					errhint("Commit first, or run its rows now with dsqos.process()."));
}

static void
report_held(Oid stream, StreamState hold)
{
	const char *why = "is paused";
	const char *hint = "Resume it with dsqos.resume().";

	if (hold == STREAM_IS_UNREAD)
	{
		why = "has no query";
		hint = "Its rows wait until a view or an action reads it.";
	}
	else if (hold == STREAM_IS_CLOGGED)
	{
		why = "is held, because its dead letters have reached dsqos.max_dead_letters";
		hint = "Call dsqos.retry() or dsqos.discard().";
	}
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot flush: stream \"%s\" %s", stream_name(stream), why),
			errhint("%s", hint));
}

/* Whether to leave the stream out, which is an error if it was asked for by name. */
static bool
passed_over(const Flush *flush, Oid stream, StreamState hold)
{
	if (hold != STREAM_IS_PAUSED && hold != STREAM_IS_UNREAD)
		return false;
	if (stream == flush->named)
		report_held(stream, hold);
	return true;
}

/* Nothing announces the rows of such a stream.  This waits for no lock, and keeps none. */
static bool
lacks_arrival_index(Oid stream)
{
	Relation table;
	int ours = 0;
	int others;

	if (!ConditionalLockRelationOid(stream, AccessShareLock))
		return false;
	table = try_table_open(stream, NoLock);
	if (table)
	{
		arrival_count_indexes(table, &ours, &others);
		table_close(table, NoLock);
	}
	UnlockRelationOid(stream, AccessShareLock);
	return table && ours == 0;
}

static List *
waits_for(const Flush *flush, List *streams)
{
	List *waits = NIL;
	ListCell *cell;

	foreach (cell, streams)
	{
		StreamDef *def = stream_catalog_get(lfirst_oid(cell));
		Wait *wait;

		if (def == NULL || (def->paused && passed_over(flush, def->stream, STREAM_IS_PAUSED)) ||
			(query_catalog_reading(def->stream) == NIL &&
			 passed_over(flush, def->stream, STREAM_IS_UNREAD)))
			continue;
		refuse_own_work(def->stream);
		slot_recover_lost_notes(def->stream);
		if (lacks_arrival_index(def->stream))
			slot_announce(def->stream, NOTE_RECOUNT, NULL, 0, DT_NOBEGIN);
		wait = palloc0(sizeof(Wait));
		wait->stream = def->stream;
		wait->began = clock_now();
		waits = lappend(waits, wait);
	}
	return waits;
}

static const char *
cause_of_delay(const StreamSlot *slot)
{
	const StreamReservation *reservation = reservation_catalog_get(slot->stream);

	if (slot->state == STREAM_IS_BACKED_OFF)
		return slot->cause;
	if (slot->payloads_blocked)
		return "its channel's payloads are waiting for a lock, or failed to be stored";
	if (slot->recounts_done == 0 && restoring_pids() != NIL)
		return "a restore is under way";
	if (slot->notes != 0 || slot->recounts_done < slot->recounts_wanted)
		return "the worker is busy, or another transaction has locked the stream";
	if (slot->backlog == 0 && slot->watermark.moves_acted_on < slot->watermark.moves)
		return "its queries have yet to finish what its watermark has closed";
	if (reservation && reservation->current.declared.paced)
		return "its reservation paces them, or the worker is busy";
	return "the worker is still busy with them, or with a query that has not ended";
}

/* slot is NULL while waiting for the channels. */
static void
check_time(const Flush *flush, const StreamSlot *slot)
{
	WorkerStatus worker = worker_status(worker_slot(slot ? slot->worker : 0));
	TimestampTz now = clock_now();

	if (worker.no_slot && now >= Min(flush->give_up_at, flush->started + NO_SLOT_PATIENCE_US))
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("cannot flush: no background worker slot is free for the dsqos worker"),
				errhint("Raise max_worker_processes, now %d, and restart the server.",
						max_worker_processes));
	if (now < flush->give_up_at)
		return;
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			slot ? errmsg("flush timed out with %lld rows waiting in stream \"%s\": %s",
						  (long long) slot->backlog, stream_name(slot->stream),
						  worker.pid ? cause_of_delay(slot) : "the worker is not running")
				 : errmsg("flush timed out: the worker is %s",
						  worker.pid ? "busy with a batch or a channel" : "not running"),
			errhint("See dsqos.health() and dsqos_stats, or give a longer timeout."));
}

static void
pause_briefly(const Flush *flush)
{
	int64 waited_ms = (clock_now() - flush->started) / 1000;

	if (flush->idle_snapshot)
		snapshot_let_go();
	(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
					 Max(1, Min(waited_ms / 100, 10)), PG_WAIT_EXTENSION);
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
}

static void
wait_for_channels(const Flush *flush)
{
	uint64 request = worker_request_sync();

	while (worker_status(worker_slot(0)).syncs_done < request)
	{
		worker_ensure(0);
		check_time(flush, NULL);
		pause_briefly(flush);
	}
}

static bool
rows_are_taken(const Flush *flush, Wait *wait, const StreamSlot *slot)
{
	if (wait->recounts == 0)
		wait->recounts = slot->recounts_wanted;
	if (slot->notes != 0 || slot->recounts_done < wait->recounts)
		return false;
	if (passed_over(flush, wait->stream, slot->state))
		return true;
	if (slot->payloads_blocked)
		return false;

	if (wait->marked)
		wait->mark = Min(wait->mark + (slot->shift - wait->shift), slot->queue.tail.position);
	else
		wait->mark = slot->queue.tail.position;
	wait->shift = slot->shift;
	wait->marked = true;
	if (slot->queue.head.position < wait->mark)
	{
		if (slot->state == STREAM_IS_CLOGGED)
			report_held(wait->stream, slot->state);
		return false;
	}
	if (slot->recounts_wanted == wait->recounts || ++wait->marks == MOST_MARKS)
		return true;
	wait->recounts = slot->recounts_wanted;
	wait->marked = false;
	return false;
}

static bool
is_done(const Flush *flush, Wait *wait, const StreamSlot *slot)
{
	const Watermark *watermark = &slot->watermark;

	if (!wait->taken)
	{
		if (!rows_are_taken(flush, wait, slot))
			return false;
		if (slot->state == STREAM_IS_PAUSED || slot->state == STREAM_IS_UNREAD)
			return true;
		if (watermark->nadvances > 0 && watermark->advances[0].behind <= wait->began)
			return false;
		wait->taken = true;
		wait->moves = watermark->moves;
	}
	return watermark->moves_acted_on >= wait->moves;
}

static void
wait_for_streams(const Flush *flush, List *waits)
{
	while (waits != NIL)
	{
		bool hurried[MAX_WORKERS] = {false};
		bool checked = false;
		ListCell *cell;

		prepared_resolve();
		foreach (cell, waits)
		{
			Wait *wait = lfirst(cell);
			StreamSlot slot;

			if (!slot_copy(wait->stream, &slot) || is_done(flush, wait, &slot))
			{
				waits = foreach_delete_current(waits, cell);
				continue;
			}
			if (!hurried[slot.worker])
			{
				worker_ensure(slot.worker);
				worker_hurry(worker_slot(slot.worker), clock_now() + HURRY_US);
			}
			hurried[slot.worker] = true;
			if (!checked)
				check_time(flush, &slot);
			checked = true;
		}
		if (waits != NIL)
			pause_briefly(flush);
	}
}

/* The slots know of writes through triggers and functions, but only since the server started. */
static List *
downstream_of(List *streams)
{
	List *fed = NIL;
	ListCell *cell;

	foreach (cell, streams)
	{
		ListCell *query;

		fed = list_concat(fed, slot_feeds(lfirst_oid(cell)));
		foreach (query, query_catalog_reading(lfirst_oid(cell)))
			fed = list_concat(fed, query_outputs(lfirst(query)));
	}
	list_sort(fed, list_oid_cmp);
	list_deduplicate_oid(fed);
	return fed;
}

/* As with a paused stream, this is an error only if a stream was asked for by name. */
static void
report_failed_queries(const Flush *flush, List *streams)
{
	ListCell *cell;

	foreach (cell, streams)
	{
		Oid stream = lfirst_oid(cell);
		ListCell *each;

		foreach (each, query_catalog_reading(stream))
		{
			const QueryDef *query = lfirst(each);

			if (query->failure == NULL)
				continue;
			ereport(
				OidIsValid(flush->named) ? ERROR : WARNING,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				may_see_query(query)
					? errmsg("query %s on stream \"%s\" has failed: %s", query_display_name(query),
							 stream_name(stream), query->failure)
					: errmsg("a query on stream \"%s\" has failed", stream_name(stream)),
				errdetail("Its rows are kept as dead letters. The other queries are up to date."),
				errhint("Mend the query, then call dsqos.retry()."));
		}
	}
}

static List *
streams_to_flush(Oid named)
{
	List *streams = NIL;
	ListCell *cell;

	if (OidIsValid(named) && !may_see_stream(named))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for stream %s", stream_name(named)),
				errhint("Flushing a stream needs SELECT or INSERT on it."));
	if (OidIsValid(named))
		return list_make1_oid(named);
	foreach (cell, stream_catalog_oids())
		if (may_see_stream(lfirst_oid(cell)))
			streams = lappend_oid(streams, lfirst_oid(cell));
	return streams;
}

static bool
any_channel(void)
{
	ListCell *cell;

	foreach (cell, stream_catalog_all())
		if (((StreamDef *) lfirst(cell))->channel)
			return true;
	return false;
}

PG_FUNCTION_INFO_V1(dsqos_flush);
Datum
dsqos_flush(PG_FUNCTION_ARGS)
{
	Flush flush = {.named = PG_ARGISNULL(0) ? InvalidOid : arg_stream(fcinfo, 0),
				   .started = clock_now(),
				   .idle_snapshot = snapshot_is_idle(fcinfo)};
	List *streams = streams_to_flush(flush.named);
	List *flushed = NIL;
	List *waits;
	int64 timeout_us;

	PreventCommandDuringRecovery("dsqos.flush()");
	if (in_dsqos_worker)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a continuous query cannot call dsqos.flush()"),
				errhint("The worker would wait for itself. Call it from a session."));
	arg_require(fcinfo, 1, "timeout");
	timeout_us = interval_to_us(PG_GETARG_INTERVAL_P(1));
	if (timeout_us < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("timeout cannot be negative"), errhint("Give an interval such as '1 min'."));
	flush.give_up_at = flush.started + timeout_us;

	waits = waits_for(&flush, streams);
	if (streams != NIL && any_channel())
		wait_for_channels(&flush);

	/* The bound also ends a cycle made through triggers, which create_action cannot see. */
	for (int depth = 0; waits != NIL && depth < MAX_CHAIN_DEPTH; depth++)
	{
		wait_for_streams(&flush, waits);
		flushed = list_concat(flushed, streams);
		streams = downstream_of(streams);
		waits = waits_for(&flush, streams);
	}

	/* The worker commits without waiting for the disk. */
	XLogFlush(worker_last_commit());
	list_sort(flushed, list_oid_cmp);
	list_deduplicate_oid(flushed);
	report_failed_queries(&flush, flushed);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(dsqos_start);
Datum
dsqos_start(PG_FUNCTION_ARGS)
{
	if (!RecoveryInProgress() && !in_dsqos_worker)
		worker_start_all();
	PG_RETURN_VOID();
}
