/*
 * query_cache.h
 *		What this process remembers about each query, and forgets when the query changes.
 */
#ifndef DSQOS_CATALOG_QUERY_CACHE_H
#define DSQOS_CATALOG_QUERY_CACHE_H

/* One kind of thing that is remembered.  A module defines it as a constant. */
typedef struct QueryCache
{
	Size entry_size;
	void (*release)(void *entry); /* optional: frees what an entry points to */
} QueryCache;

/* NULL if there is none.  Running a user's code may free any entry. */
extern void *query_cache_find_part(const QueryCache *cache, int32 id, int part);

/* The same, but adds an entry of zeroes if there is none. */
extern void *query_cache_enter_part(const QueryCache *cache, int32 id, int part);

/* For what is remembered once for the whole query, and not for each stored part of a view. */
static inline void *
query_cache_enter(const QueryCache *cache, int32 id)
{
	return query_cache_enter_part(cache, id, 0);
}

/* Frees the query's entry in every cache.  Call it when the definition changes. */
extern void query_forget(int32 id);

#endif
