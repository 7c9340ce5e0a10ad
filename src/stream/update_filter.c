/*
 * update_filter.c
 *		Update frequency: passes a row only if it differs enough from its key's last.
 *
 * All of a worker's filters share one budget, and the key seen longest ago is the
 * first forgotten.  That is safe, because a row of an unknown key passes.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "access/detoast.h"
#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "lib/ilist.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "stream/columns.h"
#include "stream/update_filter.h"

#define BUDGET_BYTES ((Size) 64 * 1024 * 1024)
#define MAX_KEY_BYTES ((Size) 8192) /* a longer key is not remembered */
#define ENTRY_OVERHEAD_BYTES 64     /* of the allocator and the hash table */

typedef struct LastPassed
{
	bool known;
	bool null;
	double value;
	TimestampTz at;
} LastPassed;

typedef struct Source
{
	UpdateFilter *filter;
	dlist_node recency;
	struct Source *next_changed;
	bool changed;
	Size bytes;
	LastPassed last;
	LastPassed before_batch;
	NullableDatum key[FLEXIBLE_ARRAY_MEMBER];
} Source;

typedef struct SourceEntry
{
	NullableDatum *key;
	uint32 hash;
	char status;
} SourceEntry;

struct UpdateFilter
{
	MemoryContext context;
	int nkeys;
	KeyColumn *keys;
	NumberColumn column;
	struct sources_hash *sources;
	Source *changed;
	NullableDatum *probe;

	double threshold;
	bool relative;
	double interval_us;
};

static dlist_head by_recency = DLIST_STATIC_INIT(by_recency);
static Size used_bytes;

static uint32
hash_key(const UpdateFilter *filter, const NullableDatum *key)
{
	uint32 hash = 0;

	for (int i = 0; i < filter->nkeys; i++)
	{
		KeyColumn *column = &filter->keys[i];
		Datum part = key[i].isnull ? 0
								   : FunctionCall1Coll(&column->type->hash_proc_finfo,
													   column->collation, key[i].value);

		hash = hash_combine(hash, DatumGetUInt32(part));
	}
	return murmurhash32(hash);
}

static bool
same_key(const UpdateFilter *filter, const NullableDatum *a, const NullableDatum *b)
{
	for (int i = 0; a != b && i < filter->nkeys; i++)
	{
		KeyColumn *column = &filter->keys[i];

		if (a[i].isnull != b[i].isnull)
			return false;
		if (!a[i].isnull && !key_column_equal(column, a[i].value, b[i].value))
			return false;
	}
	return true;
}

#define SH_PREFIX sources
#define SH_ELEMENT_TYPE SourceEntry
#define SH_KEY_TYPE NullableDatum *
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_key((table)->private_data, key)
#define SH_EQUAL(table, a, b) same_key((table)->private_data, a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static Source *
source_of(NullableDatum *key)
{
	return (Source *) ((char *) key - offsetof(Source, key));
}

static void
forget(Source *source)
{
	sources_delete(source->filter->sources, source->key);
	dlist_delete(&source->recency);
	used_bytes -= source->bytes;
	pfree(source);
}

void
update_filter_free(UpdateFilter *filter)
{
	sources_iterator iterator;
	SourceEntry *entry;

	if (filter == NULL)
		return;
	sources_start_iterate(filter->sources, &iterator);
	while ((entry = sources_iterate(filter->sources, &iterator)) != NULL)
	{
		dlist_delete(&source_of(entry->key)->recency);
		used_bytes -= source_of(entry->key)->bytes;
	}
	MemoryContextDelete(filter->context);
}

static bool
same_columns(const UpdateFilter *filter, const KeyColumn *keys, int nkeys, NumberColumn column)
{
	if (filter->nkeys != nkeys || filter->column.attno != column.attno)
		return false;
	for (int i = 0; i < nkeys; i++)
		if (filter->keys[i].attno != keys[i].attno || filter->keys[i].type != keys[i].type ||
			filter->keys[i].collation != keys[i].collation)
			return false;
	return true;
}

static UpdateFilter *
update_filter_create(const KeyColumn *keys, int nkeys)
{
	MemoryContext context =
		AllocSetContextCreate(TopMemoryContext, "dsqos update keys", ALLOCSET_START_SMALL_SIZES);
	UpdateFilter *filter = MemoryContextAllocZero(context, sizeof(UpdateFilter));

	filter->context = context;
	filter->nkeys = nkeys;
	filter->keys = memcpy(MemoryContextAlloc(context, sizeof(KeyColumn) * nkeys), keys,
						  sizeof(KeyColumn) * nkeys);
	filter->probe = MemoryContextAlloc(context, sizeof(NullableDatum) * nkeys);
	filter->sources = sources_create(context, 16, filter);
	return filter;
}

void
update_filter_begin(UpdateFilter **filter, Relation stream, const UpdateRule *rule,
					double frequency)
{
	int nkeys = list_length(rule->key);
	KeyColumn *keys = palloc(sizeof(KeyColumn) * nkeys);
	NumberColumn column = number_column(stream, rule->column, "update_column");

	for (int i = 0; i < nkeys; i++)
		keys[i] = key_column(stream, list_nth(rule->key, i));
	if (*filter && !(update_rule_filters(rule) && same_columns(*filter, keys, nkeys, column)))
	{
		update_filter_free(*filter);
		*filter = NULL;
	}
	if (!update_rule_filters(rule))
		return;

	/* No batch is under way, so no source is on a list of changes. */
	while (used_bytes > BUDGET_BYTES / 4 * 3)
		forget(dlist_container(Source, recency, dlist_tail_node(&by_recency)));

	if (*filter == NULL)
		*filter = update_filter_create(keys, nkeys);
	(*filter)->column = column;
	(*filter)->relative = rule->relative;
	(*filter)->threshold = rule->threshold / frequency;
	(*filter)->interval_us = (double) rule->interval_us / frequency;
}

/* Fills the probe, and returns the bytes that its values need outside a Datum. */
static Size
read_key(UpdateFilter *filter, HeapTuple tuple, TupleDesc desc)
{
	Size bytes = 0;

	for (int i = 0; i < filter->nkeys; i++)
	{
		NullableDatum *part = &filter->probe[i];
		TypeCacheEntry *type = filter->keys[i].type;

		part->value = heap_getattr(tuple, filter->keys[i].attno, desc, &part->isnull);
		if (part->isnull || type->typbyval)
			continue;
		if (type->typlen == -1)
		{
			if (toast_raw_datum_size(part->value) > MAX_KEY_BYTES)
				return MAX_KEY_BYTES + 1;
			part->value = PointerGetDatum(PG_DETOAST_DATUM_PACKED(part->value));
		}
		bytes += MAXALIGN(datumGetSize(part->value, false, type->typlen));
	}
	return bytes;
}

static Source *
remember(UpdateFilter *filter, uint32 hash, Size key_bytes)
{
	Size header_bytes = MAXALIGN(offsetof(Source, key) + sizeof(NullableDatum) * filter->nkeys);
	Source *source = MemoryContextAllocZero(filter->context, header_bytes + key_bytes);
	char *room = (char *) source + header_bytes;
	bool found;

	for (int i = 0; i < filter->nkeys; i++)
	{
		TypeCacheEntry *type = filter->keys[i].type;
		Size size;

		source->key[i] = filter->probe[i];
		if (source->key[i].isnull || type->typbyval)
			continue;
		size = datumGetSize(filter->probe[i].value, false, type->typlen);
		source->key[i].value =
			PointerGetDatum(memcpy(room, DatumGetPointer(filter->probe[i].value), size));
		room += MAXALIGN(size);
	}
	sources_insert_hash(filter->sources, source->key, hash, &found);
	source->filter = filter;
	source->bytes = GetMemoryChunkSpace(source) + ENTRY_OVERHEAD_BYTES;
	used_bytes += source->bytes;
	dlist_push_head(&by_recency, &source->recency);
	return source;
}

/* NULL if the key is unknown and there is no room for it. */
static Source *
find_source(UpdateFilter *filter, HeapTuple tuple, TupleDesc desc)
{
	Size key_bytes = read_key(filter, tuple, desc);
	SourceEntry *entry;
	uint32 hash;

	if (key_bytes > MAX_KEY_BYTES)
		return NULL;
	hash = hash_key(filter, filter->probe);
	entry = sources_lookup_hash(filter->sources, filter->probe, hash);
	if (entry == NULL)
		return used_bytes < BUDGET_BYTES ? remember(filter, hash, key_bytes) : NULL;
	dlist_move_head(&by_recency, &source_of(entry->key)->recency);
	return source_of(entry->key);
}

/*
 * As doubles, 10.01 and 10.00 differ by a little less than 0.01.  So a column of exact
 * numbers gets the benefit of the doubt that converting them leaves.
 */
static double
rounding_doubt(const UpdateFilter *filter, double a, double b)
{
	if (filter->column.base_type == FLOAT4OID || filter->column.base_type == FLOAT8OID)
		return 0;
	return 2 * DBL_EPSILON * (fabs(a) + fabs(b));
}

static bool
is_update(const UpdateFilter *filter, const LastPassed *last, const LastPassed *row)
{
	if (!last->known)
		return true;
	if (filter->interval_us > 0 && (double) (row->at - last->at) >= filter->interval_us)
		return true;
	if (filter->column.attno == InvalidAttrNumber)
		return false;
	if (row->null || last->null)
		return row->null != last->null;

	/* Written so that a NaN on either side passes. */
	return !(fabs(row->value - last->value) + rounding_doubt(filter, row->value, last->value) <
			 filter->threshold * (filter->relative ? fabs(last->value) : 1));
}

bool
update_filter_passes(UpdateFilter *filter, HeapTuple tuple, TupleDesc desc, TimestampTz arrival)
{
	Source *source = find_source(filter, tuple, desc);
	LastPassed row = {.known = true, .at = arrival};

	if (source == NULL)
		return true;
	if (filter->column.attno != InvalidAttrNumber)
		row.null = !number_in_row(filter->column, tuple, desc, &row.value);
	if (!is_update(filter, &source->last, &row))
		return false;

	if (!source->changed)
	{
		source->changed = true;
		source->before_batch = source->last;
		source->next_changed = filter->changed;
		filter->changed = source;
	}
	source->last = row;
	return true;
}

void
update_filter_end(UpdateFilter *filter, bool committed)
{
	if (filter == NULL)
		return;
	for (Source *source = filter->changed; source; source = source->next_changed)
	{
		source->changed = false;
		if (!committed)
			source->last = source->before_batch;
	}
	filter->changed = NULL;
}
