/*
 * group_inputs.h
 *		Stores a group's rows, for the aggregates that have no state to keep.
 */
#ifndef DSQOS_VIEW_GROUP_INPUTS_H
#define DSQOS_VIEW_GROUP_INPUTS_H

#include "view/merge.h"

/* The number of the row that holds a closed group's outcomes.  No row of inputs has it. */
#define OUTCOME_NUMBER 0

/* Whether the column after the per_row mark at index is its outcome. */
extern bool group_inputs_has_outcome(const ViewLayout *layout, int index);

/* Whether the view has inputs, and outcomes that can replace them all. */
extern bool group_inputs_can_be_freed(const ViewLayout *layout);

/* Whether a stored row of PART_DISTINCT is one of inputs. */
extern bool group_inputs_are_in(const Results *results, const TupleTableSlot *row);

/* The index of the column that numbers the rows, in a layout that has_inputs. */
extern int group_inputs_number_column(const ViewLayout *layout);

/* Completes merge->row, which has the group's keys, from a row of the statement, and stores it. */
extern void group_inputs_write(Merge *merge, const TupleTableSlot *input);

#endif
