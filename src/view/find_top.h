/*
 * find_top.h
 *		Finds how many of a view's stored rows its read side can ever show.
 */
#ifndef DSQOS_VIEW_FIND_TOP_H
#define DSQOS_VIEW_FIND_TOP_H

#include "nodes/parsenodes.h"

#define TOP_UNBOUNDED PG_INT64_MAX

/* Only the first rows of each partition, in an order, are shown. */
typedef struct Top
{
	Query *level;    /* the one whose FROM is the stored rows */
	List *partition; /* its SortGroupClauses */
	List *order;
	int64 places;
	bool with_ties;
	bool by_limit;   /* and not by a window function */
	bool needs_rest; /* something else at that level depends on the other rows */
} Top;

/* kept is the entry that stands for the stored rows in read.  NULL if nothing bounds them. */
extern Top *top_find(Query *read, const RangeTblEntry *kept);

/* The WindowFuncs of a level. */
extern List *top_window_calls(Query *level);

extern WindowClause *top_window_of(const Query *level, const WindowFunc *call);

#endif
