/*
 * running_frames.h
 *		Computes a running window's functions for rows that follow all those before.
 */
#ifndef DSQOS_QUERY_RUNNING_FRAMES_H
#define DSQOS_QUERY_RUNNING_FRAMES_H

#include "rewrite/running_windows.h"

/*
 * rows are what window->inputs has yielded, each an array of NullableDatums.  The value of function
 * f for a row goes in results[f->number][position], allocated in the current context.  The rows are
 * taken to come no sooner than earliest.  Updates the stored state.
 */
extern void running_frames_compute(const QueryDef *def, const RunningWindow *window, int index,
								   List *rows, TimestampTz earliest, NullableDatum **results);

#endif
