/*
 * whole_keys.h
 *		Refuses a query that would be wrong on a sample, unless its streams keep or shed keys whole.
 */
#ifndef DSQOS_QUERY_WHOLE_KEYS_H
#define DSQOS_QUERY_WHOLE_KEYS_H

#include "catalog/query_catalog.h"

/* For a query that has just been stored, or whose stream has just been altered. */
extern void whole_keys_check(const QueryDef *def);

#endif
