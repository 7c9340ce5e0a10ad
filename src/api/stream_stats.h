/*
 * stream_stats.h
 *		What the statistics views and dsqos.health() both report of streams and queries.
 */
#ifndef DSQOS_API_STREAM_STATS_H
#define DSQOS_API_STREAM_STATS_H

#include "catalog/query_catalog.h"
#include "catalog/stream_catalog.h"
#include "shmem/slot.h"

/* Why a stream's rows are not being processed. */
typedef enum Hindrance
{
	HINDRANCE_NONE,
	HINDRANCE_PAUSED,
	HINDRANCE_NO_QUERY,
	HINDRANCE_DEAD_LETTERS,
	HINDRANCE_BLOCKED
} Hindrance;

typedef struct StreamReport
{
	const StreamDef *def;
	StreamSlot slot;            /* a copy */
	TimestampTz oldest_arrival; /* DT_NOEND if no row waits */
	Hindrance hindrance;
} StreamReport;

/* Those that the current user may see.  Starts a worker, and waits a moment for it to count. */
extern List *visible_streams(void); /* of StreamDef */

extern void stream_report(const StreamDef *def, StreamReport *report);
extern const char *stream_report_cause(const StreamReport *report); /* or NULL */

extern bool may_see_query(const QueryDef *def);
extern int64 query_dead_letters(const QueryDef *def);
extern const char *query_last_error(const QueryDef *def); /* or NULL */

#endif
