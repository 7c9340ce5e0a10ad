/*
 * running_windows.h
 *		Takes the window functions that can be computed in time order out of a statement.
 *
 * Each becomes a call of dsqos.running_value(), which fetches what query/running.c has computed
 * for the row's position.  What is left treats each row by itself.
 */
#ifndef DSQOS_REWRITE_RUNNING_WINDOWS_H
#define DSQOS_REWRITE_RUNNING_WINDOWS_H

#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"

#define MAX_RUNNING_WINDOWS 16

/* The columns of a window's inputs: these, its keys, its tie-breakers, its functions' inputs. */
enum
{
	INPUT_POSITION,
	INPUT_TIME,
	INPUT_AT, /* the event_time column as it is, with or without a zone */
	INPUT_FIRST_KEY
};

typedef enum RunningKind
{
	RUNNING_ROW_NUMBER,
	RUNNING_LAG,
	RUNNING_AGGREGATE
} RunningKind;

typedef struct RunningFunction
{
	RunningKind kind;
	WindowFunc *call;
	int number;      /* among those of all windows */
	int first_input; /* lag's value and any default, or an aggregate's arguments and any FILTER */
	int ninputs;
	int64 lag;
	bool combines; /* its states can be stored and added together */
} RunningFunction;

typedef enum FrameStart
{
	FRAME_UNBOUNDED,
	FRAME_ROWS,
	FRAME_RANGE,
	FRAME_FIRST_PEER
} FrameStart;

typedef struct RunningWindow
{
	Query *inputs; /* for each row, in the order of keys, time, tie-breakers and position */
	int nkeys;
	List *keys;        /* as written */
	int ntie_breakers; /* what follows the time in ORDER BY */
	List *key_columns; /* the attribute numbers of the keys that are columns of the stream */
	List *functions;   /* RunningFunctions */
	FrameStart start;
	Const *offset;
	Oid in_range;
	bool with_peers; /* an aggregate's frame ends at the row's last peer */
} RunningWindow;

typedef struct Running
{
	Query *statement;
	Oid stream;
	List *windows; /* each after any whose values it uses */
} Running;

/* NULL if the statement has no such function.  Leaves query as it was, and takes no lock. */
extern Running *running_find(const QueryDef *def, const Query *query);

/* What a query runs in place of its statement, which may be that statement. */
extern Query *running_statement(const QueryDef *def, Query *query);

/* The columns of the stream that every window has among its keys. */
extern List *running_key_columns(const Running *running);

static inline Expr *
running_input(const RunningWindow *window, int index)
{
	return list_nth_node(TargetEntry, window->inputs->targetList, index)->expr;
}

#endif
