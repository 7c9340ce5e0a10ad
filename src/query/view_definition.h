/*
 * view_definition.h
 *		Creates and changes everything that a view consists of, except its catalog row.
 */
#ifndef DSQOS_QUERY_VIEW_DEFINITION_H
#define DSQOS_QUERY_VIEW_DEFINITION_H

#include "datatype/timestamp.h"
#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"

/* def has its name, SQL, settings, owner, window and retention.  Sets the rest. */
extern void view_define(QueryDef *def, const Query *query);

/*
 * Changes the view from old to def.  query is NULL if the SELECT stays.  The caller holds
 * definition_lock(old), and has the owner's rights.
 */
extern void view_redefine(QueryDef *def, const QueryDef *old, const Query *query, bool keep);

#endif
