/*
 * query_catalog.h
 *		Reads and writes dsqos.query.
 *
 * A query's analysed statement is the body of the SQL function
 * dsqos_store.query_<id>(), which nothing calls.  The server thereby tracks its
 * dependencies and owner, follows renames, and dumps it with its names pinned.
 * Whatever else a query stores is a relation named dsqos_store.query_<id>_*.
 */
#ifndef DSQOS_CATALOG_QUERY_CATALOG_H
#define DSQOS_CATALOG_QUERY_CATALOG_H

#include "datatype/timestamp.h"
#include "fmgr.h"
#include "nodes/pg_list.h"
#include "utils/array.h"

#define STORE_SCHEMA "dsqos_store"

/*
 * What a query stores is derived from its statement, by rules that a later version may improve.
 * So each query records the rules that it was created or last reset under.
 */
#define QUERY_LAYOUT_FIRST 1  /* that of 0.1.0, whose catalog has no column for it */
#define QUERY_LAYOUT_SECOND 2 /* see src/view/README.md */
#define QUERY_LAYOUT_NEWEST QUERY_LAYOUT_SECOND

typedef struct QueryDef
{
	int32 id;
	Oid view;      /* InvalidOid for an action */
	bool new_view; /* it is being defined as a view, and view may not be set yet */
	char *schema;  /* a view's are those that it has now */
	char *name;
	char *sql;           /* as given, for display */
	ArrayType *settings; /* name=value, as ProcessGUCArray takes them */
	List *sources;       /* OIDs of the streams read, each once */
	List *targets;       /* OIDs of the relations written, each once */
	int64 window_us;     /* 0 for none, here and below */
	int64 window_rows;
	int64 retain_us;
	char *retain_column;
	char *close_column;
	Interval *close_after;
	int64 session_gap_us;
	bool by_event_time;   /* one of its streams had a time of its own when it was created */
	bool holds_rows;      /* some of its results come only once the watermark passes their rows */
	List *change_streams; /* OIDs of the streams whose changes_of is this view */
	int32 layout;         /* the QUERY_LAYOUT_* in which it stores its state */
	char *failure_state;  /* SQLSTATE and message while it is marked failed, else NULL */
	char *failure;
	Oid function; /* found by name, not stored; InvalidOid if it is gone */
	Oid owner;    /* the function's */
	int part;     /* which of a view's stored parts is meant; see view/parts.h */
} QueryDef;

/* Whether it goes by a watermark, and so can have stragglers.  See stream/frontier.h. */
static inline bool
query_is_timed(const QueryDef *def)
{
	return def->close_column != NULL || def->session_gap_us > 0 || def->holds_rows ||
		   (def->by_event_time && (def->window_us > 0 || def->retain_column != NULL));
}

/* Whether a move of its watermark can give it work. */
static inline bool
query_follows_watermark(const QueryDef *def)
{
	return query_is_timed(def) || def->change_streams != NIL;
}

/* The relations that its statement writes, and its change streams. */
static inline List *
query_outputs(const QueryDef *def)
{
	return list_concat_copy(def->targets, def->change_streams);
}

/* For a new query: default options, and query_newest_layout(). */
extern void query_set_defaults(QueryDef *def);

/* Takes and checks the options that a call gives or resets. */
extern void query_apply_options(QueryDef *def, FunctionCallInfo fcinfo, bool is_view);

/* QUERY_LAYOUT_NEWEST, unless the installed catalog has no column to record it in. */
extern int32 query_newest_layout(void);

/* Readers see the latest committed state, and allocate in the current context. */
extern QueryDef *query_catalog_get(int32 id); /* NULL if there is none */
extern QueryDef *query_catalog_by_view(Oid view);
extern QueryDef *query_catalog_in_schema(Oid schema, const char *name);
extern List *query_catalog_reading(Oid stream); /* in order of id */
extern List *query_catalog_all(void);

/* Resolves a name as a table's is resolved.  Raises an error unless missing_ok. */
extern QueryDef *query_catalog_lookup(const char *qualified_name, bool missing_ok);

/* Hashes that tell whether a measurement is of a query, or a list of QueryDef, as it is now. */
extern uint32 query_version(const QueryDef *def);
extern uint32 queries_version(List *defs);

/* Quoted, and qualified unless the search path finds it. */
extern char *query_display_name(const QueryDef *def);

/* Writers check no rights.  They tell the workers when the transaction commits. */
extern int32 query_catalog_next_id(void);
extern void query_catalog_insert(const QueryDef *def);
extern void query_catalog_update(const QueryDef *def);
extern void query_catalog_delete(const QueryDef *def); /* its dead letters too */

/* Brings the row's copy up to date, which the writers do themselves.  See schema_copy.h. */
extern void query_catalog_copy(int32 id);

/* NULL if its function has no copy, or that names a relation that does not exist. */
extern QueryDef *query_catalog_from_copy(int32 id);

/* Inserts that, if there is one, and starts no worker. */
extern bool query_catalog_restore(int32 id);

/* For each query's function that has no row, a QueryDef with its id, function, owner and name. */
extern List *query_catalog_orphans(void);

/* The number in "query_<id>", or 0 for any other name. */
extern int32 query_id_in_name(const char *name);

#endif
