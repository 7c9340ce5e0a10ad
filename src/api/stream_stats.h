/*
 * stream_stats.h
 *		What the statistics views and dsqos.health() both report of streams.
 */
#ifndef DSQOS_API_STREAM_STATS_H
#define DSQOS_API_STREAM_STATS_H

#include "api/query_stats.h"
#include "api/stream_report.h"

/* Those that the current user may see, after await_counts(). */
extern List *visible_streams(void); /* of StreamDef */

#endif
