/*
 * expiry.c
 *		Removes the stored rows that a window of time or retain no longer covers.
 *
 * Rows are taken in the order of the "due" index, and each sweep starts where the last one
 * ended.  Nothing live is left behind that place, since no row is stored or moved once it has
 * expired.
 */
#include "postgres.h"

#include "catalog/query_cache.h"
#include "catalog/sweep.h"
#include "view/changes.h"
#include "view/expiry.h"
#include "view/tombstone.h"

/* Sweeps are spaced so that each has several rows to remove. */
#define SWEEPS_PER_SPAN 100
#define MIN_SWEEP_GAP_US INT64CONST(10000)
#define MAX_SWEEP_GAP_US USECS_PER_SEC

static void
release_place(void *place)
{
	sweep_forget(place);
}

static const QueryCache places = {sizeof(SweepPlace), release_place};

/* Outside a sliding window, a group's other rows go with it, so that no reader sees half. */
static void
remove_row(Results *results, TupleTableSlot *row, Allowance *allowance)
{
	if (view_has_tombstones(results->layout))
	{
		slot_getallattrs(row);
		if (DatumGetInt16(row->tts_values[results->part]) != PART_RESULT)
			return;
		allowance_spend(allowance, results->layout->kind->remove_dependents(results, row));
	}
	results_delete(results, row);
	changes_note_delete(results, row);
}

static TimestampTz
space_out(const Results *results, TimestampTz next, TimestampTz now)
{
	int64 gap_us = Max(Min(results->span_us / SWEEPS_PER_SPAN, MAX_SWEEP_GAP_US), MIN_SWEEP_GAP_US);

	return Max(next, now + gap_us);
}

static TimestampTz
remove_due_rows(Results *results, TimestampTz now, Allowance *allowance)
{
	SweepPlace *place = query_cache_enter(&places, results->def->id);
	Sweep *sweep = sweep_begin(results->table, results->due_index, 0, NULL, NULL, place, allowance);
	TimestampTz next = now;

	while (sweep_next(sweep) && results->tombstones < MAX_TOMBSTONES)
	{
		TimestampTz expiry = results_expiry_of(results, sweep_key(sweep));

		if (expiry > now)
		{
			next = expiry == DT_NOEND ? expiry : space_out(results, expiry, now);
			break;
		}

		TupleTableSlot *row = sweep_row(sweep);

		if (row)
			remove_row(results, row, allowance);
	}
	return sweep_end(sweep) ? DT_NOEND : next;
}

TimestampTz
view_expire(Results *results, TimestampTz now, Allowance *allowance)
{
	TimestampTz next = remove_due_rows(results, now, allowance);

	tombstones_clear(results, allowance);
	return results->tombstones > 0 ? now : next;
}
