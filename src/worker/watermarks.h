/*
 * watermarks.h
 *		Moves a stream's watermark between its batches, and has its queries act on it.
 */
#ifndef DSQOS_WORKER_WATERMARKS_H
#define DSQOS_WORKER_WATERMARKS_H

#include "worker/live_stream.h"

/* After the stream's definition has been read, under its batch lock. */
extern void watermarks_load(LiveStream *live);

/* TASK_WATERMARK.  Returns when it is next due. */
extern TimestampTz watermarks_step(LiveStream *live, TimestampTz now);

/* Records, in the locked slot, a batch that has committed.  moved is NULL without a time of its
 * own. */
extern void watermarks_after_batch(LiveStream *live, StreamSlot *slot, const Watermark *moved,
								   TimestampTz now);

#endif
