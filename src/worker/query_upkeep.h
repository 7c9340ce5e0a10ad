/*
 * query_upkeep.h
 *		Schedules the upkeep of a stream's queries, and charges it to the stream's rows.
 */
#ifndef DSQOS_WORKER_QUERY_UPKEEP_H
#define DSQOS_WORKER_QUERY_UPKEEP_H

#include "worker/live_stream.h"

/* TASK_QUERIES: takes the first step that is due, and puts the task back on the agenda. */
extern void query_upkeep_run(LiveStream *live, TimestampTz until);

/* Call it before the batch, inside the time that is reported to the engine. */
extern void query_upkeep_pay(LiveStream *live, const Decision *decision);

extern void query_upkeep_after_batch(LiveStream *live, TimestampTz now);

/* Schedules the queries that follow the watermark, after the locked slot's has moved. */
extern void query_upkeep_after_move(LiveStream *live, StreamSlot *slot, TimestampTz now);

/* Schedules the queries whose due_watermark is reached, and returns the least of the others. */
extern TimestampTz query_upkeep_after_drift(LiveStream *live, TimestampTz watermark,
											TimestampTz now);

#endif
