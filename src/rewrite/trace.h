/*
 * trace.h
 *		Follows the values of one column of a stream through a statement.
 *
 * An origin is that column in one read of the stream.  If a row has an origin's value unchanged in
 * one column, that column tells whether the row's other columns were computed from a given value.
 */
#ifndef DSQOS_REWRITE_TRACE_H
#define DSQOS_REWRITE_TRACE_H

#include "rewrite/running_windows.h"

/* The origin of what may have come from another row.  No column witnesses it. */
#define ORIGIN_ELSEWHERE 0

/* All zeroes is a column that has nothing of the value. */
typedef struct Trace
{
	Bitmapset *copied;    /* the origins that it may have unchanged */
	Bitmapset *witnessed; /* those of them that it always has */
	Bitmapset *derived;   /* those that it is computed from, other than as a total */
} Trace;

/* The columns of a relation or a select list, from 0. */
typedef struct Traces
{
	Oid relation; /* if it is one */
	int count;
	Trace *columns;
} Traces;

static inline bool
trace_is_empty(Trace trace)
{
	return trace.copied == NULL && trace.derived == NULL;
}

extern Traces traces_create(Oid relation, int count);
extern bool traces_are_empty(Traces traces);

/* What a function of all the columns would have. */
extern Trace traces_combine(Traces traces);

/* Whether a column may have something of the value in a row where no column equals it. */
extern bool trace_escapes(Traces row, int column);

/*
 * Traces expressions over query's FROM, in which source is the stream.  An expression may be NULL.
 * running is needed if the query has come from running_statement().
 */
extern Traces trace_expressions(Traces source, Query *query, List *expressions,
								const Running *running);

/* The Traces of each relation that a statement writes, and of a SELECT's own outputs. */
extern List *trace_statement(Traces source, Query *query);

#endif
