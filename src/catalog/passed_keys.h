/*
 * passed_keys.h
 *		The table dsqos.passed_key, where deduplication remembers keys.
 *
 * The caller holds the stream's batch lock.
 */
#ifndef DSQOS_CATALOG_PASSED_KEYS_H
#define DSQOS_CATALOG_PASSED_KEYS_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

typedef struct PassedKey
{
	Oid stream;
	int64 hash;
	TimestampTz arrived_at;
	char *types; /* of the columns, when it was stored */
	List *key;   /* their values, as text */
} PassedKey;

/*
 * A place in the order in which keys are removed.  One transaction's keys all arrive at once, so
 * without the hash each step under an old snapshot would pass again those already removed.
 */
typedef struct KeyPlace
{
	TimestampTz arrived_at;
	int64 hash;
} KeyPlace;

/* Those with this hash that arrived after since. */
extern List *passed_keys_find(Oid stream, int64 hash, TimestampTz since);
extern void passed_keys_add(const PassedKey *key);

/*
 * Removes at most so many of the oldest keys that arrived from *place until before, and moves
 * *place past them.  Returns the arrival of the oldest that is left, or DT_NOEND.
 */
extern TimestampTz passed_keys_trim(Oid stream, KeyPlace *place, TimestampTz before, int64 most);

extern void passed_keys_forget(Oid stream);

#endif
