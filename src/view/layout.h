/*
 * layout.h
 *		What a view keeps in its table, dsqos_store.query_<id>_results.
 *
 * Besides the columns that come from its SELECT, the table has
 *
 *		part	 a RowPart
 *		touched	 when a row or group was last written, for retain
 *		slice	 in a sliding view, the slice of the window that the row belongs to:
 *				 the time at which the slice ends, or a stream row's position
 *		pack	 in groups over a window of rows, the inputs of the states; see window_pack.c
 *		closes	 in a view that closes, when to look at an open row or group; null once it is closed
 *
 * A stored row is identified by its keys, part, slice, marks and arguments.
 */
#ifndef DSQOS_VIEW_LAYOUT_H
#define DSQOS_VIEW_LAYOUT_H

#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"

#define RESULTS_TABLE "results"
#define RESULTS_KEY_INDEX "results_key" /* finds a stored row by its identity */
#define RESULTS_DUE_INDEX "results_due" /* orders the rows by when they leave */
#define RESULTS_TOMBSTONE_INDEX "results_tombstones"
#define RESULTS_CLOSES_INDEX "results_closes"

#define MAX_VIEW_PARTS 32

/* A count(DISTINCT) beyond these is stored as other DISTINCT aggregates are. */
#define MAX_VALUE_SETS 16
#define MAX_COUNTS_PER_SET 63

/* A shallow copy of def that means that stored part, from 0. */
static inline QueryDef *
view_part(const QueryDef *def, int part)
{
	QueryDef *copy = palloc(sizeof(QueryDef));

	*copy = *def;
	copy->part = part;
	return copy;
}

/* What a name like those above is in the store, for the stored part that def means. */
static inline const char *
part_suffix(const QueryDef *def, const char *suffix)
{
	return def->part == 0 ? suffix : psprintf("part%d_%s", def->part, suffix);
}

/* The read side names a state by its column's number from 1, plus this for each earlier part. */
#define STATE_NUMBERS_PER_PART 10000

#define CLOSES_COLUMN "closes"
#define GROUPING_OUTPUT "grouping_" /* and a number: an output of "kept" that is not stored */
#define PACK_COLUMN "pack"
#define PART_COLUMN "part"
#define TOUCHED_COLUMN "touched"
#define SLICE_COLUMN "slot" /* its name in the tables of 0.1.0 */

typedef enum RowPart
{
	PART_RESULT,   /* a row or a group */
	PART_DISTINCT, /* a value that a group's DISTINCT aggregate has seen, or one of its inputs */
	PART_POSITION, /* only a slice: how many rows a window of rows had counted */
	PART_TOMBSTONE /* hides the values of a group that has expired; see tombstone.c */
} RowPart;

typedef enum ColumnRole
{
	COLUMN_KEY,
	COLUMN_VALUE,    /* stored as it comes */
	COLUMN_STATE,    /* of an aggregate */
	COLUMN_MARK,     /* true in the rows of one DISTINCT aggregate, else null */
	COLUMN_ARGUMENT, /* of the aggregate whose mark comes before it */
	COLUMN_COUNTED,  /* how many values of that count(DISTINCT) closing has freed */
	COLUMN_INPUT,    /* a row's value, for the aggregates that have no state; see group_inputs.c */
	COLUMN_OUTCOME   /* in a closed group, the result of the aggregate whose mark comes before it */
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
	bool is_ours;               /* it is a seat or breaks ties, and the SELECT does not have it */
	bool shows_order;           /* see order.c */
	bool per_row;               /* an input, or a mark, outcome or number that goes with them */
	Aggref *aggregate;          /* of a state, mark or argument */

	/* States of distinct counts; see value_set.c. */
	bool is_set;    /* the group's number in a set of values, whose argument is its expression */
	Oid value_type; /* of that set */
	Oid value_collation; /* likewise, as is comparison */
	bool is_count;       /* of the values in a set */
	int set;             /* which, as an index into columns */
} ViewColumn;

static inline bool
column_counts_set(const ViewColumn *column, int set)
{
	return column->is_count && column->set == set;
}

/* See kind_top.c. */
typedef struct TopLayout
{
	int places; /* for each key; 0 unless the other rows are dropped */
	bool with_ties;
	int nranks; /* those of the ORDER BY; the ranks after them break ties */
	int seat;   /* an index into columns */
	int turn;   /* likewise */
} TopLayout;

typedef struct ViewLayout
{
	const struct ViewKind *kind; /* see methods.h */
	const struct ViewWindow *window;
	int64 grain_us;    /* the length of a slice; 0 if each arrival time is its own */
	int retain_column; /* an index into columns, or -1 */
	int close_column;  /* likewise */
	int session_key;   /* likewise; the session's first and last time are the next two */
	TopLayout top;
	bool by_event_time;
	int32 rules;   /* the QUERY_LAYOUT_* that it follows */
	int nparts;    /* of the whole view */
	List *streams; /* OIDs of those that this part reads */
	int nkeys;
	int nvalues;
	int nsets; /* how many columns are is_set */
	bool has_marks;
	bool has_inputs;  /* some column is per_row */
	bool rolls_up;    /* the core has grouping sets */
	bool shows_order; /* one of its columns does */
	bool joins_streams;
	bool several_streams; /* joined, or in a UNION ALL */
	bool retains;         /* the view has retain */
	int ncolumns;
	ViewColumn *columns;
} ViewLayout;

typedef struct ViewShape
{
	ViewLayout layout;
	Query *core;                   /* as it was before the split; see find_split.c */
	List *expressions;             /* over core's FROM, one for each column of the layout */
	List *aggregates;              /* the core's, as written */
	const struct Running *running; /* what core's calls of running_value() stand for, or NULL */
	List *input_calls; /* for each per_row mark, its aggregate over Vars of the layout's columns */
	List *groupings;   /* the core's GROUPING() calls, which "kept" yields after those columns */

	/*
	 * The SELECT, reading "kept" where the core read its FROM.  Each of kept_entries is a subquery
	 * yet to be filled in, with one column for each of the layout's.
	 */
	Query *read;
	List *kept_entries;
} ViewShape;

#endif
