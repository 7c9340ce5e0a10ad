/*
 * frontier.h
 *		A query's watermark: the least of its streams', and never below one that it acted on.
 *
 * Whatever depends on time having passed goes by this: closing, sliding, trimming, and releasing
 * rows that were held.  DT_NOBEGIN means that there is no watermark yet.
 */
#ifndef DSQOS_STREAM_FRONTIER_H
#define DSQOS_STREAM_FRONTIER_H

#include "datatype/timestamp.h"

#include "catalog/query_catalog.h"
#include "catalog/stream_catalog.h"

extern TimestampTz stream_watermark(const StreamDef *stream);

extern TimestampTz frontier_of(const QueryDef *def);

/* The least watermark of the query's other streams, or DT_NOEND. */
extern TimestampTz frontier_of_others(const QueryDef *def, Oid stream);

/* Call it in any transaction that makes something final by frontier_of(def). */
extern void frontier_store(const QueryDef *def, TimestampTz frontier);

#endif
