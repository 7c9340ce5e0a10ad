/*
 * gap_rows.h
 *		Reads a row's time and key in the same way for noting a gap and for testing against one.
 */
#ifndef DSQOS_JOIN_GAP_ROWS_H
#define DSQOS_JOIN_GAP_ROWS_H

#include "catalog/query_catalog.h"
#include "join/pattern.h"
#include "stream/batch.h"
#include "stream/columns.h"

/* Reads the time and one key from the rows of a batch. */
typedef struct RowReader
{
	TimeColumn time;
	RowKey key;
	uint64 seed;
} RowReader;

/* NULL if the query goes by the stream's arrivals. */
extern const TimeRule *gap_time_rule(const QueryDef *def, Oid stream);

/* Never 0, which stands for no columns. */
extern uint32 gap_columns_hash(List *names);

extern List *gap_paired_names(const JoinSides *sides, int side);

extern RowReader gap_row_reader(const QueryDef *def, Oid stream, List *key_names, uint64 seed);

extern uint64 gap_row_key(const RowReader *reader, TupleTableSlot *row);

#endif
