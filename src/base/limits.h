/*
 * limits.h
 *		The fixed bounds that docs/operations.md states.
 */
#ifndef DSQOS_BASE_LIMITS_H
#define DSQOS_BASE_LIMITS_H

#define MAX_STREAMS 20000 /* in a database */
#define MAX_QUERIES 50000 /* in a database */
#define MAX_QUERIES_PER_STREAM 256
#define MAX_CHAIN_DEPTH 32   /* streams from a chain's first to its last */
#define MAX_RESERVATIONS 500 /* in a database */
#define MAX_JSON_DEPTH 100
#define MAX_ROW_BYTES ((Size) 64 * 1024 * 1024)
#define MAX_PAYLOAD_BYTES ((Size) 16 * 1024 * 1024)
#define MAX_WORKERS 32 /* for a database */

#endif
