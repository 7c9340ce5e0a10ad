/*
 * queue.c
 *		A binary heap whose entries know their place in it.
 */
#include "core/queue.h"

#include <stdlib.h>

static bool
precedes(const QueueEntry *a, const QueueEntry *b)
{
	return a->key != b->key ? a->key < b->key : a->tie < b->tie;
}

static void
put_at(FlowQueue *queue, QueueEntry *entry, int position)
{
	queue->entries[position] = entry;
	entry->position = position;
}

/* Fill the hole at position with entry, moving others until the order holds. */
static void
settle(FlowQueue *queue, QueueEntry *entry, int position)
{
	while (position > 0 && precedes(entry, queue->entries[(position - 1) / 2]))
	{
		put_at(queue, queue->entries[(position - 1) / 2], position);
		position = (position - 1) / 2;
	}
	for (int child = 2 * position + 1; child < queue->count; child = 2 * position + 1)
	{
		if (child + 1 < queue->count && precedes(queue->entries[child + 1], queue->entries[child]))
			child++;
		if (!precedes(queue->entries[child], entry))
			break;
		put_at(queue, queue->entries[child], position);
		position = child;
	}
	put_at(queue, entry, position);
}

bool
flow_queue_reserve(FlowQueue *queue, int capacity)
{
	QueueEntry **entries =
		(QueueEntry **) realloc((void *) queue->entries, sizeof(QueueEntry *) * (size_t) capacity);

	if (entries != NULL)
		queue->entries = entries;
	return entries != NULL;
}

void
flow_queue_free(FlowQueue *queue)
{
	free((void *) queue->entries);
}

void
flow_queue_put(FlowQueue *queue, QueueEntry *entry, int64_t key, int64_t tie)
{
	if (entry->queue != queue)
	{
		flow_queue_leave(entry);
		entry->queue = queue;
		entry->position = queue->count++;
	}
	entry->key = key;
	entry->tie = tie;
	settle(queue, entry, entry->position);
}

void
flow_queue_leave(QueueEntry *entry)
{
	FlowQueue *queue = entry->queue;

	if (queue == NULL)
		return;
	entry->queue = NULL;
	if (entry->position < --queue->count)
		settle(queue, queue->entries[queue->count], entry->position);
}

QueueEntry *
flow_queue_first_but(const FlowQueue *queue, const Flow *flow)
{
	QueueEntry **entries = queue->entries;

	if (queue->count == 0 || entries[0]->flow != flow)
		return flow_queue_first(queue);
	if (queue->count == 1)
		return NULL;
	return queue->count > 2 && precedes(entries[2], entries[1]) ? entries[2] : entries[1];
}
