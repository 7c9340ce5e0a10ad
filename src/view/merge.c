/*
 * merge.c
 *		Merges what a view's statement yields for a batch into the stored results.
 */
#include "postgres.h"

#include "base/clock.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"
#include "utils/timestamp.h"

#include "view/aggregate.h"
#include "view/merge.h"
#include "view/tid_cache.h"

#define MAX_PENDING_BYTES ((Size) 16 * 1024 * 1024)

/* "touched" is indexed under retain, so it moves in steps: most updates then change no index. */
#define TOUCH_STEPS_PER_RETAIN 16
#define MAX_TOUCH_STEP_US USECS_PER_MINUTE

typedef struct PendingGroup
{
	uint64 hash;
	MinimalTuple row;
} PendingGroup;

typedef struct Merge
{
	DestReceiver receiver;
	Results *results;
	const ViewLayout *layout;
	Combiner **combiners; /* by column */
	SortSupport ranking;  /* by rank; ssup_attno is a position in a row */
	int nranks;
	TimestampTz now;
	TimestampTz touched;
	TupleTableSlot *row; /* the one being written */
	MemoryContext row_context;
	int64 written;

	/*
	 * With DISTINCT aggregates the statement yields a group once for each value.  These are summed
	 * in memory first, or the stored group would get as many dead versions.
	 */
	HTAB *pending;
	MemoryContext pending_context;
	TupleTableSlot *pending_row;
} Merge;

static NullableDatum
get(const TupleTableSlot *row, int position)
{
	return (NullableDatum){row->tts_values[position], row->tts_isnull[position]};
}

static void
put(TupleTableSlot *row, int position, NullableDatum value)
{
	row->tts_values[position] = value.value;
	row->tts_isnull[position] = value.isnull;
}

static void
put_value(TupleTableSlot *row, int position, Datum value)
{
	put(row, position, (NullableDatum){.value = value});
}

/* Starts merge->row with input's keys and slot. */
static void
start_row(Merge *merge, const TupleTableSlot *input, RowPart part)
{
	const ViewLayout *layout = merge->layout;
	const Results *results = merge->results;
	TupleTableSlot *row = ExecStoreAllNullTuple(merge->row);

	put_value(row, results->part, Int16GetDatum(part));
	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].role == COLUMN_KEY)
			put(row, results->columns[i], get(input, i));
	if (results->slot >= 0)
		put_value(
			row, results->slot,
			Int64GetDatum(DatumGetInt64(input->tts_values[layout->ncolumns]) + layout->grain_us));
}

static void
make_result_row(Merge *merge, const TupleTableSlot *input)
{
	start_row(merge, input, PART_RESULT);
	put_value(merge->row, merge->results->touched, TimestampTzGetDatum(merge->touched));
	for (int i = 0; i < merge->layout->ncolumns; i++)
	{
		int position = merge->results->columns[i];

		if (merge->layout->columns[i].role == COLUMN_VALUE)
			put(merge->row, position, get(input, i));
		else if (merge->layout->columns[i].role == COLUMN_STATE)
			put(merge->row, position, combiner_seal(merge->combiners[i], get(input, i)));
	}
}

static bool
has_expired(const Merge *merge)
{
	return results_expiry(merge->results, merge->row) <= merge->now;
}

/* Whether merge->row comes after earlier in a DISTINCT ON's order.  A tie goes to the newer. */
static bool
is_outranked(Merge *merge, const TupleTableSlot *earlier)
{
	for (int i = 0; i < merge->nranks; i++)
	{
		SortSupport order = &merge->ranking[i];
		NullableDatum a = get(merge->row, order->ssup_attno);
		NullableDatum b = get(earlier, order->ssup_attno);
		int comparison = ApplySortComparator(a.value, a.isnull, b.value, b.isnull, order);

		if (comparison != 0)
			return comparison > 0;
	}
	return false;
}

/* Adds an earlier row of the same identity to merge->row.  Returns false if earlier would do. */
static bool
absorb(Merge *merge, const TupleTableSlot *earlier)
{
	const ViewLayout *layout = merge->layout;
	const Results *results = merge->results;
	bool outranked = is_outranked(merge, earlier);
	bool changed = false;

	for (int i = 0; i < layout->ncolumns; i++)
	{
		int position = results->columns[i];
		ColumnRole role = layout->columns[i].role;

		if (role == COLUMN_STATE)
		{
			Combined sum = {0};

			combiner_add(merge->combiners[i], &sum, get(earlier, position), merge->row_context);
			combiner_add(merge->combiners[i], &sum, get(merge->row, position), merge->row_context);
			put(merge->row, position, combiner_store(merge->combiners[i], &sum));
			changed = true;
		}
		else if (outranked)
			put(merge->row, position, get(earlier, position));
		else if (role == COLUMN_VALUE)
			changed = true;
		else if (layout->kind == VIEW_GROUPS || layout->nkeys == layout->ncolumns)
			/* The stored key, being identical and perhaps already toasted, is cheaper to keep. */
			put(merge->row, position, get(earlier, position));
	}
	return changed || (results->due == results->touched &&
					   DatumGetTimestampTz(earlier->tts_values[results->touched]) < merge->touched);
}

static void
write_group(Merge *merge, uint64 hash)
{
	Results *results = merge->results;
	ItemPointerData hint;
	bool found = results_find(results, merge->row, tid_cache_get(hash, &hint) ? &hint : NULL);

	if (found && !absorb(merge, results->found))
	{
		tid_cache_put(hash, &results->found->tts_tid);
		return;
	}
	if (has_expired(merge))
	{
		if (results->slot < 0)
			results_delete_distinct(results, merge->row);
		if (found)
			results_delete(results, results->found);
		return;
	}

	if (found)
		results_replace_found(results, merge->row);
	else
		results_insert(results, merge->row);
	merge->written++;

	/* In a window of rows, no later batch has the same slot. */
	if (merge->layout->sliding != SLIDING_ROWS)
		tid_cache_put(hash, &merge->row->tts_tid);
}

static void
write_pending(Merge *merge)
{
	HASH_SEQ_STATUS scan;
	PendingGroup *group;

	if (merge->pending == NULL)
		return;

	MemoryContext previous = MemoryContextSwitchTo(merge->row_context);

	hash_seq_init(&scan, merge->pending);
	while ((group = hash_seq_search(&scan)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		ExecCopySlot(merge->row, ExecStoreMinimalTuple(group->row, merge->pending_row, false));
		write_group(merge, group->hash);
		MemoryContextReset(merge->row_context);
	}
	MemoryContextSwitchTo(previous);
	ExecClearTuple(merge->pending_row);
	MemoryContextReset(merge->pending_context);
	merge->pending = NULL;
}

static void
defer_group(Merge *merge, uint64 hash)
{
	bool found;

	if (merge->pending == NULL)
	{
		HASHCTL control = {.keysize = sizeof(uint64),
						   .entrysize = sizeof(PendingGroup),
						   .hcxt = merge->pending_context};

		merge->pending = hash_create("dsqos pending groups", 64, &control,
									 HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}

	PendingGroup *group = hash_search(merge->pending, &hash, HASH_ENTER, &found);

	if (found)
	{
		ExecStoreMinimalTuple(group->row, merge->pending_row, false);
		if (!results_same(merge->results, merge->row, merge->pending_row))
		{
			write_group(merge, hash);
			return;
		}
		absorb(merge, merge->pending_row);
	}

	MemoryContext previous = MemoryContextSwitchTo(merge->pending_context);
	MinimalTuple row = ExecCopySlotMinimalTuple(merge->row);

	MemoryContextSwitchTo(previous);
	if (found)
		pfree(group->row);
	group->row = row;
}

static void
write_distinct_value(Merge *merge, const TupleTableSlot *input, int mark)
{
	const ViewLayout *layout = merge->layout;

	if (input->tts_isnull[mark] || !DatumGetBool(input->tts_values[mark]))
		return;
	start_row(merge, input, PART_DISTINCT);
	put(merge->row, merge->results->columns[mark], get(input, mark));
	for (int i = mark + 1; i < layout->ncolumns && layout->columns[i].role == COLUMN_ARGUMENT; i++)
		put(merge->row, merge->results->columns[i], get(input, i));
	if (!has_expired(merge) && !results_find(merge->results, merge->row, NULL))
		results_insert(merge->results, merge->row);
}

static void
merge_input(Merge *merge, const TupleTableSlot *input)
{
	const ViewLayout *layout = merge->layout;

	if (layout->kind == VIEW_GROUPS && layout->nkeys == 0 &&
		DatumGetInt64(input->tts_values[input->tts_nvalid - 1]) == 0)
		return;
	for (int i = 0; layout->has_marks && i < layout->ncolumns; i++)
		if (layout->columns[i].role == COLUMN_MARK)
			write_distinct_value(merge, input, i);

	make_result_row(merge, input);
	if (layout->has_marks)
		defer_group(merge, results_hash(merge->results, merge->row));
	else if (layout->kind != VIEW_ROWS)
		write_group(merge, results_hash(merge->results, merge->row));
	else if (!has_expired(merge))
	{
		results_insert(merge->results, merge->row);
		merge->written++;
	}
}

static bool
receive(TupleTableSlot *input, DestReceiver *receiver)
{
	Merge *merge = (Merge *) receiver;
	MemoryContext previous = MemoryContextSwitchTo(merge->row_context);

	slot_getallattrs(input);
	merge_input(merge, input);
	MemoryContextSwitchTo(previous);
	MemoryContextReset(merge->row_context);
	if (merge->pending &&
		MemoryContextMemAllocated(merge->pending_context, true) > MAX_PENDING_BYTES)
		write_pending(merge);
	return true;
}

static void
start_up(DestReceiver *receiver, int operation, TupleDesc input)
{
	const ViewLayout *layout = ((Merge *) receiver)->layout;
	int expected = layout->ncolumns + (layout->sliding != SLIDING_NONE) +
				   (layout->kind == VIEW_GROUPS && layout->nkeys == 0);

	if (input->natts != expected)
		elog(ERROR, "a view's plan yields %d columns instead of %d", input->natts, expected);
}

static void
do_nothing(DestReceiver *receiver)
{
}

static TimestampTz
touch_time(const Results *results, TimestampTz now)
{
	if (results->due != results->touched || results->layout->kind == VIEW_ROWS)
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
	merge->now = clock_now();
	merge->touched = touch_time(results, merge->now);
	merge->row = results_make_row(results, &TTSOpsVirtual);
	merge->row_context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos merged row", ALLOCSET_DEFAULT_SIZES);
	if (layout->has_marks)
	{
		merge->pending_row = results_make_row(results, &TTSOpsMinimalTuple);
		merge->pending_context = AllocSetContextCreate(CurrentMemoryContext, "dsqos pending rows",
													   ALLOCSET_DEFAULT_SIZES);
	}

	merge->combiners = palloc0(sizeof(Combiner *) * layout->ncolumns);
	merge->ranking = palloc0(sizeof(SortSupportData) * layout->ncolumns);
	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (layout->columns[i].role == COLUMN_STATE)
			merge->combiners[i] = combiner_create(layout->columns[i].aggregate);
		if (layout->columns[i].rank > 0)
			prepare_ranking(merge, i);
	}
	return &merge->receiver;
}

int64
view_merge_end(DestReceiver *receiver)
{
	Merge *merge = (Merge *) receiver;

	write_pending(merge);
	return merge->written;
}
