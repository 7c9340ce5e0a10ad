/*
 * stream_stats.c
 *		The functions behind the views of streams, and dsqos.reset_stats().
 *
 * Anybody can read the views, so each function leaves out what the caller may not see.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "api/args.h"
#include "api/await_counts.h"
#include "api/result_rows.h"
#include "api/stalls.h"
#include "api/stream_stats.h"
#include "base/clock.h"
#include "catalog/reservation_catalog.h"
#include "catalog/stream_catalog.h"
#include "compat.h"
#include "shmem/blob.h"
#include "stream/frontier.h"

#define LONGEST_INTERVAL_US 1e18

List *
visible_streams(void)
{
	List *defs = stream_catalog_all();
	List *visible = NIL;
	ListCell *cell;

	await_counts(defs);
	foreach (cell, defs)
		if (may_see_stream(((StreamDef *) lfirst(cell))->stream))
			visible = lappend(visible, lfirst(cell));
	return visible;
}

static void
put_counters(ResultRows *rows, const StreamSlot *slot)
{
	const StreamCounters *counters = &slot->counters;

	result_int(rows, slot_arrived(slot));
	result_int(rows, counters->processed);
	result_int(rows, counters->filtered);
	result_int(rows, counters->shed);
	result_int(rows, counters->expired);
	result_int(rows, counters->removed);
	result_int(rows, slot->backlog);
	result_int(rows, counters->missed);
	result_int(rows, counters->failed);
	result_int(rows, counters->rejected);
}

static void
put_quality(ResultRows *rows, const StreamDef *def, const StreamSlot *slot)
{
	const FlowStatus *status = &slot->status;
	const LatencyHistogram *latency = &slot->latency;
	bool degraded = status->shed_factor > 0 || status->frequency < 1;
	bool measured = latency->rows > 0;

	result_float(rows, status->shed_factor);
	result_float(rows, status->frequency);
	result_float(rows, degraded ? status->utility : def->qos.priority);
	result_float(rows, status->rows_per_s);
	result_datum(rows, Float8GetDatum(latency_quantile_us(latency, 0.5) / 1000), measured);
	result_datum(rows, Float8GetDatum(latency_quantile_us(latency, 0.99) / 1000), measured);
	result_datum(rows, Float8GetDatum((double) latency->max_us / 1000), measured);
}

/* Divided here, because in SQL an overflow at a tiny frequency would break the view for all. */
static void
put_thresholds(ResultRows *rows, const UpdateRule *rule, double frequency)
{
	Datum threshold = Float8GetDatum(rule->threshold / frequency);

	result_datum(rows, threshold, rule->column && rule->relative);
	result_datum(rows, threshold, rule->column && !rule->relative);
	result_interval(rows, (int64) Min((double) rule->interval_us / frequency, LONGEST_INTERVAL_US),
					rule->interval_us > 0);
}

static void
put_stream(ResultRows *rows, const StreamDef *def, StallSearch *stalls)
{
	StreamReport report;
	const StreamSlot *slot = &report.slot;
	TimestampTz now;

	stream_report(def, &report);
	now = clock_now();

	result_datum(rows, ObjectIdGetDatum(def->stream), true);
	result_text(rows, stream_report_state(&report));
	put_counters(rows, slot);
	result_interval(rows, now - Min(report.oldest_arrival, now), report.oldest_arrival != DT_NOEND);
	put_quality(rows, def, slot);
	put_thresholds(rows, &def->update, slot->status.frequency);
	result_datum(rows, Int32GetDatum(slot->worker), true);
	result_text(rows, stream_report_cause(&report));
	result_bool(rows, slot->ignored_cancel);
	result_int(rows, slot->dead_pages);
	result_interval(rows, now - slot->snapshot_held_since, slot->snapshot_held_since != 0);
	result_int(rows, slot->counters.duplicates);
	result_time(rows, stream_watermark(def));
	result_interval(rows, now - slot->watermark.moved_at,
					stream_has_own_time(def) && slot->watermark.started);
	result_int(rows, slot->counters.future);
	result_text(rows, stall_cause(&report, stalls));
	result_end_row(rows);
}

PG_FUNCTION_INFO_V1(dsqos_stream_stats);
Datum
dsqos_stream_stats(PG_FUNCTION_ARGS)
{
	ResultRows *rows = result_begin(fcinfo);
	StallSearch stalls = {0};
	ListCell *cell;

	foreach (cell, visible_streams())
		put_stream(rows, lfirst(cell), &stalls);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(dsqos_may_see);
Datum
dsqos_may_see(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(may_see_stream(PG_GETARG_OID(0)));
}

PG_FUNCTION_INFO_V1(dsqos_may_read);
Datum
dsqos_may_read(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(may_read_stream(PG_GETARG_OID(0)));
}

PG_FUNCTION_INFO_V1(dsqos_reset_stats);
Datum
dsqos_reset_stats(PG_FUNCTION_ARGS)
{
	List *defs = stream_catalog_all();
	ListCell *cell;

	await_counts(defs);
	foreach (cell, defs)
	{
		Oid stream = ((StreamDef *) lfirst(cell))->stream;
		bool owned = get_rel_name(stream) && compat_owns_relation(stream, GetUserId());
		StreamSlot *slot = owned ? slot_find(stream, true) : NULL;

		if (slot == NULL)
			continue;
		slot_reset_counters(slot);
		slot_release(slot);
		reservation_reset_published(stream);
	}
	foreach (cell, query_catalog_all())
	{
		QueryDef *def = lfirst(cell);

		if (has_privs_of_role(GetUserId(), def->owner))
			blob_forget(BLOB_QUERY_COUNTERS, (uint32) def->id);
	}
	PG_RETURN_VOID();
}
