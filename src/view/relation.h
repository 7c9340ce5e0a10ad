/*
 * relation.h
 *		The relation that users read: an ordinary view, made from an analysed query.
 */
#ifndef DSQOS_VIEW_RELATION_H
#define DSQOS_VIEW_RELATION_H

#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"

/* Creates the view def->schema.def->name for def->owner, and sets def->view. */
extern void view_relation_create(QueryDef *def, Query *read);

/*
 * Gives the view a new query.  If the columns change other than by growing, the view is made
 * again, with its grants, comments and options, and def->view changes.
 */
extern void view_relation_replace(QueryDef *def, Query *read);

/* Whether read has the view's first columns, and not all of them. */
extern bool view_relation_only_shrinks(const QueryDef *def, const Query *read);

/* Gives read's columns the names that the view's have now. */
extern void view_relation_copy_names(const QueryDef *def, Query *read);

#endif
