/*
 * read_sources.h
 *		Finds the stored columns from which a view's read side computes each of its expressions.
 */
#ifndef DSQOS_VIEW_READ_SOURCES_H
#define DSQOS_VIEW_READ_SOURCES_H

#include "view/layout.h"

/* An output or a condition, at any level of the read side. */
typedef struct ReadExpression
{
	const char *column; /* its name, if it is one of the view's own columns; else NULL */
	Bitmapset *sources; /* each is a source_number() */
} ReadExpression;

static inline int
source_number(int part, int column)
{
	return column * MAX_VIEW_PARTS + part;
}

static inline int
source_part(int source)
{
	return source % MAX_VIEW_PARTS;
}

static inline int
source_column(int source)
{
	return source / MAX_VIEW_PARTS;
}

/*
 * Takes ViewShapes that view_read_query() has yet to fill in, and returns ReadExpressions, the
 * outermost first.  Keys are not among the sources.
 */
extern List *read_expressions(List *shapes);

#endif
