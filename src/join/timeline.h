/*
 * timeline.h
 *		The order in which the rows of joined streams arrived, which decides a window of rows.
 *
 * Every row of a stream has a position, whether it is processed or not.  A stream's timeline
 * maps positions to arrival times: from a table for the rows that were taken, and from the
 * run queue for those that wait.  So a row's partners are known whichever stream is ahead.
 *
 * The caller holds the batch lock of the query's streams.
 */
#ifndef DSQOS_JOIN_TIMELINE_H
#define DSQOS_JOIN_TIMELINE_H

#include "join/window.h"
#include "stream/batch.h"

typedef struct Timelines Timelines;

/*
 * The timelines of the query's sources, for one run of the batch, whose rows follow
 * *last_position.  The rows of a replayed batch are recorded here.
 */
extern Timelines *timelines_open(const QueryDef *def, Batch *batch, int64 *last_position);

/* Chooses those that timelines_edge() reads, or NULL, and returns the previous choice. */
extern Timelines *timelines_use(Timelines *timelines);

/* The first or the last position of source other that meets the given row of source own. */
extern int64 timelines_edge(int own, int64 position, int other, bool last);

/* Records the rows that are about to leave the head of the queue.  Returns the entries added. */
extern int64 timeline_record_taken(const Window *stored, int64 rows);

/* Fills an empty timeline from the rows of its stream's Windows. */
extern void timeline_recover(const Window *stored, List *windows);

/* The position of the last row that was taken and had arrived before end, or 0. */
extern int64 timeline_taken_before(const Window *stored, TimestampTz end);

#endif
