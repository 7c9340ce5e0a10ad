/*
 * balance.h
 *		Spreads streams over a database's workers.
 */
#ifndef DSQOS_WORKER_BALANCE_H
#define DSQOS_WORKER_BALANCE_H

#include "worker/live_stream.h"

/* Starts or retires workers, and gives streams to one that has less to do.  Once a period. */
extern void balance_workers(TimestampTz now);

/*
 * Gives a stream just reloaded to the lowest-numbered worker of those that it is joined
 * with, or to worker 0 if it is reserved.  If it returns true, the stream has been forgotten here.
 */
extern bool balance_follow_joins(LiveStream *live);

#endif
