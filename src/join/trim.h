/*
 * trim.h
 *		Numbers the rows that enter a join's windows, and removes those that have left.
 *
 * The caller holds the batch lock of the query's streams.
 */
#ifndef DSQOS_JOIN_TRIM_H
#define DSQOS_JOIN_TRIM_H

#include "catalog/query_catalog.h"
#include "stream/batch.h"

/* For window_time: the position that the next row follows, given its stream's Windows. */
extern int64 window_rows_last_position(List *windows);

/* A copy of the batch with one more column: positions after last_position. */
extern Batch *window_rows_number(Batch *batch, int64 last_position);

/* Lets the next trim of these Windows delete so many more rows. */
extern void trim_note_entered(const QueryDef *def, List *windows, int64 rows);

/* The join's part of query_upkeep(). */
extern TimestampTz trim_upkeep(const QueryDef *def, TimestampTz now);

#endif
