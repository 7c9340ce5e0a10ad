/*
 * splitter.h
 *		Turns the core of a view's SELECT into stored columns, and restates it over them.
 */
#ifndef DSQOS_VIEW_SPLITTER_H
#define DSQOS_VIEW_SPLITTER_H

#include "view/split_columns.h"

/* Given shape's core, kind and window, adds its columns and returns the core as it reads them. */
extern Query *splitter_split(const QueryDef *def, ViewShape *shape);

/* For ViewKind.split.  clauses are the core's SortGroupClauses. */
extern void splitter_add_keys(Splitter *splitter, List *clauses);

/* Adds a value whose greatest wins among the rows of a DISTINCT ON that tie in earlier ranks. */
extern void splitter_add_tie_breaker(Splitter *splitter, Expr *value, int rank);

/* Adds a key or an aggregate that the SELECT need not have, and returns its index. */
extern int splitter_add_hidden(Splitter *splitter, Expr *value);

/* Restates read's select list and HAVING, and adds the columns that they need. */
extern void splitter_restate(Splitter *splitter, Query *read);

#endif
