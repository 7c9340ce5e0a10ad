/*
 * group_inputs.h
 *		Stores a group's rows, for the aggregates that have no state to keep.
 */
#ifndef DSQOS_VIEW_GROUP_INPUTS_H
#define DSQOS_VIEW_GROUP_INPUTS_H

#include "view/merge.h"

/* The index of the column that numbers the rows, in a layout that has_inputs. */
extern int group_inputs_number_column(const ViewLayout *layout);

/* Completes merge->row, which has the group's keys, from a row of the statement, and stores it. */
extern void group_inputs_write(Merge *merge, const TupleTableSlot *input);

#endif
