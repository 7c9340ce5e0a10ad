/*
 * from_counts.c
 *		Erases a value from the sets behind a view's distinct counts, which then go down.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/hsearch.h"
#include "utils/rel.h"

#include "erase/from_counts.h"
#include "view/changes.h"
#include "view/value_set.h"

typedef struct Loss
{
	int64 number;
	int64 values[FLEXIBLE_ARRAY_MEMBER]; /* for each of the set's counts */
} Loss;

static int64
delete_matches(ValueSet *set, const Matcher *matcher, HTAB *losses)
{
	TableWalk walk = walk_begin(set->table, NULL);
	int64 erased = 0;

	while (walk_next(&walk))
	{
		if (!matcher_accepts(matcher, walk.row, SET_VALUE_AT))
			continue;

		int64 number = DatumGetInt64(walk.row->tts_values[SET_NUMBER_AT]);
		bool found;
		Loss *loss = hash_search(losses, &number, HASH_ENTER, &found);

		for (int bit = 0; bit < set->ncounts; bit++)
			loss->values[bit] =
				(found ? loss->values[bit] : 0) + !walk.row->tts_isnull[set->marks[bit]];
		value_set_delete(set, walk.row);
		erased++;
	}
	walk_end(&walk);
	return erased;
}

static void
lower_counts(Results *results, const ValueSet *set, HTAB *losses)
{
	TupleTableSlot *lowered = results_make_row(results, &TTSOpsVirtual);
	TableWalk walk = walk_begin(results->table, NULL);

	while (walk_next(&walk))
	{
		NullableDatum stored = row_get(walk.row, results->columns[set->column]);

		if (stored.isnull || row_part(results, walk.row) != PART_RESULT)
			continue;

		int64 number = DatumGetInt64(stored.value);
		const Loss *loss = hash_search(losses, &number, HASH_FIND, NULL);

		if (loss == NULL)
			continue;
		row_put_all(lowered, walk.row);
		for (int bit = 0; bit < set->ncounts; bit++)
			lowered->tts_values[set->counts[bit]] = Int64GetDatum(
				DatumGetInt64(lowered->tts_values[set->counts[bit]]) - loss->values[bit]);
		results_replace(results, walk.row, lowered);
		changes_note_update(results, walk.row, lowered);
	}
	walk_end(&walk);
}

void
erase_from_counts(Erasure *erasure, char *place, Removal *removal, int column, Trace argument,
				  Bitmapset *witnessed)
{
	ValueSet *set = value_set_open(removal->results, column);
	TupleDesc desc = RelationGetDescr(set->table);
	Traces traces = traces_create(RelationGetRelid(set->table), desc->natts);
	HASHCTL control = {.keysize = sizeof(int64),
					   .entrysize = offsetof(Loss, values) + sizeof(int64) * set->ncounts,
					   .hcxt = CurrentMemoryContext};
	HTAB *losses =
		hash_create("dsqos erased values", 64, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);

	argument.witnessed = witnessed;
	traces.columns[SET_VALUE_AT] = argument;

	int64 erased =
		delete_matches(set, erasure_matchers(erasure, desc, traces)[SET_VALUE_AT], losses);

	if (erased > 0)
		lower_counts(removal->results, set, losses);
	hash_destroy(losses);
	value_set_close(set);
	erasure_review_table(erasure, place, traces, erased);
}
