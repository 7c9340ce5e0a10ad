/*
 * merge.c
 *		Merges what a view's statement yields for a batch into the stored results.
 */
#include "postgres.h"

#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "catalog/bulk_insert.h"
#include "view/aggregate.h"
#include "view/changes.h"
#include "view/merge.h"
#include "view/on_time.h"
#include "view/results_search.h"
#include "view/tid_cache.h"

/* "touched" is indexed under retain, so it moves in steps: most updates then change no index. */
#define TOUCH_STEPS_PER_RETAIN 16
#define MAX_TOUCH_STEP_US USECS_PER_MINUTE

static void
put_value(TupleTableSlot *row, int position, Datum value)
{
	row_put(row, position, (NullableDatum){.value = value});
}

void
merge_start_row(Merge *merge, const TupleTableSlot *input, RowPart part)
{
	const ViewLayout *layout = merge->layout;
	const Results *results = merge->results;
	TupleTableSlot *row = ExecStoreAllNullTuple(merge->row);

	put_value(row, results->part, Int16GetDatum(part));
	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].role == COLUMN_KEY)
			row_put(row, results->columns[i], row_get(input, i));
	if (results->slice >= 0)
		put_value(
			row, results->slice,
			Int64GetDatum(DatumGetInt64(input->tts_values[layout->ncolumns]) + layout->grain_us));
}

/* See tombstone.c. */
void
merge_touch_row(Merge *merge)
{
	if (merge->results->tombstones > 0)
		merge->touched = Max(merge->touched, merge->results->hidden_through + 1);
	put_value(merge->row, merge->results->touched, TimestampTzGetDatum(merge->touched));
}

/* Plain retain counts from when a row closes, so an open one is touched for ever. */
void
merge_open_row(Merge *merge)
{
	put_value(merge->row, merge->results->closes,
			  TimestampTzGetDatum(closing_time(merge->results, merge->row)));
	put_value(merge->row, merge->results->touched, TimestampTzGetDatum(DT_NOEND));
}

void
merge_make_row(Merge *merge, const TupleTableSlot *input)
{
	merge_start_row(merge, input, PART_RESULT);
	merge_touch_row(merge);
	for (int i = 0; i < merge->layout->ncolumns; i++)
	{
		int position = merge->results->columns[i];

		if (merge->layout->columns[i].role == COLUMN_VALUE)
			row_put(merge->row, position, row_get(input, i));
		else if (merge->layout->columns[i].role == COLUMN_STATE)
			row_put(merge->row, position, combiner_seal(merge->combiners[i], row_get(input, i)));
	}
	if (merge->results->closes >= 0)
		merge_open_row(merge);
}

bool
merge_has_expired(const Merge *merge)
{
	/* In a view that closes, whatever is merged is still open, and so stays. */
	return merge->results->closes < 0 && results_expiry(merge->results, merge->row) <= merge->now;
}

/* Whether merge->row comes after earlier in a DISTINCT ON's order.  A tie goes to the newer. */
static bool
is_outranked(Merge *merge, const TupleTableSlot *earlier)
{
	for (int i = 0; i < merge->nranks; i++)
	{
		SortSupport order = &merge->ranking[i];
		NullableDatum a = row_get(merge->row, order->ssup_attno);
		NullableDatum b = row_get(earlier, order->ssup_attno);
		int comparison = ApplySortComparator(a.value, a.isnull, b.value, b.isnull, order);

		if (comparison != 0)
			return comparison > 0;
	}
	return false;
}

bool
merge_combine(Merge *merge, const TupleTableSlot *other, bool other_first)
{
	const ViewLayout *layout = merge->layout;
	const Results *results = merge->results;
	bool outranked = is_outranked(merge, other);
	bool changed = false;

	for (int i = 0; i < layout->ncolumns; i++)
	{
		int position = results->columns[i];
		ColumnRole role = layout->columns[i].role;

		if (role == COLUMN_STATE)
		{
			NullableDatum first = row_get(other_first ? other : merge->row, position);
			NullableDatum second = row_get(other_first ? merge->row : other, position);

			row_put(merge->row, position,
					combiner_merge(merge->combiners[i], first, second, merge->row_context));
			changed = true;
		}
		else if (outranked)
			row_put(merge->row, position, row_get(other, position));
		else if (role == COLUMN_VALUE)
			changed = true;
		else if (!view_picks_rows(layout))
			/* A key keeps its first spelling, which is perhaps already toasted. */
			row_put(merge->row, position, row_get(other, position));
	}

	if (results->closes >= 0)
		row_put(merge->row, results->closes, row_get(other, results->closes));
	if (DatumGetTimestampTz(other->tts_values[results->touched]) <
		DatumGetTimestampTz(merge->row->tts_values[results->touched]))
		return changed || results->due == results->touched || results->tombstones > 0;
	row_put(merge->row, results->touched, row_get(other, results->touched));
	return changed;
}

bool
merge_absorb(Merge *merge, const TupleTableSlot *earlier)
{
	return merge_combine(merge, earlier, true);
}

/* If so, a group's distinct values have its retain_column too, so late ones are never stored. */
static bool
expires_by_key(const ViewLayout *layout)
{
	return layout->retain_column >= 0 && layout->columns[layout->retain_column].role == COLUMN_KEY;
}

static void
note_appended(TupleTableSlot *row, uint64 hash, void *results)
{
	changes_note_insert(results, row);
	if (hash != 0)
		tid_cache_put(hash, &row->tts_tid);
}

void
merge_append(Merge *merge, TupleTableSlot *row, uint64 hash)
{
	Results *results = merge->results;

	if (results->appended == NULL)
		results->appended = bulk_insert_begin(results->target, results->executor, BULK_ORDERED_ROWS,
											  note_appended, results);
	if (hash != 0)
		tid_cache_prefetch(hash);
	bulk_insert_add(results->appended, row, hash);
}

static void
write_keyed(Merge *merge, uint64 hash, bool may_wait)
{
	Results *results = merge->results;
	ItemPointerData hint;
	bool found = results_find(results, merge->row, tid_cache_get(hash, &hint) ? &hint : NULL);

	if (found && !merge_absorb(merge, results->found))
	{
		if (merge->layout->has_marks)
			changes_note_update(results, results->found, results->found);
		tid_cache_put(hash, &results->found->tts_tid);
		return;
	}
	if (merge_has_expired(merge))
	{
		if (view_has_tombstones(merge->layout) && (found || !expires_by_key(merge->layout)))
			merge->layout->kind->remove_dependents(results, merge->row);
		if (found)
		{
			results_delete(results, results->found);
			changes_note_delete(results, results->found);
		}
		return;
	}

	bool remembers = !merge->layout->window->slice_per_row;

	merge->written++;
	if (!found && may_wait)
	{
		merge_append(merge, merge->row, remembers ? hash : 0);
		return;
	}
	if (found)
	{
		results_replace(results, results->found, merge->row);
		changes_note_update(results, results->found, merge->row);
	}
	else
	{
		results_insert(results, merge->row);
		changes_note_insert(results, merge->row);
	}
	if (remembers)
		tid_cache_put(hash, &merge->row->tts_tid);
}

void
merge_write_keyed(Merge *merge, uint64 hash)
{
	write_keyed(merge, hash, false);
}

void
merge_write_last_of_key(Merge *merge, uint64 hash)
{
	write_keyed(merge, hash, true);
}

static bool
receive(TupleTableSlot *input, DestReceiver *receiver)
{
	Merge *merge = (Merge *) receiver;
	MemoryContext previous = MemoryContextSwitchTo(merge->row_context);

	slot_getallattrs(input);
	merge->layout->kind->merge_row(merge, input);
	MemoryContextSwitchTo(previous);
	MemoryContextReset(merge->row_context);
	return true;
}

static void
start_up(DestReceiver *receiver, int operation, TupleDesc input)
{
	const ViewLayout *layout = ((Merge *) receiver)->layout;
	int expected = layout->ncolumns + view_slides(layout);

	((Merge *) receiver)->runs++;
	if (input->natts < expected)
		elog(ERROR, "a view's plan yields %d columns instead of %d", input->natts, expected);
}

static void
do_nothing(DestReceiver *receiver)
{
}

static TimestampTz
touch_time(const Results *results, TimestampTz now)
{
	if (results->due != results->touched || !results->layout->kind->keyed || results->closes >= 0)
		return now;

	int64 step_us = results->def->retain_us / TOUCH_STEPS_PER_RETAIN;

	step_us = Max(Min(step_us, MAX_TOUCH_STEP_US), 1);
	return now - now % step_us + step_us;
}

static void
prepare_ranking(Merge *merge, int index)
{
	const ViewColumn *column = &merge->layout->columns[index];
	SortSupport order = &merge->ranking[column->rank - 1];

	order->ssup_cxt = CurrentMemoryContext;
	order->ssup_collation = column->collation;
	order->ssup_nulls_first = column->comparison.nulls_first;
	order->ssup_attno = (AttrNumber) merge->results->columns[index];
	PrepareSortSupportFromOrderingOp(column->comparison.sortop, order);
	merge->nranks++;
}

DestReceiver *
view_merge_begin(Results *results)
{
	const ViewLayout *layout = results->layout;
	Merge *merge = palloc0(sizeof(Merge));

	merge->receiver = (DestReceiver){receive, start_up, do_nothing, do_nothing, DestTuplestore};
	merge->results = results;
	merge->layout = layout;
	merge->now = results_now(results);
	merge->touched = touch_time(results, clock_wall(clock_now()));
	merge->row = results_make_row(results, &TTSOpsVirtual);
	merge->row_context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos merged row", ALLOCSET_DEFAULT_SIZES);

	merge->combiners = palloc0(sizeof(Combiner *) * layout->ncolumns);
	merge->ranking = palloc0(sizeof(SortSupportData) * layout->ncolumns);
	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (layout->columns[i].role == COLUMN_STATE)
			merge->combiners[i] = combiner_create(layout->columns[i].aggregate);
		if (layout->columns[i].rank > 0)
			prepare_ranking(merge, i);
	}
	if (layout->kind->merge_begin)
		layout->kind->merge_begin(merge);
	return &merge->receiver;
}

int64
view_merge_end(DestReceiver *receiver)
{
	Merge *merge = (Merge *) receiver;

	if (merge->layout->kind->merge_end)
		merge->layout->kind->merge_end(merge);
	results_flush(merge->results);
	return merge->written;
}
