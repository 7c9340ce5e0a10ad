/*
 * status.c
 *		Publishes what the engine has measured and decided.
 */
#include "postgres.h"

#include <math.h>

#include "commands/async.h"
#include "utils/timestamp.h"

#include "shmem/events.h"
#include "worker/guard.h"
#include "worker/status.h"
#include "worker/worker.h"

#define QUIET_ROWS_PER_S 0.01

/* Among many streams, one whose rate is only dying away is published once in so many periods. */
#define MANY_STREAMS 100
#define RESTING_TICKS 16

#define FREQUENCY_CHANGE 0.01

/* NOTIFY takes a cluster-wide lock at commit, so events are sent in groups. */
#define ANNOUNCE_GAP_US 100000

static dlist_head watched = DLIST_STATIC_INIT(watched);

void
status_watch(LiveStream *live)
{
	if (!live->watched)
		dlist_push_tail(&watched, &live->watch);
	live->watched = true;
	live->resting = false;
}

void
status_unwatch(LiveStream *live)
{
	if (live->watched)
		dlist_delete(&live->watch);
	live->watched = false;
}

List *
status_watched(void)
{
	List *streams = NIL;
	dlist_iter each;

	dlist_foreach (each, &watched)
		streams = lappend(streams, dlist_container(LiveStream, watch, each.cur));
	return streams;
}

static bool
report_frequency(const LiveStream *live, double frequency)
{
	const UpdateRule *rule = &live->def->update;
	char *threshold = psprintf(", %s %g", rule->relative ? "update_change" : "update_delta",
							   rule->threshold / frequency);
	char *interval =
		psprintf(", update_interval %g s", (double) rule->interval_us / frequency / 1e6);

	return event_record("frequency", live->stream, "frequency %.3g%s%s", frequency,
						rule->column ? threshold : "", rule->interval_us > 0 ? interval : "");
}

/* A change that the rate limit turns away is reported in a later period. */
static void
report_changes(LiveStream *live, const FlowStatus *status)
{
	FlowStatus *reported = &live->reported;
	bool shedding = status->shed_factor > 0;
	bool at_limit = status->frequency == 1 || status->frequency <= live->def->qos.min_frequency;

	if (shedding != (reported->shed_factor > 0) &&
		event_record(shedding ? "shedding_started" : "shedding_stopped", live->stream,
					 "shed factor %.3g at %.0f rows a second", status->shed_factor,
					 status->rows_per_s))
		reported->shed_factor = status->shed_factor;

	if ((fabs(status->frequency - reported->frequency) >= FREQUENCY_CHANGE ||
		 (at_limit && status->frequency != reported->frequency)) &&
		report_frequency(live, status->frequency))
		reported->frequency = status->frequency;

	if (status->beyond_allowance != reported->beyond_allowance &&
		event_record(status->beyond_allowance ? "late" : "on_time", live->stream, "%s",
					 status->beyond_allowance
						 ? "it is overloaded, and max_loss, keep_if and min_frequency allow no more"
						 : "its load fits again"))
		reported->beyond_allowance = status->beyond_allowance;
}

static bool
is_settled(const FlowStatus *status)
{
	return status->shed_factor == 0 && status->frequency == 1 && !status->beyond_allowance;
}

void
status_publish_cost(const LiveStream *live, TimestampTz now)
{
	FlowStatus status = flow_status(live->flow, now);
	StreamSlot *slot = slot_acquire(live->stream);

	slot->status.fixed_us = status.fixed_us;
	slot->status.per_row_us = status.per_row_us;
	slot_release(slot);
}

/* Returns the stream's load. */
static double
publish_status(LiveStream *live, TimestampTz now)
{
	FlowStatus status = flow_status(live->flow, now);
	StreamSlot *slot = slot_acquire(live->stream);
	bool quiet = status.rows_per_s < QUIET_ROWS_PER_S && slot->backlog == 0;

	live->resting = slot->backlog == 0 && is_settled(&status);
	if (quiet)
		status.rows_per_s = 0;
	slot->status = status;
	slot_release(slot);

	report_changes(live, &status);
	if (quiet && is_settled(&status) && is_settled(&live->reported))
		status_unwatch(live);
	return Min(status.load, 1);
}

bool
status_tick(TimestampTz now)
{
	static uint32 ticks;
	ControlSample sample;
	dlist_mutable_iter each;
	double load = 0;

	if (!engine_tick(this_worker.engine, now, &sample))
		return false;
	worker_add_sample(this_worker.slot, &sample);
	ticks++;
	dlist_foreach_modify (each, &watched)
	{
		LiveStream *live = dlist_container(LiveStream, watch, each.cur);

		if (!live->resting || (ticks + live->stream) % RESTING_TICKS == 0 ||
			live_stream_count() < MANY_STREAMS)
			live->load = publish_status(live, now);
		load += live->load;
	}

	SpinLockAcquire(&this_worker.slot->mutex);
	this_worker.slot->status.load = load;
	SpinLockRelease(&this_worker.slot->mutex);
	return true;
}

static bool
notify_ids(void *argument)
{
	const int64 *ids = argument;

	for (int64 id = ids[0]; id <= ids[1]; id++)
		Async_Notify(EVENTS_CHANNEL, psprintf(INT64_FORMAT, id));
	return true;
}

bool
status_announce_events(TimestampTz now)
{
	static TimestampTz not_before;
	Guard guard = guard_for(InvalidOid);
	int64 ids[2];

	if (now < not_before || !events_unannounced(&ids[0], &ids[1]))
		return false;
	not_before = now + ANNOUNCE_GAP_US;
	if (guard_run(&guard, notify_ids, ids))
		events_announced(ids[1]);
	return true;
}
