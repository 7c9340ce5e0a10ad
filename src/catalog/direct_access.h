/*
 * direct_access.h
 *		Prepares to search and write a table without a plan.
 */
#ifndef DSQOS_CATALOG_DIRECT_ACCESS_H
#define DSQOS_CATALOG_DIRECT_ACCESS_H

#include "access/skey.h"
#include "nodes/execnodes.h"

/* Finds value, or else the nulls, in a column of a btree, counted from 0. */
extern ScanKeyData index_equality_key(Relation index, int column, Datum value, bool isnull);

/* Allocates in the current context, and opens the indexes.  End with ExecCloseIndices(). */
extern ResultRelInfo *target_without_triggers(Relation table);

#endif
