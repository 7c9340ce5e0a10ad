/*
 * reservations.c
 *		Enforces and adapts the database's reservations, all of which run on worker 0.
 *
 * A stream may lie in the chains of several, and is then guaranteed their sum.  One that is
 * on another worker is flagged in its slot, and that worker hands it over.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/settings.h"
#include "catalog/reservation_catalog.h"
#include "shmem/blob.h"
#include "shmem/commit_note.h"
#include "shmem/events.h"
#include "shmem/pipeline.h"
#include "worker/reservations.h"
#include "worker/worker.h"

/* So that shares which were granted to the last digit do not count as too many. */
#define SHARE_TOLERANCE 1e-9

/* Input and batches that are below this share of those planned are a trickle. */
#define TRICKLE_SHARE 0.1

static List *reserved;   /* of LiveStream */
static List *guaranteed; /* the OIDs of those, and of the streams in their chains */
static bool outdated;    /* the engine's guarantees */

static void
flag_slot(Oid stream, bool wanted)
{
	StreamSlot *slot = slot_find(stream, true);

	if (slot == NULL)
		return;
	if (wanted && !slot->reserved && slot->worker != this_worker.number)
	{
		slot->notes |= NOTE_CHANGED;
		slot_tell_worker(slot, true);
	}
	slot->reserved = wanted;
	slot_release(slot);
}

void
reservations_forget(LiveStream *live)
{
	outdated |= live->pinned || live->reservation != NULL;
	if (live->reservation == NULL)
		return;
	reserved = list_delete_ptr(reserved, live);
	pfree(live->reservation);
	live->reservation = NULL;
}

static void
announce_terms(const char *kind, Oid stream, const Reservation *reservation)
{
	event_record(kind, stream,
				 "scheduled for %.6g rows a second with %.3g of a worker; up to %.6g rows a second "
				 "are guaranteed within %.1f ms",
				 reservation->rows_per_s, reservation->cpu_share, reservation->held.rows_per_s,
				 (double) reservation->terms.delay_bound_us / 1000);
}

void
reservations_load(LiveStream *live)
{
	StreamReservation *stored = reservation_catalog_get(live->stream);
	MemoryContext previous;

	if (this_worker.number != 0)
	{
		if (stored)
			flag_slot(live->stream, true);
		return;
	}

	/* It may be part of a chain that was waiting for it, or flagged for one that is gone. */
	if (list_member_oid(guaranteed, live->stream))
		outdated = true;
	else
		flag_slot(live->stream, false);
	if (live->reservation && stored && stored->granted_at == live->reservation->granted_at)
		return;
	if (live->reservation && stored == NULL)
	{
		blob_forget(BLOB_RESERVATION, live->stream);
		event_record("reservation_released", live->stream, "its share is free again");
	}
	reservations_forget(live);
	if (stored == NULL)
		return;

	previous = MemoryContextSwitchTo(TopMemoryContext);
	live->reservation = memcpy(palloc(sizeof(*stored)), stored, sizeof(*stored));
	reserved = lappend(reserved, live);
	MemoryContextSwitchTo(previous);
	reservation_suspend(&live->reservation->current);
	announce_terms("reservation_started", live->stream, &stored->current);
	outdated = true;
}

void
reservations_arrive(LiveStream *live, TimestampTz at, int64 rows)
{
	if (live->reservation)
		reservation_arrive(&live->reservation->current, at, rows);
}

static Reservation *
reservation_in(const ListCell *cell)
{
	return &((LiveStream *) lfirst(cell))->reservation->current;
}

static double
claimed_share(void)
{
	double claimed = 0;
	ListCell *cell;

	foreach (cell, reserved)
		claimed += reservation_claim(reservation_in(cell));
	return claimed;
}

static void
add_guarantee(FlowGuarantee *sum, FlowGuarantee more)
{
	bool first = sum->rows_per_s == 0;

	sum->rows_per_s += more.rows_per_s;
	sum->burst_rows += more.burst_rows;
	sum->cpu_share += more.cpu_share;
	sum->period_us = first ? more.period_us : Min(sum->period_us, more.period_us);
	sum->delay_us = first ? more.delay_us : Min(sum->delay_us, more.delay_us);
	sum->paced |= more.paced;
}

/* Sums the guarantees in the streams that are here, and returns the OIDs of all that have one. */
static List *
collect_guarantees(void)
{
	double claimed = claimed_share();
	List *streams = NIL;
	ListCell *cell;

	foreach (cell, reserved)
	{
		const Reservation *reservation = reservation_in(cell);
		double paid = reservation_paid(reservation, claimed, list_length(reserved));

		for (int i = 0; i < reservation->pipeline.count; i++)
		{
			LiveStream *live = live_stream_find(reservation->pipeline.stages[i].id);

			streams = lappend_oid(streams, reservation->pipeline.stages[i].id);
			if (live)
				add_guarantee(&live->guarantee, reservation_enforced(reservation, i, paid));
		}
	}
	return streams;
}

static void
enforce(TimestampTz now)
{
	List *before = guaranteed;
	List *after = collect_guarantees();
	List *all = list_concat_copy(before, after);
	MemoryContext previous = MemoryContextSwitchTo(TopMemoryContext);
	ListCell *cell;

	guaranteed = list_copy(after);
	MemoryContextSwitchTo(previous);
	list_free(before);
	list_sort(all, list_oid_cmp);
	list_deduplicate_oid(all);
	foreach (cell, all)
	{
		LiveStream *live = live_stream_find(lfirst_oid(cell));
		bool wanted = list_member_oid(after, lfirst_oid(cell));

		flag_slot(lfirst_oid(cell), wanted);
		if (live == NULL)
			continue;
		if (live->flow)
			engine_guarantee(this_worker.engine, live->flow, &live->guarantee, now);
		live->pinned = wanted;
		live->guarantee = (FlowGuarantee){0};
	}
	outdated = false;
}

/* A trickle's batches are all fixed cost, which a new worker may take for the cost of a row. */
static bool
is_trickling(const LiveStream *root, const Pipeline *measured, double paid, TimestampTz now)
{
	const Reservation *reservation = &root->reservation->current;
	double load = 0;

	for (int i = 0; i < measured->count; i++)
	{
		const LiveStream *live = live_stream_find(measured->stages[i].id);

		if (live && live->flow)
			load += flow_status(live->flow, now).load;
	}
	return load <= paid &&
		   flow_status(root->flow, now).rows_per_s < TRICKLE_SHARE * reservation->held.rows_per_s &&
		   pipeline_batch_rows(root->stream) <
			   TRICKLE_SHARE * (double) reservation->terms.batch_rows;
}

/*
 * The plan stands in for whatever has not been measured since the worker started.  A stream
 * that is new to the chain joins it once it has a cost, and is given its deadline on arrival.
 */
static void
measure(const LiveStream *root, Pipeline *pipeline, double paid, TimestampTz now)
{
	const Pipeline *planned = &root->reservation->current.pipeline;
	bool known =
		pipeline_measure(root->stream, pipeline) && !is_trickling(root, pipeline, paid, now);

	for (int i = 0; known && i < pipeline->count; i++)
		known = pipeline->stages[i].row_us > 0;
	if (!known)
		*pipeline = *planned;
	for (int i = 0; i < pipeline->count; i++)
	{
		Stage *stage = &pipeline->stages[i];
		const LiveStream *live = live_stream_find(stage->id);

		if (live && live->def)
			stage->deadline_us = live->def->qos.deadline_us;
		else if (known)
			stage->deadline_us = root->def->qos.deadline_us;
	}
}

static void
announce(const LiveStream *live, ReservationChange change)
{
	const Reservation *reservation = &live->reservation->current;

	if (change == CHANGE_UNSTEADY)
		event_record("reservation_unsteady", live->stream, "%s; measuring its rate and cost",
					 reservation->drift_from_us != TIME_NEVER ? "its cost or its chain has changed"
					 : !reservation->flowing                  ? "its rows have stopped"
					 : reservation->faults > 0                ? "its buffer keeps overflowing"
															  : "its buffer keeps running empty");
	else if (change == CHANGE_ADAPTED)
		announce_terms("reservation_adapted", live->stream, reservation);
	else if (change == CHANGE_LOST)
		event_record("reservation_lost", live->stream,
					 "%.6g rows a second cannot be guaranteed at its present cost and deadline; it "
					 "keeps %.3g of a worker, and the rest of its load competes",
					 Max(reservation->wanted_rows_per_s, reservation->declared.rows_per_s),
					 reservation_claim(reservation));
}

static void
review(LiveStream *live, double *claimed, TimestampTz now)
{
	Reservation *reservation = &live->reservation->current;
	double others = *claimed - reservation_claim(reservation);
	double paid = reservation_paid(reservation, *claimed, list_length(reserved));
	StreamSlot *slot = slot_acquire(live->stream);
	int64 backlog = slot->backlog;
	ReservationChange change;
	Pipeline pipeline;

	slot_release(slot);
	if (live->hold != STREAM_IS_RUNNING)
		reservation_suspend(reservation);
	measure(live, &pipeline, paid, now);

	/* A grant raced with an adaptation, or the ceiling was lowered.  Declared shares come first. */
	if (*claimed > settings.target_utilization + SHARE_TOLERANCE &&
		reservation_retreat(reservation, now))
	{
		event_record("reservation_unsteady", live->stream,
					 "there is no longer room for more than its declared share");
		outdated = true;
	}
	change = reservation_review(reservation, &pipeline, backlog,
								settings.target_utilization - others, paid, now);
	announce(live, change);
	outdated |= change != CHANGE_NONE && change != CHANGE_UNSTEADY;
	*claimed = others + reservation_claim(reservation);
	reservation_publish(live->reservation);
}

void
reservations_turn(TimestampTz now)
{
	static TimestampTz reviewed_at;

	if (reserved != NIL && now - reviewed_at >= RESERVATION_REVIEW_US)
	{
		double claimed = claimed_share();
		ListCell *cell;

		reviewed_at = now;
		foreach (cell, reserved)
			review(lfirst(cell), &claimed, now);
	}
	if (outdated)
		enforce(now);
}
