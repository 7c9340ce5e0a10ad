/*
 * trim.h
 *		Removes the rows that have left a join's windows.
 *
 * The caller holds the batch lock of the query's streams.
 */
#ifndef DSQOS_JOIN_TRIM_H
#define DSQOS_JOIN_TRIM_H

#include "datatype/timestamp.h"

#include "catalog/query_catalog.h"

/* Lets the next trim of these Windows delete so many more rows. */
extern void trim_note_entered(const QueryDef *def, List *windows, int64 rows);

/* The join's part of query_upkeep(). */
extern TimestampTz trim_upkeep(const QueryDef *def, TimestampTz now);

#endif
