/*
 * distinct_counts.c
 *		Adds a batch's values to the distinct counts that are kept in a group's row.
 *
 * Such a count is a state like that of count(*): merge.c adds the batch's share to the stored one.
 * The share is the number of values that the group's set (value_set.c) did not have.
 */
#include "postgres.h"

#include "view/distinct_counts.h"
#include "view/results_search.h"
#include "view/tid_cache.h"
#include "view/value_set.h"

struct DistinctCounts
{
	Merge *merge;
	ValueSet *sets[MAX_VALUE_SETS];
	GatherType *types[MAX_VALUE_SETS];
};

DistinctCounts *
distinct_counts_begin(Merge *merge)
{
	DistinctCounts *counts = palloc0(sizeof(DistinctCounts));
	int nth = 0;

	counts->merge = merge;
	for (int i = 0; i < merge->layout->ncolumns; i++)
	{
		const ViewColumn *column = &merge->layout->columns[i];

		if (!column->is_set)
			continue;
		counts->sets[nth] = value_set_open(merge->results, i);
		counts->types[nth++] = gather_type(column->value_type, column->value_collation);
	}
	return counts;
}

void
distinct_counts_end(DistinctCounts *counts)
{
	for (int nth = 0; nth < counts->merge->layout->nsets; nth++)
		value_set_close(counts->sets[nth]);
}

static bool
has_all_numbers(const DistinctCounts *counts)
{
	const Merge *merge = counts->merge;

	for (int nth = 0; nth < merge->layout->nsets; nth++)
		if (merge->row->tts_isnull[merge->results->columns[counts->sets[nth]->column]])
			return false;
	return true;
}

/* Gives merge->row the numbers that it lacks and the stored group has.  False if none is stored. */
static bool
recall_numbers(DistinctCounts *counts, uint64 hash)
{
	Merge *merge = counts->merge;
	Results *results = merge->results;
	ItemPointerData hint;

	if (!results_find(results, merge->row, tid_cache_get(hash, &hint) ? &hint : NULL))
		return false;
	tid_cache_put(hash, &results->found->tts_tid);
	for (int nth = 0; nth < merge->layout->nsets; nth++)
	{
		int position = results->columns[counts->sets[nth]->column];

		if (merge->row->tts_isnull[position])
			row_put(merge->row, position, row_get(results->found, position));
	}
	return true;
}

static void
add_to_set(Merge *merge, ValueSet *set, const GatheredValue *values, int count)
{
	TupleTableSlot *row = merge->row;
	int position = merge->results->columns[set->column];
	bool is_new = row->tts_isnull[position];
	int64 gained[MAX_COUNTS_PER_SET];

	if (is_new)
		row_put(row, position, (NullableDatum){.value = Int64GetDatum(value_set_new_number(set))});
	for (int bit = 0; bit < set->ncounts; bit++)
		gained[bit] = DatumGetInt64(row->tts_values[set->counts[bit]]);
	value_set_add(set, DatumGetInt64(row->tts_values[position]), is_new, values, count, gained);
	for (int bit = 0; bit < set->ncounts; bit++)
		row->tts_values[set->counts[bit]] = Int64GetDatum(gained[bit]);
}

void
distinct_counts_add(DistinctCounts *counts, const TupleTableSlot *input, uint64 hash)
{
	Merge *merge = counts->merge;
	const ViewLayout *layout = merge->layout;
	bool expires_by_state =
		layout->retain_column >= 0 && layout->columns[layout->retain_column].role != COLUMN_KEY;
	bool is_known = has_all_numbers(counts) || recall_numbers(counts, hash);

	/* With marks, a group is written later, and by then a further row may have renewed it. */
	if (!is_known && merge_has_expired(merge) && !(expires_by_state && layout->has_marks))
		return;
	for (int nth = 0; nth < layout->nsets; nth++)
	{
		int count;
		GatheredValue *values =
			gather_read(counts->types[nth], input->tts_values[layout->ncolumns + nth], &count);

		if (count == 0)
			continue;
		add_to_set(merge, counts->sets[nth], values, count);

		/* Writing the group may turn out to remove it, with its values. */
		if (expires_by_state || merge_has_expired(merge))
			value_set_flush(counts->sets[nth]);
	}
}
