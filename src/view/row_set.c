/*
 * row_set.c
 *		Counts rows in memory by the values of some of their columns.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/datum.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "view/row_set.h"

typedef struct SetColumn
{
	TypeCacheEntry *type;
	Oid collation;
	FmgrInfo equality; /* its fn_oid is invalid if there is none */
} SetColumn;

typedef struct Member
{
	struct Member *next;
	int64 count;
	NullableDatum values[FLEXIBLE_ARRAY_MEMBER];
} Member;

typedef struct Bucket
{
	uint64 hash;
	Member *first;
} Bucket;

struct RowSet
{
	MemoryContext context;
	List *columns;
	HTAB *buckets;
};

RowSet *
row_set_create(void)
{
	RowSet *set = palloc0(sizeof(RowSet));
	HASHCTL control = {
		.keysize = sizeof(uint64), .entrysize = sizeof(Bucket), .hcxt = CurrentMemoryContext};

	set->context = CurrentMemoryContext;
	set->buckets =
		hash_create("dsqos row set", 64, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	return set;
}

void
row_set_add_column(RowSet *set, Oid type, Oid collation, Oid equality)
{
	SetColumn *column = palloc0(sizeof(SetColumn));

	column->type = lookup_type_cache(type, TYPECACHE_HASH_PROC_FINFO);
	column->collation = collation;
	if (OidIsValid(equality))
		fmgr_info(get_opcode(equality), &column->equality);
	set->columns = lappend(set->columns, column);
}

static uint64
hash_row(const RowSet *set, TupleTableSlot *row, List *positions)
{
	uint64 hash = 0;
	ListCell *cell;

	slot_getallattrs(row);
	foreach (cell, set->columns)
	{
		SetColumn *column = lfirst(cell);
		TypeCacheEntry *type = column->type;
		int at = list_nth_int(positions, foreach_current_index(cell));
		uint32 part = 0;

		if (row->tts_isnull[at])
			part = 1;
		else if (!OidIsValid(column->equality.fn_oid))
			part = datum_image_hash(row->tts_values[at], type->typbyval, type->typlen);
		else if (OidIsValid(type->hash_proc))
			part = DatumGetUInt32(
				FunctionCall1Coll(&type->hash_proc_finfo, column->collation, row->tts_values[at]));
		hash = hash_combine64(hash, part);
	}
	return hash;
}

static bool
is_equal(SetColumn *column, Datum a, Datum b)
{
	if (OidIsValid(column->equality.fn_oid))
		return DatumGetBool(FunctionCall2Coll(&column->equality, column->collation, a, b));
	return datum_image_eq(a, b, column->type->typbyval, column->type->typlen);
}

static bool
is_row(const RowSet *set, const Member *member, const TupleTableSlot *row, List *positions)
{
	for (int i = 0; i < list_length(set->columns); i++)
	{
		int at = list_nth_int(positions, i);

		if (member->values[i].isnull != row->tts_isnull[at] ||
			(!row->tts_isnull[at] &&
			 !is_equal(list_nth(set->columns, i), member->values[i].value, row->tts_values[at])))
			return false;
	}
	return true;
}

int64 *
row_set_find(RowSet *set, TupleTableSlot *row, List *positions)
{
	if (hash_get_num_entries(set->buckets) == 0)
		return NULL;

	uint64 hash = hash_row(set, row, positions);
	Bucket *bucket = hash_search(set->buckets, &hash, HASH_FIND, NULL);

	for (Member *member = bucket ? bucket->first : NULL; member; member = member->next)
		if (is_row(set, member, row, positions))
			return &member->count;
	return NULL;
}

void
row_set_add(RowSet *set, TupleTableSlot *row, List *positions)
{
	int64 *count = row_set_find(set, row, positions);
	bool found;

	if (count != NULL)
	{
		++*count;
		return;
	}

	uint64 hash = hash_row(set, row, positions);
	MemoryContext previous = MemoryContextSwitchTo(set->context);
	Member *member =
		palloc0(offsetof(Member, values) + sizeof(NullableDatum) * list_length(positions));

	for (int i = 0; i < list_length(positions); i++)
	{
		const TypeCacheEntry *type = ((SetColumn *) list_nth(set->columns, i))->type;
		int at = list_nth_int(positions, i);

		member->values[i].isnull = row->tts_isnull[at];
		if (!row->tts_isnull[at])
			member->values[i].value = datumCopy(row->tts_values[at], type->typbyval, type->typlen);
	}

	Bucket *bucket = hash_search(set->buckets, &hash, HASH_ENTER, &found);

	member->count = 1;
	member->next = found ? bucket->first : NULL;
	bucket->first = member;
	MemoryContextSwitchTo(previous);
}
