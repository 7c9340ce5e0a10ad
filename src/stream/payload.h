/*
 * payload.h
 *		Stores a channel's JSON payloads as rows of a stream.
 */
#ifndef DSQOS_STREAM_PAYLOAD_H
#define DSQOS_STREAM_PAYLOAD_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"

/*
 * Inserts the payloads, which are strings, in order and as the stream's owner.  Each
 * is stored whole or becomes a dead letter.  Returns how many became dead letters.
 */
extern int64 payloads_store(Relation stream, List *payloads);

/* Makes dead letters of them all, and returns how many. */
extern int64 payloads_reject(Oid stream, List *payloads, const char *sqlstate, const char *cause);

#endif
