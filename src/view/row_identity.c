/*
 * row_identity.c
 *		Hashes and compares the rows of a view's table by the columns that identify them.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "executor/executor.h"
#include "utils/datum.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "view/results.h"
#include "view/row_identity.h"

static uint64
add_to_hash(uint64 hash, TupleTableSlot *row, int position)
{
	Form_pg_attribute attribute = TupleDescAttr(row->tts_tupleDescriptor, position);
	uint64 value = 0;

	if (!row->tts_isnull[position])
		value = 1 + (uint64) datum_image_hash(row->tts_values[position], attribute->attbyval,
											  attribute->attlen);
	return (hash ^ value) * UINT64CONST(0x9E3779B97F4A7C15) + (hash >> 32);
}

/* For a key whose equal values may differ in their bytes. */
static uint64
add_meaning_to_hash(uint64 hash, const ViewColumn *column, NullableDatum key)
{
	FmgrInfo *function =
		&lookup_type_cache(column->type, TYPECACHE_HASH_PROC_FINFO)->hash_proc_finfo;

	if (key.isnull || !OidIsValid(function->fn_oid))
		return hash;
	return hash_combine64(
		hash, DatumGetUInt32(FunctionCall1Coll(function, column->collation, key.value)));
}

uint64
results_hash(const Results *results, TupleTableSlot *row)
{
	uint64 hash = (uint64) RelationGetRelid(results->table) << 32;

	slot_getallattrs(row);
	for (int i = 0; i < results->layout->ncolumns; i++)
	{
		const ViewColumn *column = &results->layout->columns[i];

		if (i == results->layout->session_key)
			continue;
		if (column_identifies(column) && column->shows_order)
			hash = add_meaning_to_hash(hash, column, row_get(row, results->columns[i]));
		else if (column_identifies(column))
			hash = add_to_hash(hash, row, results->columns[i]);
	}
	return results->slice < 0 ? hash : add_to_hash(hash, row, results->slice);
}

static bool
same_column(Results *results, int index, TupleTableSlot *a, TupleTableSlot *b)
{
	const ViewColumn *column = &results->layout->columns[index];
	int at = results->columns[index];

	if (a->tts_isnull[at] || b->tts_isnull[at] || column->role == COLUMN_MARK)
		return a->tts_isnull[at] == b->tts_isnull[at];
	return DatumGetBool(FunctionCall2Coll(&results->equalities[index], column->collation,
										  a->tts_values[at], b->tts_values[at]));
}

bool
results_same_but_session(Results *results, TupleTableSlot *a, TupleTableSlot *b)
{
	slot_getallattrs(a);
	slot_getallattrs(b);
	for (int i = 0; i < results->layout->ncolumns; i++)
		if (results->layout->columns[i].role == COLUMN_KEY && i != results->layout->session_key &&
			!same_column(results, i, a, b))
			return false;
	return true;
}

bool
results_same_keys(Results *results, TupleTableSlot *a, TupleTableSlot *b)
{
	return results_same_but_session(results, a, b) &&
		   (!view_has_sessions(results->layout) ||
			same_column(results, results->layout->session_key, a, b));
}

bool
results_same(Results *results, TupleTableSlot *a, TupleTableSlot *b)
{
	const ViewLayout *layout = results->layout;

	if (!results_same_keys(results, a, b) ||
		DatumGetInt16(a->tts_values[results->part]) != DatumGetInt16(b->tts_values[results->part]))
		return false;
	if (results->slice >= 0 && DatumGetInt64(a->tts_values[results->slice]) !=
								   DatumGetInt64(b->tts_values[results->slice]))
		return false;
	for (int i = 0; layout->has_marks && i < layout->ncolumns; i++)
		if (column_identifies(&layout->columns[i]) && layout->columns[i].role != COLUMN_KEY &&
			!same_column(results, i, a, b))
			return false;
	return true;
}
