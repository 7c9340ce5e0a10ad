/*
 * window_rows.h
 *		Numbers the rows that enter a join's windows, and removes those that have left.
 *
 * The caller holds the batch lock of the query's streams.
 */
#ifndef DSQOS_QUERY_WINDOW_ROWS_H
#define DSQOS_QUERY_WINDOW_ROWS_H

#include "state/query_catalog.h"
#include "stream/batch.h"

/* The position that the stream's next row follows.  windows are the Windows of that stream. */
extern int64 window_rows_last_position(const QueryDef *def, List *windows);

/* A copy of the batch with one more column: positions from last_position + 1. */
extern Batch *window_rows_number(Batch *batch, int64 last_position);

/* For window_rows: leaves the last so many, once nrows have entered and met the others. */
extern void window_rows_advance(const QueryDef *def, List *windows, int64 last_position,
								int64 nrows);

/* The same for every window of the query, after window_rows has changed. */
extern void window_rows_shrink(const QueryDef *def);

/* The join's part of query_upkeep() and query_forget(). */
extern TimestampTz window_rows_upkeep(const QueryDef *def, TimestampTz now);
extern void window_rows_forget(int32 id);

#endif
