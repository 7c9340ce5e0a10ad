/*
 * expiry.c
 *		Removes the stored rows that a window of time or retain no longer covers.
 *
 * Rows are taken in the order of the "due" index, and each sweep starts where the last one
 * ended.  No row is stored or moved once it has expired, so only open groups and sessions are left
 * behind that place.  Those are removed as they close.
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

typedef struct Progress
{
	SweepPlace place;
	bool begun;
	TimestampTz passed; /* the latest expiry that a sweep has reached */
} Progress;

static void
release_progress(void *entry)
{
	sweep_forget(&((Progress *) entry)->place);
}

static const QueryCache progresses = {sizeof(Progress), release_progress};

bool
expiry_has_passed(const Results *results, TupleTableSlot *row)
{
	const Progress *progress =
		query_cache_enter_part(&progresses, results->def->id, results->def->part);

	return progress->begun && results_expiry(results, row) <= progress->passed;
}

static bool
is_open(const Results *results, TupleTableSlot *row)
{
	return results->closes >= 0 && !slot_attisnull(row, results->closes + 1);
}

/* Outside a sliding window, a group's other rows go with it, so that no reader sees half. */
void
expiry_remove(Results *results, TupleTableSlot *row, Allowance *allowance)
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
	Progress *progress = query_cache_enter_part(&progresses, results->def->id, results->def->part);
	Sweep *sweep =
		sweep_begin(results->table, results->due_index, 0, NULL, NULL, &progress->place, allowance);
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

		progress->passed = progress->begun ? Max(progress->passed, expiry) : expiry;
		progress->begun = true;
		if (row && !is_open(results, row))
			expiry_remove(results, row, allowance);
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
