/*
 * window_tables.h
 *		Creates, fits and drops the tables of a join's windows.
 */
#ifndef DSQOS_JOIN_WINDOW_TABLES_H
#define DSQOS_JOIN_WINDOW_TABLES_H

#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"
#include "rewrite/reads.h"

/*
 * Makes the window tables fit the statement: creates them for a join of streams, and drops
 * those that it no longer needs.  With keep_rows, a window that still fits keeps its rows.
 */
extern void window_rebuild(const QueryDef *def, const Query *query, bool keep_rows);

/* Drops the windows whose rows, stored for the statement before, are of no use to after. */
extern void window_drop_unfit(const QueryDef *def, const Query *before, const Query *after);

/* Makes each of the query's window tables logged or not, as its streams now are. */
extern void window_follow_persistence(const QueryDef *def);

/* The Reads that have a window, with their columns, and the streams for window_suffix_of(). */
extern List *window_reads(const QueryDef *def, const Query *query, List **streams);

/* An empty window with no index. */
extern Oid window_create_table(const QueryDef *def, const Read *read, const char *suffix,
							   bool for_bundles);

#endif
