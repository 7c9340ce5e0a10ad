/*
 * origin.h
 *		Follows an expression's columns to where they come from, for the warnings.
 */
#ifndef DSQOS_QUERY_ORIGIN_H
#define DSQOS_QUERY_ORIGIN_H

#include "rewrite/reads.h"

/*
 * An expression of level, with the columns of subqueries, joins and EXCLUDED, and scalar
 * subqueries, replaced by what computes them.  An aggregate over no stream becomes a null.
 * The result is only for looking at.
 */
extern Node *origin_expand(const Reads *reads, Level *level, Node *expression);

/* The relation of a column in such a result, or InvalidOid. */
static inline Oid
origin_relation(const Var *column)
{
	return column->varnosyn;
}

/* The nodes with that tag in an expression, leaving out its subqueries. */
extern List *origin_find(Node *expression, NodeTag tag);

/* Whether name, which may be NULL, is among the words, which spaces separate. */
extern bool name_among(const char *name, const char *words);

/* The name of the operator or built-in function that node calls, or NULL. */
extern char *called_name(const Node *node);

#endif
