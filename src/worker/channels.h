/*
 * channels.h
 *		Worker 0's listening on streams' channels.
 */
#ifndef DSQOS_WORKER_CHANNELS_H
#define DSQOS_WORKER_CHANNELS_H

#include "datatype/timestamp.h"

/* Does a short piece of work, and returns when there is more: now, later, or DT_NOEND. */
extern TimestampTz channels_turn(TimestampTz now);

#endif
