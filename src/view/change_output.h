/*
 * change_output.h
 *		Turns the changes to a view's stored rows into changes to the rows that it shows.
 */
#ifndef DSQOS_VIEW_CHANGE_OUTPUT_H
#define DSQOS_VIEW_CHANGE_OUTPUT_H

#include "view/results.h"

/* Starts the collecting of changes.h, before any write.  Allocates in the current context. */
extern void changes_begin(Results *results);

/* Writes the changes to the streams.  Call it before compaction moves any row. */
extern void changes_end(Results *results);

#endif
