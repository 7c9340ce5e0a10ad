/*
 * row_set.h
 *		Counts rows in memory by the values of some of their columns.
 */
#ifndef DSQOS_VIEW_ROW_SET_H
#define DSQOS_VIEW_ROW_SET_H

#include "executor/tuptable.h"

typedef struct RowSet RowSet;

/* All that it holds is allocated in the context that is current now. */
extern RowSet *row_set_create(void);

/* Before any row is added.  With no equality operator, values must have the same bytes. */
extern void row_set_add_column(RowSet *set, Oid type, Oid collation, Oid equality);

/* positions says where row has each of the set's columns, from 0. */
extern void row_set_add(RowSet *set, TupleTableSlot *row, List *positions);

/* How often such a row was added, which the caller may change; NULL if it never was. */
extern int64 *row_set_find(RowSet *set, TupleTableSlot *row, List *positions);

#endif
