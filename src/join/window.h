/*
 * window.h
 *		The recent rows that a join of streams remembers.
 *
 * The caller holds the batch lock of the query's streams.
 */
#ifndef DSQOS_JOIN_WINDOW_H
#define DSQOS_JOIN_WINDOW_H

#include "datatype/timestamp.h"
#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"
#include "join/join.h"
#include "rewrite/reads.h"

/* A window table has these columns, and then its read's.  A timeline's has the first two. */
#define WINDOW_POSITION_ATTNO 1
#define WINDOW_ARRIVAL_ATTNO 2
#define WINDOW_WEIGHT_ATTNO 3
#define WINDOW_OWN_COLUMNS 3

typedef struct Window
{
	int number; /* its read's index; for a timeline, MAX_JOIN_READS + its source's */
	Oid stream;
	Oid table;
	Oid position_index;
	Oid arrival_index; /* of a timeline */
} Window;

/* Whether the query has window tables, that is, whether it joins streams. */
extern bool window_exists(const QueryDef *def);

/* The query's Windows, in the order of its reads. */
extern List *window_list(const QueryDef *def);

/* For window_rows: the tables of timeline.h, in the order of the query's sources. */
extern List *window_timelines(const QueryDef *def);

/* For store_find(): the names of a read's window, and of a source's timeline. */
extern char *window_suffix(int read_index, int source_index);
extern char *window_suffix_of(const Read *read, List *sources);
extern char *window_timeline_suffix(int source_index);

/* Both raise a passing error if the table has no index yet. */
extern Window *window_describe(const QueryDef *def, const char *suffix, int number, Oid stream);
extern Window *window_find_timeline(const QueryDef *def, int source_index, Oid stream);

/* One of read->columns, and the hash of one of read->keys, with the window's table as entry 1. */
extern Var *window_column(const Read *read, int column);
extern Expr *window_key_hash(const Read *read, const JoinKey *key);

extern bool window_table_fits(Oid table, const Read *read);

#endif
