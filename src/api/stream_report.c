/*
 * stream_report.c
 *		A stream's definition and slot at one moment, and what keeps it from being processed.
 */
#include "postgres.h"

#include "api/stream_report.h"
#include "catalog/query_catalog.h"

/* The catalog comes before the slot, so that a change shows before the worker has seen it. */
static Hindrance
hindrance_of(const StreamDef *def, const StreamSlot *slot)
{
	if (def->paused)
		return HINDRANCE_PAUSED;
	if (query_catalog_reading(def->stream) == NIL)
		return HINDRANCE_NO_QUERY;
	if (slot->state == STREAM_IS_CLOGGED)
		return HINDRANCE_DEAD_LETTERS;
	return slot->state == STREAM_IS_BACKED_OFF ? HINDRANCE_BLOCKED : HINDRANCE_NONE;
}

void
stream_report(const StreamDef *def, StreamReport *report)
{
	StreamSlot *shared = slot_find(def->stream, false);

	*report = (StreamReport){.def = def, .slot.status.frequency = 1, .oldest_arrival = DT_NOEND};
	if (shared)
	{
		report->slot = *shared;
		report->oldest_arrival = slot_oldest_arrival(shared);
		slot_release(shared);
	}
	report->hindrance = hindrance_of(def, &report->slot);
}

/* The dsqos.health() of a 0.1.0 catalog matches the states, and the cause "no query reads it". */
static const struct
{
	const char *state;
	const char *cause;
} hindrances[] = {
	[HINDRANCE_NONE] = {"running"},
	[HINDRANCE_PAUSED] = {"paused"},
	[HINDRANCE_NO_QUERY] = {"held", "no query reads it"},
	[HINDRANCE_DEAD_LETTERS] = {"held", "its dead letters have reached dsqos.max_dead_letters"},
	[HINDRANCE_BLOCKED] = {"blocked"},
};

const char *
stream_report_state(const StreamReport *report)
{
	if (report->hindrance == HINDRANCE_NONE && report->slot.backlog >= report->def->max_backlog)
		return "full";
	return hindrances[report->hindrance].state;
}

const char *
stream_report_cause(const StreamReport *report)
{
	return report->hindrance == HINDRANCE_BLOCKED ? report->slot.cause
												  : hindrances[report->hindrance].cause;
}
