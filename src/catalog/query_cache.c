/*
 * query_cache.c
 *		What this process remembers about each query, and forgets when the query changes.
 */
#include "postgres.h"

#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "catalog/query_cache.h"

typedef struct Entry
{
	const QueryCache *cache;
	int part;
	struct Entry *next;
	void *contents;
} Entry;

typedef struct QueryEntries
{
	int32 id;
	Entry *first;
} QueryEntries;

static HTAB *by_query;

void *
query_cache_find_part(const QueryCache *cache, int32 id, int part)
{
	QueryEntries *query = by_query ? hash_search(by_query, &id, HASH_FIND, NULL) : NULL;

	for (Entry *entry = query ? query->first : NULL; entry; entry = entry->next)
		if (entry->cache == cache && entry->part == part)
			return entry->contents;
	return NULL;
}

void *
query_cache_enter_part(const QueryCache *cache, int32 id, int part)
{
	HASHCTL shape = {.keysize = sizeof(int32), .entrysize = sizeof(QueryEntries)};
	void *contents = query_cache_find_part(cache, id, part);
	bool found;

	if (contents)
		return contents;
	if (by_query == NULL)
		by_query = hash_create("dsqos queries", 64, &shape, HASH_ELEM | HASH_BLOBS);

	QueryEntries *query = hash_search(by_query, &id, HASH_ENTER, &found);

	if (!found)
		query->first = NULL;

	Size header_size = MAXALIGN(sizeof(Entry));
	Entry *entry = MemoryContextAllocZero(TopMemoryContext, header_size + cache->entry_size);

	*entry = (Entry){cache, part, query->first, (char *) entry + header_size};
	query->first = entry;
	return entry->contents;
}

void
query_forget(int32 id)
{
	QueryEntries *query = by_query ? hash_search(by_query, &id, HASH_REMOVE, NULL) : NULL;

	for (Entry *entry = query ? query->first : NULL, *next; entry; entry = next)
	{
		next = entry->next;
		if (entry->cache->release)
			entry->cache->release(entry->contents);
		pfree(entry);
	}
}
