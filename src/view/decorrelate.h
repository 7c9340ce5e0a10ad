/*
 * decorrelate.h
 *		Turns a correlated aggregate into a look-up among groups.
 */
#ifndef DSQOS_VIEW_DECORRELATE_H
#define DSQOS_VIEW_DECORRELATE_H

#include "nodes/parsenodes.h"

/* Whether node, a Query or an expression in one, uses anything of an enclosing query. */
extern bool refers_outside(Node *node);

/* Changes nothing, and returns false, unless query depends on outer rows by equalities alone. */
extern bool decorrelate(Query *query);

#endif
