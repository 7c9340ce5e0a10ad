/*
 * definition.h
 *		Analyses, checks, stores and loads the statement of a query of either kind.
 *
 * To create a query: fill in a zeroed QueryDef's name, sql, settings, owner and options, then
 *
 *		definition_parse()  running_define()  definition_check()
 *		def->id = query_catalog_next_id()
 *		definition_store()  window_rebuild()  running_build()  query_catalog_insert()
 *		query_try()
 *
 * Altering one takes the same steps, after definition_lock().
 */
#ifndef DSQOS_QUERY_DEFINITION_H
#define DSQOS_QUERY_DEFINITION_H

#include "datatype/timestamp.h"
#include "nodes/parsenodes.h"

#include "base/identity.h"
#include "catalog/query_catalog.h"

/*
 * Serialises changes to the set of queries until the transaction ends.  Take it before
 * looking whether a name is free.
 */
extern void definition_lock_all(void);

/*
 * Waits for each DELETE on the query's view, which locks the view before the batches.  Whoever will
 * lock out its readers calls this between definition_lock_all() and definition_lock().
 */
extern void definition_lock_deletes(const QueryDef *def);

/* Waits for the query's running batch, and keeps others out until the transaction ends. */
extern void definition_lock(const QueryDef *def);

typedef enum QueryPurpose
{
	QUERY_TO_RUN,
	QUERY_TO_CHANGE /* takes definition_lock_all() and definition_lock_deletes() too */
} QueryPurpose;

/* Looks up a query that the current user must own, and returns it under definition_lock(). */
extern QueryDef *definition_lock_own(const char *name, QueryPurpose purpose);

/* The same, with QUERY_TO_CHANGE, for the query of a view.  NULL if the relation has none. */
extern QueryDef *definition_lock_own_view(Oid view);

/* For a new query, before any other look at its statement: sets def->by_event_time. */
extern void definition_choose_time(QueryDef *def, const Query *query);

/* Analyses one SELECT, INSERT, UPDATE, DELETE or MERGE as the current user. */
extern Query *definition_parse(const char *sql);

/*
 * The checks common to both kinds: streams, temporary objects, windows, the shape of
 * a join, weight() and arrival_time(), limits, cycles.  Sets def->sources and
 * def->targets.  def->id is 0 for a new query.  Leaves query as it was.
 */
extern void definition_check(QueryDef *def, const Query *query);

/* Refuses a window on an action that joins no streams. */
extern void definition_check_action_window(const QueryDef *def, const Query *query);

/* Whether a stored action has such a window, as 0.1.0 allowed.  Takes no lock on a stream. */
extern bool definition_has_unused_window(const QueryDef *def);

/*
 * How many rows of streams decide one result row, through views too.  More than one is a
 * join.  Reads that never meet, as in the branches of a UNION, count as one.
 */
extern int definition_count_reads(const Query *query);

/* Creates or replaces the function that holds the statement, and sets def->function. */
extern void definition_store(QueryDef *def, const Query *query);

/* Raises an error unless the current user has the rights of the query's owner. */
extern void definition_require_owner(const QueryDef *def);

/*
 * Gives the function and every stored relation to owner, and sets def->owner.  The
 * current user must be able to become that role.  A view's own relation is not touched.
 */
extern void definition_set_owner(QueryDef *def, Oid owner);

#endif
