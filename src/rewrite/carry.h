/*
 * carry.h
 *		Brings a read's extra columns up through the subqueries above it.
 */
#ifndef DSQOS_REWRITE_CARRY_H
#define DSQOS_REWRITE_CARRY_H

#include "rewrite/reads.h"

/* The one of items through which read's rows come, or NULL. */
extern FromItem *carry_find_item(List *items, const Read *read);

/*
 * A Var of item's level for an ExtraColumn of read.  Outside a join read may be NULL, for
 * whichever read the row came from.
 */
extern Var *carry_column(const FromItem *item, const Read *read, int column);

/* What keeps a level's result rows from each being one row of its FROM clause, or NULL. */
extern const char *carry_obstacle(const Level *level);

/* Replaces the calls of dsqos.weight() and dsqos.arrival_time(). */
extern void carry_row_calls(const Reads *reads);

/* Hides the added columns from whole-row references.  Call it after the last carry_column(). */
extern void carry_finish(const Reads *reads);

/* The Vars, at any depth, that refer to a whole row of query's entry rtindex. */
extern List *whole_row_references(Query *query, int rtindex);

#endif
