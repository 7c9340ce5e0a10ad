/*
 * split_aggregate.h
 *		Chooses how a view stores each aggregate: as a state, a set, distinct values or inputs.
 */
#ifndef DSQOS_VIEW_SPLIT_AGGREGATE_H
#define DSQOS_VIEW_SPLIT_AGGREGATE_H

#include "view/split_columns.h"

/* Adds the columns that aggregate needs, unless they are there, and returns what reads it. */
extern Node *split_aggregate(Splitter *splitter, Aggref *aggregate);

#endif
