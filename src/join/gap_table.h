/*
 * gap_table.h
 *		The tables that hold a join's gaps, and that show whether a crash has made one.
 */
#ifndef DSQOS_JOIN_GAP_TABLE_H
#define DSQOS_JOIN_GAP_TABLE_H

#include "storage/itemptr.h"

#include "catalog/query_catalog.h"

typedef enum GapCause
{
	GAP_SHED,
	GAP_FAILED, /* or erased */
	GAP_LOST,
	GAP_JUST_LOST /* the stream has had no row since, which would show how far it had got */
} GapCause;

typedef struct Gap
{
	int read_index;
	GapCause cause;
	TimestampTz first;
	TimestampTz last;
	double chance; /* the lowest that a row had */
	uint32
		key_columns; /* gap_columns_hash() of the shed_key, or of the failed row's paired columns */
	uint64 key_hash; /* of the failed row's paired columns */
	ItemPointerData tid;
} Gap;

typedef enum CrashState
{
	CRASH_NONE,
	CRASH_UNNOTED,  /* there has been one, and it has no gaps yet */
	CRASH_UNBOUNDED /* there may be a GAP_JUST_LOST */
} CrashState;

extern List *gaps_tables(const QueryDef *def);

/* Creates or drops the tables. */
extern void gaps_rebuild(const QueryDef *def, bool wanted, bool keep);

extern List *gap_table_load(const QueryDef *def);
extern void gap_table_add(const QueryDef *def, Gap gap);
extern void gap_table_remove(const QueryDef *def, Gap *gap);

extern CrashState crash_state_get(const QueryDef *def);
extern void crash_state_set(const QueryDef *def, CrashState state);

#endif
