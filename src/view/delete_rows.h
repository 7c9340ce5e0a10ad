/*
 * delete_rows.h
 *		Finds and removes what is stored for the rows that a DELETE on a view has chosen.
 */
#ifndef DSQOS_VIEW_DELETE_ROWS_H
#define DSQOS_VIEW_DELETE_ROWS_H

#include "utils/snapshot.h"
#include "utils/tuplestore.h"

#include "catalog/query_catalog.h"

/* Raises an error unless each of the view's rows stands for one stored row or group. */
extern void view_check_deletable(const QueryDef *def);

/*
 * rows are the view's, as the snapshot showed them.  The caller holds the batch lock, and has
 * become the view's owner.
 */
extern void view_delete_rows(const QueryDef *def, TupleDesc desc, Tuplestorestate *rows,
							 Snapshot snapshot);

#endif
