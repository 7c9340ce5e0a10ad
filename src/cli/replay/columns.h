/*
 * columns.h
 *		Decides what goes into each column of the target, and writes rows for COPY.
 */
#ifndef DSQOS_CLI_REPLAY_COLUMNS_H
#define DSQOS_CLI_REPLAY_COLUMNS_H

#include "cli/buffer.h"
#include "cli/connection.h"
#include "cli/replay/schedule.h"

typedef struct Columns Columns;

typedef enum FillKind
{
	FILL_SEQUENCE,
	FILL_KEY,
	FILL_SENT,
	FILL_DUE,
	FILL_CONSTANT
} FillKind;

/* A column that the producer fills itself. */
typedef struct Fill
{
	FillKind kind;
	const char *column;
	const char *constant;
} Fill;

typedef struct ColumnOptions
{
	Fill *fills;
	int fill_count;
	int64_t keys; /* FILL_KEY draws from 1 to this */
	uint64_t seed;
	DateOrder date_order;
} ColumnOptions;

/* The trace may be NULL.  Ends the program if the table or a column is missing. */
extern Columns *columns_open(PGconn *connection, const char *table, Trace *trace,
							 const ColumnOptions *options);
extern void columns_close(Columns *columns);

/* Reads the trace once, and has the server parse the dates that moment_parse() cannot. */
extern void columns_read_dates(Columns *columns, PGconn *connection);

/* A TraceVisitor that ends the program on a value that does not suit its column. */
extern void columns_check(const TraceRow *row, void *columns);

/* The table's name, quoted. */
extern const char *columns_table(const Columns *columns);

/* NULL when every column takes its default, which COPY cannot say. */
extern const char *columns_copy_statement(const Columns *columns);

/* Call before each batch.  Both times count from 1970. */
extern void columns_set_clock(Columns *columns, int64_t start_us, int64_t sent_us);

/* Appends the schedule's next row in COPY's text format. */
extern void columns_write(Columns *columns, const Schedule *schedule, Buffer *out);

#endif
