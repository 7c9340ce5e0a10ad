/*
 * row_identity.h
 *		Hashes and compares the rows of a view's table by the columns that identify them.
 */
#ifndef DSQOS_VIEW_ROW_IDENTITY_H
#define DSQOS_VIEW_ROW_IDENTITY_H

#include "view/results.h"

/* Equal for rows of the same identity. */
extern uint64 results_hash(const Results *results, TupleTableSlot *row); /* of any session */

extern bool results_same(Results *results, TupleTableSlot *a, TupleTableSlot *b);
extern bool results_same_but_session(Results *results, TupleTableSlot *a, TupleTableSlot *b);
extern bool results_same_keys(Results *results, TupleTableSlot *a, TupleTableSlot *b);

#endif
