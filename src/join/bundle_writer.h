/*
 * bundle_writer.h
 *		A plan node that bundles a batch's rows on their way into a window.
 */
#ifndef DSQOS_JOIN_BUNDLE_WRITER_H
#define DSQOS_JOIN_BUNDLE_WRITER_H

#include "nodes/plannodes.h"

#include "join/window.h"

/* Puts the node into the plan of window_insertion(), if the window is bundled. */
extern PlannedStmt *bundle_writer_add(const Window *window, const Read *read,
									  PlannedStmt *insertion);

#endif
