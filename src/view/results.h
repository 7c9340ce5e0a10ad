/*
 * results.h
 *		Opens a view's table, and writes and deletes its rows.
 *
 * The batch lock makes the caller the table's only writer, so rows are read with SnapshotSelf
 * and never locked.  A "row" here is a slot with the table's descriptor.
 */
#ifndef DSQOS_VIEW_RESULTS_H
#define DSQOS_VIEW_RESULTS_H

#include "access/genam.h"
#include "datatype/timestamp.h"
#include "nodes/execnodes.h"
#include "utils/timestamp.h"

#include "catalog/sweep.h"
#include "view/methods.h"

typedef struct Results
{
	const QueryDef *def;
	const ViewLayout *layout;
	Relation table;

	/* Positions in a row, from 0; -1 for a column that this view lacks. */
	int *columns; /* the layout's */
	int part;
	int touched;
	int slice;
	int closes;
	int due; /* slice, touched or the retain_column: whichever says when a row leaves */

	Oid due_type;
	TimestampTz acted_on; /* the last watermark that closing or expiry has gone by */
	int64 span_us;        /* how long after its due column's time a row leaves */

	Relation key_index; /* NULL where the view needs none */
	Relation due_index;
	Relation closes_index;
	Relation tombstone_index;
	int tombstones;
	TimestampTz hidden_through; /* the latest of their times, if there are any */
	TupleTableSlot *found;      /* what results_find() last found */
	struct Changes *changes;    /* NULL unless a change stream wants them */

	/* Private. */
	EState *executor;
	ResultRelInfo *target;
	IndexInfo *key_info;
	ScanKey key_template;
	IndexScanDesc key_scan;
	struct BtreeCursor *key_cursor; /* these three are NULL until they are needed */
	struct IndexWriter *indexes;
	struct BulkInsert *appended;
	bool may_update;
	FmgrInfo *equalities; /* for each of the layout's columns that identifies a row */
	BlockNumber nblocks;
} Results;

static inline bool
column_identifies(const ViewColumn *column)
{
	return column->role != COLUMN_VALUE && column->role != COLUMN_STATE &&
		   column->role != COLUMN_COUNTED && column->role != COLUMN_INPUT &&
		   column->role != COLUMN_OUTCOME;
}

static inline NullableDatum
row_get(const TupleTableSlot *row, int position)
{
	return (NullableDatum){row->tts_values[position], row->tts_isnull[position]};
}

static inline void
row_put(TupleTableSlot *row, int position, NullableDatum value)
{
	row->tts_values[position] = value.value;
	row->tts_isnull[position] = value.isnull;
}

/* Fills a virtual slot from a deformed row, into which it then points. */
static inline void
row_put_all(TupleTableSlot *row, const TupleTableSlot *from)
{
	ExecStoreAllNullTuple(row);
	for (int i = 0; i < from->tts_nvalid; i++)
		row_put(row, i, row_get(from, i));
}

/* NULL while a restore has yet to create the table's indexes, and so perhaps to load its rows. */
extern Results *results_open(const QueryDef *def, const ViewLayout *layout);
extern void results_close(Results *results);

/* A slot that results_close() frees. */
extern TupleTableSlot *results_make_row(Results *results, const TupleTableSlotOps *kind);

/* A row with only the group's keys and time of touching.  The caller drops it. */
extern TupleTableSlot *results_row_of_group(const Results *results, TupleTableSlot *group,
											RowPart part);

/* Both leave the new version's place in row->tts_tid. */
extern void results_insert(Results *results, TupleTableSlot *row);
extern void results_replace(Results *results, TupleTableSlot *stored, TupleTableSlot *row);

/* Inserts the rows that merge_append() has put off. */
extern void results_flush(Results *results);

/* Call it before changing a row in any table: a command cannot change one that it wrote itself. */
extern void results_step_past_writer(TupleTableSlot *stored);

extern void results_delete(Results *results, TupleTableSlot *stored);

/* The time by which rows have left: the clock's, or acted_on. */
extern TimestampTz results_now(const Results *results);

/* When row leaves a view that goes by time, or DT_NOEND. */
extern TimestampTz results_expiry(const Results *results, TupleTableSlot *row);
extern TimestampTz results_expiry_of(const Results *results, NullableDatum due);

#endif
