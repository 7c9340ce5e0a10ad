/*
 * stream_catalog.h
 *		Reads and writes dsqos.stream.
 */
#ifndef DSQOS_CATALOG_STREAM_CATALOG_H
#define DSQOS_CATALOG_STREAM_CATALOG_H

#include "nodes/pg_list.h"

#include "core/engine.h"

/* The table's columns.  SQL functions take the options in this order too. */
typedef enum StreamColumn
{
	STREAM_RELATION,
	STREAM_PAUSED,
	STREAM_DEADLINE,
	STREAM_MAX_LOSS,
	STREAM_PRIORITY,
	STREAM_ON_MISS,
	STREAM_CHANNEL,
	STREAM_WEIGHT_COLUMN,
	STREAM_BATCH_TIMEOUT,
	STREAM_MAX_BACKLOG,
	STREAM_ON_FULL,
	STREAM_UPDATE_KEY,
	STREAM_UPDATE_COLUMN,
	STREAM_UPDATE_CHANGE,
	STREAM_UPDATE_DELTA,
	STREAM_UPDATE_INTERVAL,
	STREAM_MIN_FREQUENCY,
	STREAM_LOSS_STEP,
	STREAM_FREQUENCY_STEP,
	STREAM_STEP_MODE,
	STREAM_COLUMNS
} StreamColumn;

#define STREAM_FIRST_OPTION STREAM_DEADLINE
#define STREAM_OPTIONS (STREAM_COLUMNS - STREAM_FIRST_OPTION)

typedef struct StreamRow
{
	Datum values[STREAM_COLUMNS];
	bool nulls[STREAM_COLUMNS];
} StreamRow;

/* Which rows count as an update worth passing on. */
typedef struct UpdateRule
{
	List *key;         /* column names */
	char *column;      /* or NULL */
	double threshold;  /* on that column */
	bool relative;     /* update_change rather than update_delta */
	int64 interval_us; /* 0 for none */
} UpdateRule;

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
} StreamDef;

extern bool is_stream(Oid relid);
extern List *stream_catalog_oids(void);

/* Readers allocate in the current context, and return NULL for what is no stream. */
extern StreamRow *stream_catalog_row(Oid stream);
extern StreamDef *stream_catalog_get(Oid stream);
extern List *stream_catalog_all(void); /* of StreamDef */
extern StreamDef *stream_row_decode(const StreamRow *row);

/* Writers check no rights.  They tell the workers when the transaction commits. */
extern void stream_catalog_store(StreamRow *row);
extern void stream_catalog_delete(Oid stream);

/* For messages: the name alone, or the number if the table has gone. */
extern char *stream_name(Oid stream);

static inline bool
update_rule_filters(const UpdateRule *rule)
{
	return rule->column != NULL || rule->interval_us > 0;
}

#endif
