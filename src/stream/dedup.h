/*
 * dedup.h
 *		Drops the rows whose dedup_key has passed recently.
 */
#ifndef DSQOS_STREAM_DEDUP_H
#define DSQOS_STREAM_DEDUP_H

#include "catalog/passed_keys.h"
#include "catalog/stream_catalog.h"
#include "stream/columns.h"

typedef struct Dedup Dedup;

/* For one batch.  NULL if the stream has no dedup_key. */
extern Dedup *dedup_begin(Relation stream, const StreamDef *def);

/*
 * Remembers a row that is no duplicate.  arrival is a time of day.  Call it under
 * identity_enter_portable() for the stream's owner, since a key's domains may have checks.
 */
extern bool dedup_passes(Dedup *dedup, HeapTuple tuple, TupleDesc desc, TimestampTz arrival);

/* Removes old keys faster than the batch added new ones.  For place, see passed_keys_trim(). */
extern void dedup_end(Dedup *dedup, KeyPlace *place);

/* A step of removal, for a stream that has no row waiting.  Returns when the next is due. */
extern TimestampTz dedup_trim(const StreamDef *def, KeyPlace *place, TimestampTz now);

#endif
