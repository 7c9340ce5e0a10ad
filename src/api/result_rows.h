/*
 * result_rows.h
 *		Builds the rows of a function's result, a value at a time.
 */
#ifndef DSQOS_API_RESULT_ROWS_H
#define DSQOS_API_RESULT_ROWS_H

#include "fmgr.h"
#include "nodes/execnodes.h"

#define MAX_RESULT_COLUMNS 40

typedef struct ResultRows
{
	TupleDesc desc;         /* the columns that the SQL function declares */
	Tuplestorestate *store; /* NULL for a function that returns one row */
	int filled;
	Datum values[MAX_RESULT_COLUMNS];
	bool nulls[MAX_RESULT_COLUMNS];
} ResultRows;

extern ResultRows *result_begin(FunctionCallInfo fcinfo);
extern ResultRows *result_begin_one(FunctionCallInfo fcinfo); /* for one row, not a set */

extern void result_datum(ResultRows *rows, Datum value, bool present);
extern void result_int(ResultRows *rows, int64 value); /* bigint */
extern void result_float(ResultRows *rows, double value);
extern void result_bool(ResultRows *rows, bool value);
extern void result_text(ResultRows *rows, const char *value); /* NULL for null */
extern void result_time(ResultRows *rows, TimestampTz time);  /* null for DT_NOBEGIN */
extern void result_interval(ResultRows *rows, int64 us, bool present);

/* Values past the columns declared are left out, so an earlier version's script still works. */
extern void result_end_row(ResultRows *rows);
extern Datum result_end_one(ResultRows *rows);

#endif
