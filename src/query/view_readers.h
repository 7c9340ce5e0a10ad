/*
 * view_readers.h
 *		Ties a view to its change streams, and to the queries that read it in a stream's place.
 *
 * Such a query's statement names an *input*: a change stream in dsqos_store that has the view's
 * columns and no others, and belongs to that query alone.
 */
#ifndef DSQOS_QUERY_VIEW_READERS_H
#define DSQOS_QUERY_VIEW_READERS_H

#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"

#define INPUT_PREFIX "input_"

/* The QueryDefs of the continuous views that a statement names, each once. */
extern List *views_named(Query *query);

extern bool statement_names(Query *query, Oid relation);

/* Both change query in place, or return a changed copy. */
extern Query *statement_use_input(Query *query, Oid view, Oid input);
extern Query *statement_name_views(Query *query);

/* Raises an error unless the current user may read every view that the query has an input from. */
extern void inputs_check_rights(const QueryDef *def);

/* For messages: 'change stream x', 'action y' or 'continuous view z'. */
extern char *change_stream_describe(Oid stream);

/* Raises an error if the view has a change stream that is not an input of one of these views. */
extern void view_refuse_drop_if_read(const QueryDef *def, List *dropped_views);

/* Takes a stream out of the catalog, and off its view if it is a change stream. */
extern void stream_forget(Oid stream);

/* Gives the view's change streams, but not other queries' inputs, to its owner. */
extern void change_streams_follow_owner(const QueryDef *def);

#endif
