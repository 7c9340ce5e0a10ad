/*
 * news.h
 *		Passes on what commits have done to streams, to the engine and the agenda.
 */
#ifndef DSQOS_WORKER_NEWS_H
#define DSQOS_WORKER_NEWS_H

#include "worker/live_stream.h"

/* Calls news_look_at() for the streams in WorkerSlot.news, or for all of this worker's. */
extern void news_read(bool all);

/* Acts on what the stream's slot says now. */
extern void news_look_at(Oid stream);

/* Describes the whole backlog to the engine afresh. */
extern void news_redescribe(LiveStream *live);

#endif
