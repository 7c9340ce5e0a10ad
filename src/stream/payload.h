/*
 * payload.h
 *		Stores JSON payloads as rows of a stream.
 */
#ifndef DSQOS_STREAM_PAYLOAD_H
#define DSQOS_STREAM_PAYLOAD_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"

typedef struct PayloadCounts
{
	int64 rows;
	int64 rejected; /* payloads */
} PayloadCounts;

/*
 * Inserts the payloads, which are strings, in order.  Each is stored whole or becomes a dead
 * letter.  Unless as_owner, a right that the caller lacks is an error.  So is a full stream.
 */
extern PayloadCounts payloads_store(Relation stream, List *payloads, bool as_owner);

/* Makes dead letters of them all, and returns how many. */
extern int64 payloads_reject(Oid stream, List *payloads, const char *sqlstate, const char *cause);

#endif
