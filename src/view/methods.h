/*
 * methods.h
 *		What differs between kinds of view, and between the windows that one can slide over.
 */
#ifndef DSQOS_VIEW_METHODS_H
#define DSQOS_VIEW_METHODS_H

#include "nodes/plannodes.h"

#include "stream/batch.h"
#include "view/layout.h"

struct Merge;
struct Results;
struct Splitter;

/* How the rows that a view's statement yields are stored. */
typedef struct ViewKind
{
	const char *holds; /* alter_query() can keep results only while this stays the same */
	bool keyed;        /* a stored row is found by its identity, and updated */
	bool aggregated;   /* the select list is computed from keys and aggregates, on reading */

	/* Adds the layout's columns, and restates read, a copy of the core, over them. */
	void (*split)(struct Splitter *splitter, Query *read);

	/* Stores one row that the statement has yielded. */
	void (*merge_row)(struct Merge *merge, const TupleTableSlot *input);

	/* The rest are optional. */

	/* Makes the statement yield one row for each value of keys, which are SortGroupClauses. */
	void (*reduce)(Query *write, const ViewLayout *layout, List *keys);
	void (*adjust_plan)(const ViewLayout *layout, PlannedStmt *statement);

	/* Around all of a batch's calls of merge_row. */
	void (*merge_begin)(struct Merge *merge);
	void (*merge_end)(struct Merge *merge);

	/* Deletes or hides the rows that a group has besides its own, and returns the work done. */
	int64 (*remove_dependents)(struct Results *results, TupleTableSlot *group);

	/* Whether a reader has to add up several stored rows, or none, to get one group. */
	bool (*regroups)(const ViewLayout *layout);
} ViewKind;

/* Runs a view's statement on a batch whose positions follow last_position, and merges its rows. */
typedef int64 (*ViewWriter)(struct Results *results, Batch *batch, int64 last_position);

/* Which of a view's stored rows count.  All zeroes is every one: the view does not slide. */
typedef struct ViewWindow
{
	Oid slice_type;
	bool slice_per_row; /* so no batch meets a slice of an earlier one */

	/* Over the core's FROM: the row's slice, less the layout's grain_us. */
	Expr *(*slice_of_row)(const ViewLayout *layout);

	/* Given a stored row's slice and part: whether a reader sees the row. */
	Expr *(*covers)(const QueryDef *def, Expr *slice, Expr *part);

	/* Optional: calls write in its own way, and returns what that returns. */
	int64 (*run)(struct Results *results, Batch *batch, ViewWriter write);

	/* Optional: moves the window past a batch, after its last run. */
	void (*advance)(struct Results *results, const Batch *batch);

	/* Optional: removes what the window, just narrowed, no longer covers. */
	void (*narrow)(struct Results *results);
} ViewWindow;

static inline bool
view_has_tombstones(const ViewLayout *layout)
{
	return layout->retains && layout->kind->remove_dependents != NULL;
}

static inline bool
view_has_packs(const ViewLayout *layout)
{
	return layout->window->slice_per_row && layout->kind->aggregated &&
		   layout->rules != QUERY_LAYOUT_FIRST;
}

/* Whether each key has some of its rows, as DISTINCT ON or a top-N chooses them. */
static inline bool
view_picks_rows(const ViewLayout *layout)
{
	return layout->kind->keyed && !layout->kind->aggregated && layout->nvalues > 0;
}

static inline bool
view_has_top(const ViewLayout *layout)
{
	return layout->top.places > 0;
}

static inline bool
view_has_sessions(const ViewLayout *layout)
{
	return layout->session_key >= 0;
}

static inline bool
view_closes(const ViewLayout *layout)
{
	return layout->close_column >= 0 || view_has_sessions(layout);
}

/* Whether rows leave by the watermark, and not by the clock. */
static inline bool
view_expires_by_watermark(const QueryDef *def, const ViewLayout *layout)
{
	return query_is_timed(def) &&
		   (layout->retain_column >= 0 || layout->window->slice_type == TIMESTAMPTZOID);
}

static inline bool
view_slides(const ViewLayout *layout)
{
	return OidIsValid(layout->window->slice_type);
}

#endif
