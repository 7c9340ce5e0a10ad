/*
 * tid_cache.h
 *		Where this process last wrote each group, of any view.
 */
#ifndef DSQOS_VIEW_TID_CACHE_H
#define DSQOS_VIEW_TID_CACHE_H

#include "storage/itemptr.h"

/* Both take results_hash().  A hint may be stale, or another group's. */
extern bool tid_cache_get(uint64 hash, ItemPointer place);
extern void tid_cache_put(uint64 hash, ItemPointer place);

/* Tells the CPU that one of those will soon be called. */
extern void tid_cache_prefetch(uint64 hash);

#endif
