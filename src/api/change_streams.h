/*
 * change_streams.h
 *		Creates change streams, for users and for the queries that read views.
 *
 * The caller holds definition_lock_all().
 */
#ifndef DSQOS_API_CHANGE_STREAMS_H
#define DSQOS_API_CHANGE_STREAMS_H

#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"

/*
 * If a parsed statement names no stream, returns it with an input in the place of each view whose
 * rows are final.  For that it sets a new query's def->id.
 */
extern Query *inputs_attach(QueryDef *def, Query *query);

/* After a new statement has been stored. */
extern void inputs_drop_unused(const QueryDef *def);

/* After a view has been redefined: adds its new columns, or raises an error if it no longer fits.
 */
extern void change_streams_follow_view(const QueryDef *def);

#endif
