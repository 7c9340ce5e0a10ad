/*
 * stream_stats.h
 *		What the statistics views and dsqos.health() both report of streams and queries.
 */
#ifndef DSQOS_API_STREAM_STATS_H
#define DSQOS_API_STREAM_STATS_H

#include "api/stream_report.h"
#include "catalog/query_catalog.h"

/* Those that the current user may see.  Starts a worker, and waits a moment for it to count. */
extern List *visible_streams(void); /* of StreamDef */

extern bool may_see_query(const QueryDef *def);
extern int64 query_dead_letters(const QueryDef *def);
extern const char *query_last_error(const QueryDef *def); /* or NULL */

#endif
