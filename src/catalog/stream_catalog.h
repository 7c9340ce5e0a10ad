/*
 * stream_catalog.h
 *		Reads and writes dsqos.stream.
 */
#ifndef DSQOS_CATALOG_STREAM_CATALOG_H
#define DSQOS_CATALOG_STREAM_CATALOG_H

#include "nodes/pg_list.h"

#include "catalog/descriptor.h"
#include "core/engine.h"

/* Which rows count as an update worth passing on. */
typedef struct UpdateRule
{
	List *key;         /* column names */
	char *column;      /* or NULL */
	double threshold;  /* on that column */
	bool relative;     /* update_change rather than update_delta */
	int64 interval_us; /* 0 for none */
} UpdateRule;

/* Which rows shedding falls on. */
typedef struct ShedRule
{
	char *keep_if;
	List *fair_key; /* column names */
	char *size_column;
	List *shed_key;
} ShedRule;

typedef struct DedupRule
{
	List *key; /* column names; NIL for none */
	int64 within_us;
} DedupRule;

/* What a row's time is, and how the watermark follows it. */
typedef struct TimeRule
{
	char *column; /* event_time, or NULL */
	int64 grace_us;
	bool by_data; /* the watermark ignores the clock */
	char *zone;   /* in which a column without one is read */
} TimeRule;

typedef struct StreamDef
{
	Oid stream;
	bool paused;
	FlowSpec qos;
	char *channel;
	char *weight_column;
	int64 max_backlog;
	bool wait_when_full;
	UpdateRule update;
	ShedRule shed;
	DedupRule dedup;
	TimeRule time;
	Oid changes_of; /* the view of a change stream */
	List *changes;  /* the kinds that it takes, or NIL for all */
} StreamDef;

/* A row keeps each option as it was given, which a StreamDef does not. */
extern CatalogRow *stream_row_default(Oid stream);
extern Oid stream_row_relation(const CatalogRow *row);

extern bool is_stream(Oid relid);
extern List *stream_catalog_oids(void);

/* Readers allocate in the current context, and return NULL for what is no stream. */
extern CatalogRow *stream_catalog_row(Oid stream);
extern StreamDef *stream_catalog_get(Oid stream);
extern List *stream_catalog_all(void); /* of StreamDef */
extern StreamDef *stream_row_decode(const CatalogRow *row);

/* Writers check no rights.  They tell the workers when the transaction commits. */
extern void stream_catalog_store(const CatalogRow *row);
extern void stream_catalog_delete(Oid stream);

/* Inserts a row for a table that may have rows, and starts no worker. */
extern void stream_catalog_restore(const CatalogRow *row);

/* Brings the row's copy up to date, which stream_catalog_store() does itself.  See schema_copy.h.
 */
extern void stream_catalog_copy(Oid stream);

/* Whether it is the change stream through which a query reads a view.  See query/view_readers.h. */
extern bool stream_is_input(Oid stream);

/* The view of such an input, and any other stream itself. */
extern Oid stream_as_named(Oid stream);

/* For messages: the name alone, or the number if the table has gone. */
extern char *stream_name(Oid stream);

/* If not, its watermark is slot_complete_through(). */
static inline bool
stream_has_own_time(const StreamDef *def)
{
	return def->time.column != NULL || OidIsValid(def->changes_of);
}

static inline bool
update_rule_filters(const UpdateRule *rule)
{
	return rule->column != NULL || rule->interval_us > 0;
}

#endif
