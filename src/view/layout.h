/*
 * layout.h
 *		What a view keeps in its table, dsqos_store.query_<id>_results.
 *
 * Besides the columns that come from its SELECT, the table has
 *
 *		part	 a RowPart
 *		touched	 when a row or group was last written, for retain
 *		slot	 in a sliding view, the slice of the window that the row belongs to:
 *				 the time at which the slice ends, or a stream row's number
 *
 * A stored row is identified by its keys, part, slot, marks and arguments.
 */
#ifndef DSQOS_VIEW_LAYOUT_H
#define DSQOS_VIEW_LAYOUT_H

#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"

#define RESULTS_TABLE "results"
#define RESULTS_KEY_INDEX "results_key" /* finds a stored row by its identity */
#define RESULTS_DUE_INDEX "results_due" /* orders the rows by when they leave */

#define PART_COLUMN "part"
#define TOUCHED_COLUMN "touched"
#define SLOT_COLUMN "slot"

typedef enum ViewKind
{
	VIEW_ROWS,   /* every row that the SELECT yields */
	VIEW_LATEST, /* DISTINCT and DISTINCT ON: one row for each key */
	VIEW_GROUPS  /* the aggregates' states for each key */
} ViewKind;

typedef enum Sliding
{
	SLIDING_NONE,
	SLIDING_TIME,
	SLIDING_ROWS
} Sliding;

typedef enum RowPart
{
	PART_RESULT,   /* a row or a group */
	PART_DISTINCT, /* a value that one of a group's DISTINCT aggregates has seen */
	PART_POSITION  /* only a slot: how many rows a window of rows had counted */
} RowPart;

typedef enum ColumnRole
{
	COLUMN_KEY,
	COLUMN_VALUE,   /* stored as it comes */
	COLUMN_STATE,   /* of an aggregate */
	COLUMN_MARK,    /* true in the rows of one DISTINCT aggregate, else null */
	COLUMN_ARGUMENT /* of the aggregate whose mark comes before it */
} ColumnRole;

typedef struct ViewColumn
{
	ColumnRole role;
	NameData name;
	Oid type; /* as stored */
	int32 typmod;
	Oid collation;
	SortGroupClause comparison; /* of a key or an argument, or a value that DISTINCT ON ranks by */
	int rank;                   /* such a value's place in the ORDER BY, from 1; else 0 */
	Aggref *aggregate;          /* of a state, mark or argument */
} ViewColumn;

typedef struct ViewLayout
{
	ViewKind kind;
	Sliding sliding;
	int64 grain_us;    /* the length of a slice; 0 if each arrival time is its own */
	int retain_column; /* an index into columns, or -1 */
	int nkeys;
	bool has_marks;
	int ncolumns;
	ViewColumn *columns;
} ViewLayout;

/* The stored view's layout, in the current memory context. */
extern ViewLayout *view_layout_get(const QueryDef *def);

#endif
