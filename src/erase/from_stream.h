/*
 * from_stream.h
 *		Erases a value from what is kept for a stream itself.
 */
#ifndef DSQOS_ERASE_FROM_STREAM_H
#define DSQOS_ERASE_FROM_STREAM_H

#include "erase/erasure.h"

#define ERASED_TEXT "(erased)"

/*
 * Its waiting rows, keys, dead letters, stragglers, sample and events.  The caller holds its batch
 * lock.  Returns the ids of the queries that have lost a dead letter.
 */
extern List *erase_from_stream(Erasure *erasure, Traces stream);

#endif
