/*
 * window.h
 *		The recent rows that a join of streams remembers.
 *
 * The caller holds the batch lock of the query's streams.
 */
#ifndef DSQOS_JOIN_WINDOW_H
#define DSQOS_JOIN_WINDOW_H

#include "datatype/timestamp.h"
#include "join/window_columns.h"
#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"
#include "join/bundle.h"
#include "join/join.h"
#include "rewrite/reads.h"

/* For store_find(): the table of gaps.h, which every JoinPattern but an inner join has. */
#define WINDOW_GAPS_SUFFIX "window_gaps"

typedef struct Window
{
	int number; /* its read's index; for a timeline, MAX_JOIN_READS + its source's */
	Oid stream;
	Oid table;
	Oid position_index;
	Oid arrival_index; /* of a timeline */
	Oid time_index;    /* if window_follows_watermark() */
	bool bundled;
	BundleRules bundle_rules; /* if so */
} Window;

/* Whether the query has window tables, that is, whether it joins streams. */
extern bool window_exists(const QueryDef *def);

/* Whether they are those of an outer, semi, anti or as-of join. */
extern bool window_serves_pattern(const QueryDef *def);

/* How long after the watermark passes a row its unmatched result may still come. */
extern int64 window_result_delay_us(const QueryDef *def);

/* Whether its windows are trimmed by its watermark, so that a row behind that is a straggler. */
static inline bool
window_follows_watermark(const QueryDef *def)
{
	return def->window_us > 0 && (def->by_event_time || def->holds_rows);
}

/* The query's Windows, in the order of its reads. */
extern List *window_list(const QueryDef *def);

/* The OIDs of the indexes on its keys' hashes, as far as a restore has made them. */
extern List *window_key_indexes(const Window *window);

/* For window_rows: the tables of timeline.h, in the order of the query's sources. */
extern List *window_timelines(const QueryDef *def);

/* For store_find(): the names of a read's window, and of a source's timeline. */
extern char *window_suffix(int read_index, int source_index);
extern char *window_suffix_of(const Read *read, List *sources);
extern char *window_timeline_suffix(int source_index);

/* Both raise a transient error if the table has no index yet. */
extern Window *window_describe(const QueryDef *def, const char *suffix, int number, Oid stream);
extern Window *window_find_timeline(const QueryDef *def, int source_index, Oid stream);

/* One of read->columns, and the hash of one of read->keys, with the window's table as entry 1. */
extern Var *window_column(const Read *read, int column);
extern Expr *window_key_hash(const Read *read, const JoinKey *key);

/* The column that window_time goes by. */
extern Var *window_time_column(const Read *read);

/* The columns of the read's window, without any arrays for bundles. */
extern int window_width(const Read *read);

/* Whether the table has them, even if it no longer fits its read. */
extern bool window_table_has_arrays(Oid table);

extern bool window_table_fits(Oid table, const Read *read);

#endif
