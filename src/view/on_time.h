/*
 * on_time.h
 *		When a row's part of a view is final, after which the row would be a straggler.
 */
#ifndef DSQOS_VIEW_ON_TIME_H
#define DSQOS_VIEW_ON_TIME_H

#include "view/results.h"

/* Adds the conditions that set stragglers aside to the view's statement. */
extern void on_time_add_conditions(const QueryDef *def, const ViewShape *shape, Query *write);

/* When an open row, group or session closes, if it gets no more rows. */
extern TimestampTz closing_time(const Results *results, TupleTableSlot *row);

/* Whether closing may be under way around a stored row, which must then stay where it is. */
extern bool closing_is_due(const Results *results, TupleTableSlot *row);

#endif
