/*
 * chain.h
 *		Keeps the graph of streams and queries free of cycles, and its paths short.
 */
#ifndef DSQOS_QUERY_CHAIN_H
#define DSQOS_QUERY_CHAIN_H

#include "catalog/query_catalog.h"

/* Raises an error unless def fits among the other queries.  Call definition_lock_all() first. */
extern void chain_check(const QueryDef *def);

#endif
