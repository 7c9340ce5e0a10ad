/*
 * status.h
 *		Publishes what the engine has measured and decided.
 */
#ifndef DSQOS_WORKER_STATUS_H
#define DSQOS_WORKER_STATUS_H

#include "worker/live_stream.h"

/* A watched stream has its status published each period, until it has gone quiet. */
extern void status_watch(LiveStream *live);
extern void status_unwatch(LiveStream *live);
extern List *status_watched(void);

/* After each batch, so that a negotiation need not wait for the period to end. */
extern void status_publish_cost(const LiveStream *live, TimestampTz now);

/* Returns true if a control period has just ended. */
extern bool status_tick(TimestampTz now);

/* Sends new events' ids on their channel.  Returns whether it ran a transaction. */
extern bool status_announce_events(TimestampTz now);

#endif
