/*
 * query_stats.h
 *		What the statistics views and dsqos.health() both report of queries.
 */
#ifndef DSQOS_API_QUERY_STATS_H
#define DSQOS_API_QUERY_STATS_H

#include "catalog/query_catalog.h"

extern bool may_see_query(const QueryDef *def);
extern int64 query_dead_letters(const QueryDef *def);
extern const char *query_last_error(const QueryDef *def); /* or NULL */

#endif
