/*
 * removal.h
 *		Removes chosen rows and groups from one stored part of a view.
 *
 * The caller holds the batch lock, and has become the view's owner.
 */
#ifndef DSQOS_VIEW_REMOVAL_H
#define DSQOS_VIEW_REMOVAL_H

#include "view/results.h"
#include "view/row_set.h"

typedef struct Removal
{
	Results *results;
	List *keys;      /* their positions in a stored row */
	RowSet *doomed;  /* the keys of groups that are to go */
	RowSet *changed; /* those of groups that have lost a distinct value */
	int64 removed;   /* stored rows of any kind */
} Removal;

/* With conceal, the change streams are not told what was removed. */
extern Removal removal_begin(const QueryDef *def, bool conceal);

/* Removes a live row, or a distinct value, now. */
extern void removal_add_row(Removal *removal, TupleTableSlot *row);

/* Whatever has the keys of row, which may be an old version, goes in removal_end(). */
extern void removal_add_group(Removal *removal, TupleTableSlot *row);
extern void removal_end(Removal *removal);

static inline RowPart
row_part(const Results *results, const TupleTableSlot *row)
{
	return (RowPart) DatumGetInt16(row->tts_values[results->part]);
}

#endif
