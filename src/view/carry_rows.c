/*
 * carry_rows.c
 *		Copies a view's rows to a table with fewer columns, and merges groups that lose a key.
 *
 * DROP COLUMN would leave the values in their pages, and the rows that only they needed.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "view/carry_rows.h"
#include "view/group_inputs.h"
#include "view/merge.h"
#include "view/on_time.h"
#include "view/results_search.h"
#include "view/table.h"
#include "view/value_set.h"
#include "view/window_pack.h"

struct Carry
{
	const Succession *succession;
	Oid table;
	Results old; /* only its positions */
	int old_pack;
	PackFormat *packs;

	Results *results;
	TupleTableSlot *row;
	NullableDatum *initial; /* by column, for those that are added */
	Merge *merge;           /* NULL unless two rows can now have one identity */
	ValueSet *sets[MAX_VALUE_SETS];
};

Carry *
carry_prepare(const Succession *succession, const Results *old)
{
	Carry *carry = palloc0(sizeof(Carry));

	carry->succession = succession;
	carry->table = RelationGetRelid(old->table);
	carry->old = *old;
	carry->old_pack = pack_column(old);
	if (carry->old_pack >= 0)
		carry->packs = pack_format_create(old);
	return carry;
}

static bool
has_role(const ViewLayout *layout, ColumnRole role)
{
	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].role == role)
			return true;
	return false;
}

/* Whether an aggregate that stays has a use for this row of PART_DISTINCT. */
static bool
is_needed(const Carry *carry, const TupleTableSlot *stored)
{
	const ViewLayout *old = carry->old.layout;

	for (int i = 0; i < old->ncolumns; i++)
	{
		ColumnRole role = old->columns[i].role;

		if (carry->succession->heirs[i] < 0)
			continue;
		if ((role == COLUMN_MARK || role == COLUMN_COUNTED) &&
			!stored->tts_isnull[carry->old.columns[i]])
			return true;
		if (role == COLUMN_OUTCOME)
		{
			NullableDatum number =
				row_get(stored, carry->old.columns[group_inputs_number_column(old)]);

			if (!number.isnull && DatumGetInt64(number.value) == OUTCOME_NUMBER)
				return true;
		}
	}
	return false;
}

static void
convert_row(Carry *carry, const TupleTableSlot *stored, RowPart part)
{
	const Results *old = &carry->old;
	const Results *results = carry->results;
	TupleTableSlot *row = ExecStoreAllNullTuple(carry->row);

	row_put(row, results->part, row_get(stored, old->part));
	row_put(row, results->touched, row_get(stored, old->touched));
	if (results->slice >= 0)
		row_put(row, results->slice, row_get(stored, old->slice));
	if (results->closes >= 0)
		row_put(row, results->closes, row_get(stored, old->closes));
	if (carry->packs && !stored->tts_isnull[carry->old_pack])
		row_put(
			row, pack_column(results),
			(NullableDatum){.value = pack_narrow(carry->packs, stored->tts_values[carry->old_pack],
												 carry->succession->heirs)});
	for (int i = 0; i < results->layout->ncolumns; i++)
		if (carry->succession->origins[i] >= 0)
			row_put(row, results->columns[i],
					row_get(stored, old->columns[carry->succession->origins[i]]));
		else if (part == PART_RESULT)
			row_put(row, results->columns[i], carry->initial[i]);
}

/* Sessions and top rows cannot be merged, but need not be while the key is null in all of them. */
static void
refuse_used_key(const Carry *carry, const TupleTableSlot *stored)
{
	const ViewLayout *old = carry->old.layout;

	for (int i = 0; i < old->ncolumns; i++)
		if (succession_drops_key(carry->succession, i) &&
			!stored->tts_isnull[carry->old.columns[i]])
			refuse_to_keep(carry->succession->def,
						   view_has_top(old)
							   ? "A key is gone, and the top rows of its values cannot be merged."
							   : "A key is gone, and the sessions of its values cannot be merged.",
						   NULL);
}

static bool
has_freed_values(const Results *results, TupleTableSlot *group)
{
	const ViewLayout *layout = results->layout;

	return results->closes >= 0 &&
		   (slot_attisnull(group, results->closes + 1) || closing_is_due(results, group)) &&
		   (layout->nsets > 0 || has_role(layout, COLUMN_COUNTED) ||
			has_role(layout, COLUMN_OUTCOME));
}

/* Leaves carry->row with no set of its own, and counts of only the values that found lacked. */
static void
hand_over_values(Carry *carry, const TupleTableSlot *found)
{
	for (int nth = 0; nth < carry->results->layout->nsets; nth++)
	{
		ValueSet *set = carry->sets[nth];
		int position = carry->results->columns[set->column];
		int64 gained[MAX_COUNTS_PER_SET] = {0};

		if (carry->row->tts_isnull[position] || found->tts_isnull[position])
			continue;
		value_set_move(set, DatumGetInt64(carry->row->tts_values[position]),
					   DatumGetInt64(found->tts_values[position]), gained);
		carry->row->tts_isnull[position] = true;
		for (int bit = 0; bit < set->ncounts; bit++)
			carry->row->tts_values[set->counts[bit]] = Int64GetDatum(gained[bit]);
	}
}

/* The one that was written last counts as the later. */
static void
merge_with_found(Carry *carry)
{
	Results *results = carry->results;
	Merge *merge = carry->merge;
	TupleTableSlot *found = results->found;

	slot_getallattrs(found);
	if (has_freed_values(results, found) || has_freed_values(results, carry->row))
		refuse_to_keep(
			results->def,
			"A key is gone, and closed groups no longer have the values that merging their distinct counts or percentiles would take.",
			"Drop those aggregates too.");
	hand_over_values(carry, found);

	bool found_is_later = DatumGetTimestampTz(found->tts_values[results->touched]) >
						  DatumGetTimestampTz(carry->row->tts_values[results->touched]);
	TupleTableSlot *later = found_is_later ? found : carry->row;

	ExecStoreAllNullTuple(merge->row);
	for (int i = 0; i < later->tts_nvalid; i++)
		row_put(merge->row, i, row_get(later, i));
	merge_absorb(merge, found_is_later ? carry->row : found);
	if (results->closes >= 0)
		row_put(merge->row, results->closes, row_get(later, results->closes));
	results_replace(results, found, merge->row);
}

static void
carry_row(Carry *carry, TupleTableSlot *stored)
{
	const ViewLayout *layout = carry->results->layout;

	slot_getallattrs(stored);

	RowPart part = DatumGetInt16(stored->tts_values[carry->old.part]);

	if (part == PART_DISTINCT && !is_needed(carry, stored))
		return;
	if (view_has_top(layout) || view_has_sessions(layout))
		refuse_used_key(carry, stored);
	convert_row(carry, stored, part);
	if (carry->merge == NULL || !results_find(carry->results, carry->row, NULL))
		results_insert(carry->results, carry->row);
	else if (part == PART_RESULT)
		merge_with_found(carry);
}

/* Under a window of rows, readers add up a group's rows, and no batch looks for one. */
static void
begin_merge(Carry *carry)
{
	const ViewLayout *layout = carry->results->layout;
	int nth = 0;

	if (!carry->succession->drops_keys || layout->window->slice_per_row || view_has_top(layout) ||
		view_has_sessions(layout))
		return;
	carry->merge = (Merge *) view_merge_begin(carry->results);
	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].is_set)
			carry->sets[nth++] = value_set_open(carry->results, i);
}

static void
end_merge(Carry *carry)
{
	if (carry->merge == NULL)
		return;
	for (int nth = 0; nth < carry->results->layout->nsets; nth++)
		value_set_close(carry->sets[nth]);
	view_merge_end(&carry->merge->receiver);
}

void
carry_rows(Carry *carry, Results *results)
{
	const ViewLayout *layout = results->layout;
	Relation table = table_open(carry->table, AccessExclusiveLock);
	TupleTableSlot *stored = table_slot_create(table, NULL);
	TableScanDesc scan = table_beginscan_strat(table, SnapshotSelf, 0, NULL, true, false);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos carried row", ALLOCSET_DEFAULT_SIZES);

	carry->results = results;
	carry->row = results_make_row(results, &TTSOpsVirtual);
	carry->initial = palloc(sizeof(NullableDatum) * layout->ncolumns);
	for (int i = 0; i < layout->ncolumns; i++)
		carry->initial[i] = view_added_value(&layout->columns[i]);
	begin_merge(carry);
	while (table_scan_getnextslot(scan, ForwardScanDirection, stored))
	{
		MemoryContext previous = MemoryContextSwitchTo(scratch);

		CHECK_FOR_INTERRUPTS();
		carry_row(carry, stored);
		MemoryContextSwitchTo(previous);
		MemoryContextReset(scratch);
		if (carry->merge)
			MemoryContextReset(carry->merge->row_context);
	}
	end_merge(carry);
	MemoryContextDelete(scratch);
	table_endscan(scan);
	ExecDropSingleTupleTableSlot(stored);
	table_close(table, NoLock);
}
