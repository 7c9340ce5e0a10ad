/*
 * results_search.h
 *		Finds the rows of a view's table, at a remembered place or by the key index.
 */
#ifndef DSQOS_VIEW_RESULTS_SEARCH_H
#define DSQOS_VIEW_RESULTS_SEARCH_H

#include "view/results.h"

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

#endif
