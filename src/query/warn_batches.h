/*
 * warn_batches.h
 *		Warns of an action whose effect depends on where batches end.
 */
#ifndef DSQOS_QUERY_WARN_BATCHES_H
#define DSQOS_QUERY_WARN_BATCHES_H

#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"

extern void warn_of_batch_dependence(const QueryDef *def, const Query *query);

#endif
