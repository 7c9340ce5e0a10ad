/*
 * gaps.h
 *		Remembers where a join's windows may lack rows, so that no absence is false.
 *
 * A gap is a span of time in which rows of one read were shed, failed, erased or lost in a crash.
 * Only joins that hold rows have them.  The caller holds the batch lock of the query's streams.
 */
#ifndef DSQOS_JOIN_GAPS_H
#define DSQOS_JOIN_GAPS_H

#include "catalog/query_catalog.h"
#include "join/pattern.h"
#include "stream/batch.h"

extern bool gaps_are_kept(const QueryDef *def);

/* The read's window lacks rows, for good, up to the latest time that the streams have seen. */
extern void gaps_note_forgotten(const QueryDef *def, int read_index);

/* Call it before any use of the windows.  batch has a source's new rows, or is NULL. */
extern void gaps_check_crash(const QueryDef *def, Batch *batch);

extern void gaps_note_shed(const QueryDef *def, const Batch *batch);

/* sides is NULL if the statement can no longer be analysed. */
extern void gaps_note_failed(const QueryDef *def, const JoinSides *sides, Batch *batch,
							 const Bitmapset *failed);

/* For a row that is being erased while it waits, or from the read's window. */
extern void gaps_note_erased_from_stream(const QueryDef *def, const JoinSides *sides, Oid stream,
										 TupleTableSlot *row);
extern void gaps_note_erased_from_window(const QueryDef *def, const JoinSides *sides,
										 const Read *read, Relation window, TupleTableSlot *row);

/* Closes the gaps that these rows left when they failed. */
extern void gaps_note_retried(const QueryDef *def, const JoinSides *sides, Batch *batch);

extern void gaps_trim(const QueryDef *def, TimestampTz before);

#endif
