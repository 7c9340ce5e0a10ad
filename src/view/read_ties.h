/*
 * read_ties.h
 *		Keeps the order in which rows are stored from deciding which of them a reader gets.
 */
#ifndef DSQOS_VIEW_READ_TIES_H
#define DSQOS_VIEW_READ_TIES_H

#include "nodes/parsenodes.h"

/* Extends, in place, the ORDER BY of each LIMIT, OFFSET and DISTINCT ON above the results table. */
extern void view_break_ties(Query *read, Oid table);

#endif
