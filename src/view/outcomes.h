/*
 * outcomes.h
 *		Stores the results of a closing group's aggregates, so that their inputs can go.
 */
#ifndef DSQOS_VIEW_OUTCOMES_H
#define DSQOS_VIEW_OUTCOMES_H

#include "view/results.h"

/* Returns whether they are stored.  If tried_before, it only looks for them. */
extern bool outcomes_store(Results *results, TupleTableSlot *group, bool tried_before);

#endif
