/*
 * window_writer.h
 *		A plan node that stores a batch's rows in a window, many at a time.
 */
#ifndef DSQOS_JOIN_WINDOW_WRITER_H
#define DSQOS_JOIN_WINDOW_WRITER_H

#include "nodes/plannodes.h"

#include "join/window.h"

/* Makes it the root of the plan of window_insertion().  The rows count in store_rows_written. */
extern PlannedStmt *window_writer_add(const Window *window, const Read *read,
									  PlannedStmt *insertion);

#endif
