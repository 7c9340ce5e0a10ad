/*
 * window.h
 *		The recent rows that a join of streams remembers.
 *
 * The caller holds the batch lock of the query's streams.
 */
#ifndef DSQOS_QUERY_WINDOW_H
#define DSQOS_QUERY_WINDOW_H

#include "datatype/timestamp.h"
#include "nodes/parsenodes.h"

#include "state/query_catalog.h"

/*
 * Makes the window tables fit the statement: creates them for a join of streams, and drops
 * those that it no longer needs.  With keep_rows, a stream that stays keeps its window's rows.
 */
extern void window_rebuild(const QueryDef *def, const Query *query, bool keep_rows);

/* Whether the query has window tables, that is, whether it joins streams. */
extern bool window_exists(const QueryDef *def);

#endif
