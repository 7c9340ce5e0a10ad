/*
 * index_column.h
 *		Finds what an index must hold to serve a column of a view.
 */
#ifndef DSQOS_VIEW_INDEX_COLUMN_H
#define DSQOS_VIEW_INDEX_COLUMN_H

#include "nodes/primnodes.h"

#include "catalog/query_catalog.h"

typedef struct IndexColumn
{
	Oid table;         /* in the store */
	Node *value;       /* over that table as entry 1; NULL if the column cannot be indexed */
	const char *cause; /* and then why not, and what to do */
	const char *hint;
} IndexColumn;

/* If it leads, the column is also refused where the planner would have no use for the index. */
extern IndexColumn index_column_trace(const QueryDef *def, AttrNumber view_column, bool leads);

/* Whether it is one of the aggregates that dsqos.finish_numeric() takes. */
extern bool index_finishes_numeric(Oid aggregate);

/* An immutable expression for a built-in sum or mean with this stored state; else NULL. */
extern Expr *index_finished_state(const Aggref *aggregate, Expr *state);

#endif
