/*
 * splitter.h
 *		Turns the core of a view's SELECT into stored columns, and restates it over them.
 */
#ifndef DSQOS_VIEW_SPLITTER_H
#define DSQOS_VIEW_SPLITTER_H

#include "view/methods.h"

typedef struct Splitter
{
	const QueryDef *def;
	ViewShape *shape;
	int capacity; /* of the layout's columns */
	int depth;    /* of the subquery being searched, below the core */
	Oid weight_function;
	Oid arrival_function;
	Aggref *aggregate; /* whose inputs are being added */
	List *
		grouping_vars; /* that read GROUPING() calls, and are numbered once all columns are known */
} Splitter;

/* Given shape's core, kind and window, adds its columns and returns the core as it reads them. */
extern Query *splitter_split(const QueryDef *def, ViewShape *shape);

/* For ViewKind.split.  clauses are the core's SortGroupClauses. */
extern void splitter_add_keys(Splitter *splitter, List *clauses);

/* Adds a value, whose greatest wins among the rows of a DISTINCT ON that tie in the ranks before.
 */
extern void splitter_add_tie_breaker(Splitter *splitter, Expr *value, int rank);

/* Adds a key or an aggregate that the SELECT need not have, and returns its index. */
extern int splitter_add_hidden(Splitter *splitter, Expr *value);

/* Restates read's select list and HAVING, and adds the columns that they need. */
extern void splitter_restate(Splitter *splitter, Query *read);

/* The index of the key, value or aggregate that equals expression, or -1. */
extern int splitter_find_column(const ViewShape *shape, const Node *expression);

#endif
