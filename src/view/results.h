/*
 * results.h
 *		Finds, writes and deletes the rows of a view's table.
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

/* NULL while a restore has yet to create the table's indexes, and so perhaps to load its rows. */
extern Results *results_open(const QueryDef *def, const ViewLayout *layout);
extern void results_close(Results *results);

/* A slot that results_close() frees. */
extern TupleTableSlot *results_make_row(Results *results, const TupleTableSlotOps *kind);

/* Equal for rows of the same identity. */
extern uint64 results_hash(const Results *results, TupleTableSlot *row); /* of any session */
extern bool results_same(Results *results, TupleTableSlot *a, TupleTableSlot *b);
extern bool results_same_but_session(Results *results, TupleTableSlot *a, TupleTableSlot *b);
extern bool results_same_keys(Results *results, TupleTableSlot *a, TupleTableSlot *b);

/* What key_index holds for row.  It lasts until the next write or search. */
extern void results_key_entry(Results *results, TupleTableSlot *row, Datum *values, bool *nulls);

/* Fetches whatever live row is at a remembered place into results->found. */
extern bool results_fetch(Results *results, ItemPointer hint);

/* Looks for the stored row with row's identity, first at hint if that is not NULL. */
extern bool results_find(Results *results, TupleTableSlot *row, ItemPointer hint);

/* Looks for the nearest session with row's keys: from row's own backwards, or forwards after it. */
extern bool results_find_session(Results *results, TupleTableSlot *row, ScanDirection direction);

/* False only if no top row has row's keys.  It costs less than a search. */
extern bool results_may_have_seats(Results *results, TupleTableSlot *row);

/* Look for the top rows with row's keys, in the order of their seats, from seat on. */
extern bool results_find_seat(Results *results, TupleTableSlot *row, int seat);
extern bool results_next_seat(Results *results, TupleTableSlot *row);

/* How many columns of key_index are the same for all of a group's distinct values. */
extern int results_values_prefix(const Results *results);

/* A sweep over the distinct values of a group.  It may also meet those of others. */
extern Sweep *results_sweep_values(Results *results, TupleTableSlot *group, SweepPlace *place,
								   Allowance *allowance);

/* A row with only the group's keys and time of touching.  The caller drops it. */
extern TupleTableSlot *results_row_of_group(const Results *results, TupleTableSlot *group,
											RowPart part);

/* Both leave the new version's place in row->tts_tid. */
extern void results_insert(Results *results, TupleTableSlot *row);
extern void results_replace(Results *results, TupleTableSlot *stored, TupleTableSlot *row);

/*
 * Inserts a row that nothing will look for before results_flush(), and then tells changes.c of it.
 * So it does tid_cache.c, unless hash is 0.
 */
extern void results_append(Results *results, TupleTableSlot *row, uint64 hash);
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
