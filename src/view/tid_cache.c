/*
 * tid_cache.c
 *		Where this process last wrote each group, of any view.
 *
 * Hints are kept in two generations.  When the young one is full it replaces the old
 * one, so memory is bounded and a group that is still being written is never forgotten.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "view/tid_cache.h"

/* Fits a hash table of 2 MB, loosely enough that no run of collisions makes it double. */
#define HINTS_PER_GENERATION 80000

typedef struct Hint
{
	uint64 hash;
	ItemPointerData place;
	char status;
} Hint;

#define SH_PREFIX hints
#define SH_ELEMENT_TYPE Hint
#define SH_KEY_TYPE uint64
#define SH_KEY hash
#define SH_HASH_KEY(table, key) ((uint32) ((key) >> 32))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static hints_hash *young;
static hints_hash *old;

bool
tid_cache_get(uint64 hash, ItemPointer place)
{
	Hint *hint = young ? hints_lookup(young, hash) : NULL;

	if (hint == NULL && old)
		hint = hints_lookup(old, hash);
	if (hint)
		*place = hint->place;
	return hint != NULL;
}

void
tid_cache_put(uint64 hash, ItemPointer place)
{
	bool found;

	if (young == NULL || young->members >= HINTS_PER_GENERATION)
	{
		/* Growing a new table each time would leave holes in the heap. */
		hints_hash *fresh = old ? old : hints_create(TopMemoryContext, 1024, NULL);

		hints_reset(fresh);
		old = young;
		young = fresh;
	}
	hints_insert(young, hash, &found)->place = *place;
}
