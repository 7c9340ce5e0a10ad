/*
 * whole_keys.h
 *		Refuses a query that would be wrong on a sample, unless its streams keep or shed keys whole.
 */
#ifndef DSQOS_QUERY_WHOLE_KEYS_H
#define DSQOS_QUERY_WHOLE_KEYS_H

#include "catalog/query_catalog.h"

/* For a query that has just been stored, or whose stream has just been altered. */
extern void whole_keys_check(const QueryDef *def);

/*
 * Raises an error unless the stream loses nothing, or only by a shed_key among these columns.
 * what names the part of the query that needs it, such as "sessions".
 */
extern void whole_keys_require(const QueryDef *def, Oid stream, const Bitmapset *key_attnos,
							   const char *what);

#endif
