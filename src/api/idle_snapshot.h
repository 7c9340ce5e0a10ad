/*
 * idle_snapshot.h
 *		Lets a function that only waits stop holding back the removal of dead rows.
 */
#ifndef DSQOS_API_IDLE_SNAPSHOT_H
#define DSQOS_API_IDLE_SNAPSHOT_H

#include "fmgr.h"

/* Whether nothing will read with the caller's snapshot again, once this call has its arguments. */
extern bool snapshot_is_idle(FunctionCallInfo fcinfo);

/* Only if it is.  A later catalog scan takes a new snapshot, so call this before each wait. */
extern void snapshot_let_go(void);

#endif
