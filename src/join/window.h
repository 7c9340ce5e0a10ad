/*
 * window.h
 *		The recent rows that a join of streams remembers.
 *
 * The caller holds the batch lock of the query's streams.
 */
#ifndef DSQOS_JOIN_WINDOW_H
#define DSQOS_JOIN_WINDOW_H

#include "datatype/timestamp.h"
#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"
#include "rewrite/reads.h"

/* A window table has these columns, and then its read's.  A timeline's has the first two. */
#define WINDOW_POSITION_ATTNO 1
#define WINDOW_ARRIVAL_ATTNO 2
#define WINDOW_WEIGHT_ATTNO 3
#define WINDOW_OWN_COLUMNS 3

typedef struct Window
{
	int number; /* its read's index; for a timeline, MAX_JOIN_READS + its source's */
	Oid stream;
	Oid table;
	Oid position_index;
	Oid arrival_index; /* of a timeline */
} Window;

/*
 * Makes the window tables fit the statement: creates them for a join of streams, and drops
 * those that it no longer needs.  With keep_rows, a window that still fits keeps its rows.
 */
extern void window_rebuild(const QueryDef *def, const Query *query, bool keep_rows);

/* Whether the query has window tables, that is, whether it joins streams. */
extern bool window_exists(const QueryDef *def);

/* Drops the windows whose rows, stored for the statement before, are of no use to after. */
extern void window_drop_unfit(const QueryDef *def, const Query *before, const Query *after);

/* The query's Windows, in the order of its reads. */
extern List *window_list(const QueryDef *def);

/* For window_rows: the tables of timeline.h, in the order of the query's sources. */
extern List *window_timelines(const QueryDef *def);

/* Makes each of the query's window tables logged or not, as its stream now is. */
extern void window_follow_persistence(const QueryDef *def);

/* An INSERT of what batch_rows, from substitute_batch(), adds to read's window. */
extern Query *window_insertion(const QueryDef *def, const Read *read, Query *batch_rows);

/* A SELECT from read's window, to pass to substitute_read(). */
extern Query *window_selection(const QueryDef *def, const Read *read);

#endif
