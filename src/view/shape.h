/*
 * shape.h
 *		Splits a view's SELECT into what runs on each batch and what runs on each read.
 */
#ifndef DSQOS_VIEW_SHAPE_H
#define DSQOS_VIEW_SHAPE_H

#include "view/layout.h"

typedef struct ViewShape
{
	ViewLayout layout;
	Query *core;       /* as it was before the split; see find_split.c */
	List *expressions; /* over core's FROM, one for each column of the layout */
	List *aggregates;  /* the core's, as written */

	/*
	 * The SELECT, reading "kept" where the core read its FROM.  Each of kept_entries is a subquery
	 * yet to be filled in, with one column for each of the layout's.
	 */
	Query *read;
	List *kept_entries;
} ViewShape;

/* Takes query apart, or raises an error that says why it cannot be kept. */
extern ViewShape *view_shape(const QueryDef *def, Query *query);

/*
 * The statement for each batch.  It yields the layout's columns; then the slot, if the view
 * slides; then, for groups with no key, the number of rows that went into them.
 */
extern Query *view_write_query(const ViewShape *shape);

/* The read side, given the table that it reads. */
extern Query *view_read_query(const QueryDef *def, const ViewShape *shape, Oid table);

/* No column can hold the (a, b) of count(DISTINCT (a, b)), so each field gets one.  Else NIL. */
extern List *view_argument_fields(const Expr *argument);

#endif
