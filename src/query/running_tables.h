/*
 * running_tables.h
 *		Lays out, creates and drops the tables of a running window.
 *
 * Both tables of running_state.h start with the key, and end with the functions' columns.
 */
#ifndef DSQOS_QUERY_RUNNING_TABLES_H
#define DSQOS_QUERY_RUNNING_TABLES_H

#include "rewrite/running_windows.h"

/* The columns that follow the key. */
enum
{
	KEY_CHECK_FROM,
	KEY_TIME,
	KEY_AT,
	KEY_LAST,
	KEY_FORGOTTEN,
	KEY_FRAME_START,
	KEY_FIRST_STORED,
	KEY_OWN_COLUMNS
};

enum
{
	ROW_NUMBER,
	ROW_AT,
	ROW_OWN_COLUMNS
};

/* Creates whatever of the tables and indexes is missing. */
extern void running_state_create(const QueryDef *def, const RunningWindow *window, int index);

extern void running_state_drop(const QueryDef *def, int index);

/* The window's table of rows, or else of keys.  InvalidOid if it has none. */
extern Oid running_state_table(const QueryDef *def, int index, bool rows);

/* What each column of that table holds, over window->inputs.  NULL for dsqos's own. */
extern List *running_state_contents(const RunningWindow *window, bool rows);

extern Aggref *running_aggregate(const RunningFunction *function);

extern bool running_has_key_state(const RunningWindow *window, const RunningFunction *function);

extern bool running_has_row_state(const RunningWindow *window, const RunningFunction *function);

extern int running_stored_inputs(const RunningWindow *window, const RunningFunction *function);

extern char *running_suffix(int index, const char *part);

#endif
