/*
 * fold_groups.c
 *		Finds the groups of many rows at a time.
 *
 * The table is open-addressed, and at most half full.
 */
#include "postgres.h"

#include "access/transam.h"
#include "port/pg_bitutils.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "exec/fold_groups.h"

#define ENTRIES_PER_GROUP 2
#define NULL_HASH UINT64CONST(0x5bd1e9955bd1e995)

typedef struct GroupEntry
{
	uint32 hash;
	int number; /* from 1; 0 if the entry is free */
} GroupEntry;

bool
fold_key_supports(Oid equality)
{
	Oid left;
	Oid right;

	return equality < FirstGenbkiObjectId && get_op_hash_functions(equality, &left, &right);
}

static bool
compares_bits(Oid function)
{
	return function == F_BOOLEQ || function == F_INT2EQ || function == F_INT4EQ ||
		   function == F_INT8EQ || function == F_DATE_EQ || function == F_TIMESTAMP_EQ ||
		   function == F_TIMESTAMPTZ_EQ;
}

FoldKey
fold_key_create(Oid equality, Oid type, Oid collation, const NullableDatum *values)
{
	Oid function = get_opcode(equality);
	FoldKey key = {.values = values, .collation = collation};
	Oid left;
	Oid right;

	get_typlenbyval(type, &key.length, &key.by_value);
	key.bitwise = key.by_value && compares_bits(function);
	if (key.bitwise)
		return key;
	if (!get_op_hash_functions(equality, &left, &right))
		elog(ERROR, "could not find hash function for hash operator %u", equality);
	fmgr_info(left, &key.hash);
	fmgr_info(function, &key.equal);
	return key;
}

static int
capacity_for(const FoldGroups *groups, int more)
{
	return (int) pg_nextpower2_32(groups->count + more);
}

bool
fold_groups_have_room(const FoldGroups *groups, int more, Size most_bytes)
{
	Size group_bytes =
		groups->width * sizeof(NullableDatum) + ENTRIES_PER_GROUP * sizeof(GroupEntry);
	Size growth = Max(capacity_for(groups, more) - groups->capacity, 0) * group_bytes;

	return MemoryContextMemAllocated(groups->context, false) + growth <= most_bytes;
}

static void
grow(FoldGroups *groups, int capacity)
{
	Size bytes = sizeof(NullableDatum) * groups->width * capacity;
	uint32 mask = capacity * ENTRIES_PER_GROUP - 1;
	GroupEntry *table = MemoryContextAllocZero(groups->context, sizeof(GroupEntry) * (mask + 1));

	for (int i = 0; i < groups->capacity * ENTRIES_PER_GROUP; i++)
	{
		uint32 place = groups->table[i].hash & mask;

		if (groups->table[i].number == 0)
			continue;
		while (table[place].number != 0)
			place = (place + 1) & mask;
		table[place] = groups->table[i];
	}
	if (groups->capacity > 0)
		pfree(groups->table);
	groups->groups = groups->capacity > 0 ? repalloc(groups->groups, bytes)
										  : MemoryContextAlloc(groups->context, bytes);
	groups->table = table;
	groups->capacity = capacity;
}

static pg_attribute_always_inline uint32
hash_row(FoldKey *keys, int nkeys, bool bitwise, int row)
{
	uint64 hash = 0;

	for (int i = 0; i < nkeys; i++)
	{
		NullableDatum key = keys[i].values[row];

		if (key.isnull)
			hash ^= NULL_HASH;
		else if (bitwise || keys[i].bitwise)
			hash ^= key.value;
		else
			hash ^= DatumGetUInt32(FunctionCall1Coll(&keys[i].hash, keys[i].collation, key.value));
		hash *= UINT64CONST(0x9e3779b97f4a7c15);
		hash ^= hash >> 32;
	}
	return (uint32) ((hash * UINT64CONST(0xd6e8feb86659fd93)) >> 32);
}

static pg_attribute_always_inline bool
belongs_to(const NullableDatum *group, FoldKey *keys, int nkeys, bool bitwise, int row)
{
	for (int i = 0; i < nkeys; i++)
	{
		NullableDatum key = keys[i].values[row];

		if (key.isnull != group[i].isnull)
			return false;
		if (key.isnull)
			continue;
		if (bitwise || keys[i].bitwise
				? key.value != group[i].value
				: !DatumGetBool(FunctionCall2Coll(&keys[i].equal, keys[i].collation, key.value,
												  group[i].value)))
			return false;
	}
	return true;
}

static void
add_group(FoldGroups *groups, int row)
{
	NullableDatum *group = fold_group(groups, groups->count++);
	MemoryContext caller = MemoryContextSwitchTo(groups->context);

	for (int i = 0; i < groups->nkeys; i++)
	{
		const FoldKey *key = &groups->keys[i];

		group[i] = key->values[row];
		if (!key->by_value && !group[i].isnull)
			group[i].value = datumCopy(group[i].value, false, key->length);
	}
	MemoryContextSwitchTo(caller);
}

/* Compiled apart for the common values of nkeys and bitwise, which says that all keys are. */
static pg_attribute_always_inline void
find_groups(FoldGroups *groups, int nkeys, bool bitwise, int nrows, NullableDatum **found)
{
	uint32 mask = groups->capacity * ENTRIES_PER_GROUP - 1;

	for (int row = 0; row < nrows; row++)
	{
		uint32 hash = hash_row(groups->keys, nkeys, bitwise, row);

		for (uint32 place = hash & mask;; place = (place + 1) & mask)
		{
			GroupEntry *entry = &groups->table[place];

			if (entry->number == 0)
			{
				add_group(groups, row);
				*entry = (GroupEntry){hash, groups->count};
				found[row] = fold_group(groups, entry->number - 1);
				break;
			}
			found[row] = fold_group(groups, entry->number - 1);
			if (entry->hash == hash && belongs_to(found[row], groups->keys, nkeys, bitwise, row))
				break;
		}
		if (!bitwise && !CurrentMemoryContext->isReset)
			MemoryContextReset(CurrentMemoryContext);
	}
}

void
fold_groups_find(FoldGroups *groups, int nrows, NullableDatum **found)
{
	bool bitwise = true;

	Assert(nrows > 0);
	if (groups->count + nrows > groups->capacity)
		grow(groups, capacity_for(groups, nrows));
	for (int i = 0; i < groups->nkeys; i++)
		bitwise &= groups->keys[i].bitwise;

	if (groups->nkeys == 0)
		find_groups(groups, 0, true, nrows, found);
	else if (groups->nkeys == 1 && bitwise)
		find_groups(groups, 1, true, nrows, found);
	else
		find_groups(groups, groups->nkeys, false, nrows, found);
}

void
fold_groups_clear(FoldGroups *groups)
{
	MemoryContextReset(groups->context);
	groups->count = groups->capacity = 0;
}
