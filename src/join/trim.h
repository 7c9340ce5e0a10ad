/*
 * trim.h
 *		Removes the rows that have left a join's windows.
 *
 * The caller holds the batch lock of the query's streams.
 */
#ifndef DSQOS_JOIN_TRIM_H
#define DSQOS_JOIN_TRIM_H

#include "base/allowance.h"
#include "catalog/query_catalog.h"

/* The join's part of query_upkeep(). */
extern TimestampTz trim_upkeep(const QueryDef *def, TimestampTz now, Allowance *allowance);

/*
 * The join's part of query_advance(), if window_follows_watermark().  No held row is due before
 * frontier.
 */
extern TimestampTz trim_advance(const QueryDef *def, TimestampTz frontier, Allowance *allowance);

/* For window_time: the position that the next row follows, given its stream's Windows. */
extern int64 trim_last_position(const QueryDef *def, List *windows);

#endif
