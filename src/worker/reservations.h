/*
 * reservations.h
 *		Enforces and adapts the database's reservations, all of which run on worker 0.
 */
#ifndef DSQOS_WORKER_RESERVATIONS_H
#define DSQOS_WORKER_RESERVATIONS_H

#include "worker/live_stream.h"

/* Reads the stream's reservation, if it has one.  Needs a transaction. */
extern void reservations_load(LiveStream *live);
extern void reservations_forget(LiveStream *live);

extern void reservations_arrive(LiveStream *live, TimestampTz at, int64 rows);

/* Call it each turn, before asking the engine. */
extern void reservations_turn(TimestampTz now);

#endif
