/*
 * ring.h
 *		Keeps a stream's dead pages from filling shared_buffers.
 */
#ifndef DSQOS_STREAM_RING_H
#define DSQOS_STREAM_RING_H

#include "storage/block.h"
#include "storage/buf.h"
#include "utils/relcache.h"

/* As ReadBuffer(), but a page that is not in memory takes the place of an earlier such page. */
extern Buffer ring_read(Relation stream, BlockNumber block);

/* Lets the ring reuse a buffer, which the caller has pinned, however often it has been used. */
extern void ring_offer(Buffer buffer);

#endif
