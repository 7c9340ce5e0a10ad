/*
 * row_window.h
 *		Slides a view over its stream's last so many rows.
 */
#ifndef DSQOS_VIEW_ROW_WINDOW_H
#define DSQOS_VIEW_ROW_WINDOW_H

#include "stream/batch.h"
#include "view/results.h"

/* Removes the rows that batch pushes out of the window, and has run store those that stay. */
extern int64 view_slide_rows(Results *results, Batch *batch, int64 (*run)(Results *, Batch *));

/* Removes what a window that has just been narrowed no longer covers. */
extern void view_trim_rows(Results *results);

/* During run, the arrival time of the row with this number. */
extern TimestampTz view_numbered_arrival(int64 number);

#endif
