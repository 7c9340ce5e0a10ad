/*
 * payload_bulk.h
 *		Stores flat JSON objects as COPY stores lines.
 */
#ifndef DSQOS_STREAM_PAYLOAD_BULK_H
#define DSQOS_STREAM_PAYLOAD_BULK_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"

/*
 * Stores up to count payloads from first on, a row for each, and returns how many.  It stops at
 * one that needs an INSERT.  A value or a row that does not fit raises the INSERT's error.
 */
extern int payloads_store_flat(Relation stream, List *payloads, int first, int count);

#endif
