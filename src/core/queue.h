/*
 * queue.h
 *		A priority queue of flows, least key first, from which any can be removed.
 */
#ifndef DSQOS_CORE_QUEUE_H
#define DSQOS_CORE_QUEUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/engine_types.h"

typedef struct FlowQueue FlowQueue;

/* Lives in its flow, and is in at most one queue. */
typedef struct QueueEntry
{
	Flow *flow;
	FlowQueue *queue;
	int position;
	int64_t key;
	int64_t tie;
} QueueEntry;

/* All zeroes is empty. */
struct FlowQueue
{
	QueueEntry **entries;
	int count;
};

/* Makes room beforehand, so that nothing else can fail.  False when memory runs out. */
extern bool flow_queue_reserve(FlowQueue *queue, int capacity);
extern void flow_queue_free(FlowQueue *queue);

/* Moves the entry here from wherever it is. */
extern void flow_queue_put(FlowQueue *queue, QueueEntry *entry, int64_t key, int64_t tie);
extern void flow_queue_leave(QueueEntry *entry);

/* The first entry that is not this flow's, or NULL.  The flow may be NULL. */
extern QueueEntry *flow_queue_first_but(const FlowQueue *queue, const Flow *flow);

static inline QueueEntry *
flow_queue_first(const FlowQueue *queue)
{
	return queue->count > 0 ? queue->entries[0] : NULL;
}

#endif
