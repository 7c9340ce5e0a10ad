/*
 * tid_cache.c
 *		Where this process last wrote each group, of any view.
 *
 * A hash chooses a bucket of one cache line, which keeps its hints in the order of their writing.
 * A new one pushes out the oldest, so memory is bounded, and the groups that stay are those that
 * are still being written.
 */
#include "postgres.h"

#include <sys/mman.h>

#include "utils/memutils.h"

#include "base/prefetch.h"
#include "view/tid_cache.h"

#define HINTS_PER_BUCKET 8
#define HUGE_PAGE_BYTES ((Size) 2 * 1024 * 1024)
#define FIRST_BUCKETS 1024
#define MAX_BUCKETS ((Size) 16 * 1024 * 1024 / sizeof(Bucket))

/* The table grows long before a bucket is likely to overflow. */
#define NEW_HINTS_PER_BUCKET 1

typedef struct Hint
{
	uint16 tag; /* 0 in an unused one */
	ItemPointerData place;
} Hint;

typedef struct Bucket
{
	Hint hints[HINTS_PER_BUCKET];
} Bucket;

static char *memory;
static Bucket *buckets;
static Size nbuckets;
static Size added; /* since the table last grew */

static Bucket *
bucket_of(uint64 hash)
{
	return &buckets[(hash >> 32) & (nbuckets - 1)];
}

static uint16
tag_of(uint64 hash)
{
	return Max((uint16) (hash >> 16), 1);
}

/* A hint does not say which of the new buckets is its own, so each gets a copy. */
static void
grow(void)
{
	Size count = nbuckets == 0 ? FIRST_BUCKETS : 4 * nbuckets;
	Size bytes = count * sizeof(Bucket);
	Size alignment = bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : sizeof(Bucket);
	char *fresh = MemoryContextAlloc(TopMemoryContext, bytes + alignment);
	Bucket *aligned = (Bucket *) (fresh + alignment - (uintptr_t) fresh % alignment);

	/* With small pages, most of a look-up is the translation of its address. */
#ifdef MADV_HUGEPAGE
	if (alignment == HUGE_PAGE_BYTES)
		(void) madvise(aligned, bytes, MADV_HUGEPAGE);
#endif
	if (memory)
	{
		for (Size i = 0; i < count; i += nbuckets)
			memcpy(&aligned[i], buckets, nbuckets * sizeof(Bucket));
		pfree(memory);
	}
	else
		memset(aligned, 0, bytes);
	memory = fresh;
	buckets = aligned;
	nbuckets = count;
	added = 0;
}

void
tid_cache_prefetch(uint64 hash)
{
	if (buckets)
		prefetch_memory(bucket_of(hash));
}

bool
tid_cache_get(uint64 hash, ItemPointer place)
{
	if (buckets == NULL)
		return false;

	const Hint *hints = bucket_of(hash)->hints;

	for (int i = 0; i < HINTS_PER_BUCKET; i++)
		if (hints[i].tag == tag_of(hash))
		{
			*place = hints[i].place;
			return true;
		}
	return false;
}

void
tid_cache_put(uint64 hash, ItemPointer place)
{
	if (added >= NEW_HINTS_PER_BUCKET * nbuckets && nbuckets < MAX_BUCKETS)
		grow();

	Hint *hints = bucket_of(hash)->hints;
	Hint moving = {tag_of(hash), *place};

	for (int i = 0; i < HINTS_PER_BUCKET; i++)
	{
		Hint displaced = hints[i];

		hints[i] = moving;
		if (displaced.tag == tag_of(hash))
			return;
		moving = displaced;
	}
	added++;
}
