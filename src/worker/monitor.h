/*
 * monitor.h
 *		Publishes what the engine has measured and decided.
 */
#ifndef DSQOS_WORKER_MONITOR_H
#define DSQOS_WORKER_MONITOR_H

#include "worker/live_stream.h"

/* A watched stream has its status published each period, until it has gone quiet. */
extern void monitor_watch(LiveStream *live);
extern void monitor_unwatch(LiveStream *live);
extern List *monitor_watched(void);

/* Returns true if a control period has just ended. */
extern bool monitor_tick(TimestampTz now);

/* Sends new events' ids on their channel.  Returns whether it ran a transaction. */
extern bool monitor_announce_events(TimestampTz now);

#endif
