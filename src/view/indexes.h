/*
 * indexes.h
 *		The indexes that users put on a view.
 *
 * To change them, the caller holds definition_lock_all() and the view's batch locks.
 */
#ifndef DSQOS_VIEW_INDEXES_H
#define DSQOS_VIEW_INDEXES_H

#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"

/* What "query_<id>_index_" leaves of an identifier, for any id. */
#define MAX_INDEX_NAME_BYTES 40

typedef struct ViewIndex
{
	char *name;
	List *columns; /* IndexElems that name the view's columns; NIL if it no longer shows one */
} ViewIndex;

/* InvalidOid if the view has none of that name. */
extern Oid view_index_find(const QueryDef *def, const char *name);

extern void view_index_create(const QueryDef *def, const ViewIndex *index);

/* The view's ViewIndexes, with its columns' present names. */
extern List *view_indexes(const QueryDef *def);

/* After a change of definition, given view_indexes() from before it.  Warns of any that is lost. */
extern void view_indexes_restore(const QueryDef *def, List *before);

/* As dsqos.create_index() takes them. */
extern char *view_index_columns_text(const ViewIndex *index);

#endif
