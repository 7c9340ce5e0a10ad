/*
 * change_rows.h
 *		Computes the rows that a view shows for some of its stored rows.
 *
 * The caller has become the view's owner.  Everything is allocated in the current context.
 */
#ifndef DSQOS_VIEW_CHANGE_ROWS_H
#define DSQOS_VIEW_CHANGE_ROWS_H

#include "utils/tuplestore.h"

#include "view/results.h"

/* Rows of the view, to be read in order. */
typedef struct ShownRows
{
	Tuplestorestate *store;
	TupleTableSlot *row;
} ShownRows;

typedef struct Showing Showing;

/* A group's distinct values are those that the snapshot sees. */
extern Showing *showing_begin(Results *results, Snapshot snapshot);

/* place is that of a version of a stored row, dead or alive.  If invalid, there is no such row. */
extern void showing_add(Showing *showing, int32 number, ItemPointer place);

/* Each row has its number as one more column, and they come in that order. */
extern ShownRows showing_end(Showing *showing);

/* The whole view as it is now.  The rows outlive its table. */
extern ShownRows shown_rows_of_view(const QueryDef *def);

/* Loads and deforms rows->row, or empties it. */
extern bool shown_rows_next(ShownRows *rows);
extern void shown_rows_free(ShownRows *rows);

/* A group's row of the subquery "kept"; none if its stored rows take more than max_bytes. */
extern ShownRows shown_kept_row(Results *results, ItemPointer place, Size max_bytes);

#endif
