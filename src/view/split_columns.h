/*
 * split_columns.h
 *		Adds columns to the layout of a view that is being split, and finds them again.
 */
#ifndef DSQOS_VIEW_SPLIT_COLUMNS_H
#define DSQOS_VIEW_SPLIT_COLUMNS_H

#include "view/methods.h"

typedef struct Splitter
{
	const QueryDef *def;
	ViewShape *shape;
	int capacity; /* of the layout's columns */
	int depth;    /* of the subquery being searched, below the core */
	Oid weight_function;
	Oid arrival_function;
	Aggref *aggregate;   /* whose inputs are being added */
	List *grouping_vars; /* the Vars for GROUPING() calls, which are numbered last */

	/* Turns an expression of the core into one over the columns. */
	Node *(*restate)(Node *node, struct Splitter *splitter);
} Splitter;

/* The result is valid until the next column is added. */
extern ViewColumn *splitter_add_column(Splitter *splitter, ColumnRole role, Node *expression);

/* The index of the key, value or aggregate that equals expression, or -1. */
extern int splitter_find_column(const ViewShape *shape, const Node *expression);

/* A Var for the column at that index of "kept", with the type of like. */
extern Node *splitter_kept_column(const Splitter *splitter, int index, const Node *like);

/* The equality, and any order, that GROUP BY would use for value. */
extern SortGroupClause splitter_comparison(const Node *value);

#endif
