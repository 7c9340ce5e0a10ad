/*
 * health_time.c
 *		Finds stalled watermarks, rows from the far future, and stragglers.
 */
#include "postgres.h"

#include "api/health_time.h"
#include "base/clock.h"
#include "shmem/query_counters.h"

/* Bad rows are reported for this long after the last. */
#define REMEMBERED_US (10 * USECS_PER_MINUTE)

void
find_stalled_watermark(Health *health, const StreamReport *stream)
{
	const char *cause = stall_cause(stream, &health->stalls);

	if (cause)
		add_finding(health, "the watermark of stream %s has stalled: %s", name_of(stream), cause);
}

void
find_future_rows(Health *health, const StreamReport *stream)
{
	int64 age_us = clock_now() - stream->slot.future_at;

	if (stream->slot.future_at != 0 && age_us < REMEMBERED_US)
		add_finding(health,
					"stream %s has had " INT64_FORMAT " rows dated far ahead, the last %d s ago%s",
					name_of(stream), stream->slot.counters.future, (int) (age_us / USECS_PER_SEC),
					stream->def->time.by_data ? ", and its watermark follows them" : "");
}

void
find_stragglers(Health *health, const QueryDef *query)
{
	QueryCounters counters = query_counters_get(query->id);
	int64 age_us = Max(clock_wall(clock_now()) - counters.straggler_at, 0);

	if (counters.stragglers > 0 && age_us < REMEMBERED_US)
		add_finding(health, "query %s has left out " INT64_FORMAT " stragglers, the last %d s ago",
					query_display_name(query), counters.stragglers, (int) (age_us / USECS_PER_SEC));
}
