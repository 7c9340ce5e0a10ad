/*
 * run_queue.h
 *		Where a stream's waiting rows lie, in the order that they arrived.
 *
 * The queue holds hints.  MVCC decides whether a row is really there, and a
 * recount finds the rows that no hint names.
 *
 * Appending and popping need the slot's lock.  Runs before the tail belong to the
 * stream's worker, which reads them with no lock.
 */
#ifndef DSQOS_SHMEM_RUN_QUEUE_H
#define DSQOS_SHMEM_RUN_QUEUE_H

#include "datatype/timestamp.h"
#include "storage/block.h"
#include "storage/off.h"
#include "utils/dsa.h"

#define RUN_MAX_SPAN PG_UINT8_MAX

/* Neighbouring rows on one page that arrived together. */
typedef struct Run
{
	TimestampTz at;
	BlockNumber block;
	OffsetNumber first;
	uint8 span; /* line pointers covered */
	uint8 rows; /* rows expected among them */
} Run;

/* A position in a queue.  Positions count up for as long as the queue lives. */
typedef struct RunCursor
{
	dsa_pointer chunk;
	uint64 position;
} RunCursor;

/* All zeroes is empty. */
typedef struct RunQueue
{
	RunCursor head;
	RunCursor tail;
} RunQueue;

/* Runs in local memory. */
typedef struct RunList
{
	Run *runs;
	int64 length;
	int64 capacity;
	int64 rows;
} RunList;

extern void run_list_start_run(RunList *list, MemoryContext context, BlockNumber block,
							   OffsetNumber offset);

static inline void
run_list_add_row(RunList *list, MemoryContext context, BlockNumber block, OffsetNumber offset)
{
	Run *last = list->length > 0 ? &list->runs[list->length - 1] : NULL;

	if (last && last->block == block && last->first + last->span == offset &&
		last->span < RUN_MAX_SPAN)
	{
		last->span++;
		last->rows++;
	}
	else
		run_list_start_run(list, context, block, offset);
	list->rows++;
}

/* Whether the database's queues may take so many more runs from a producer. */
extern bool run_queue_has_room(int64 runs);

/* If it runs out of memory, it raises an error and appends nothing. */
extern void run_queue_append(RunQueue *queue, Run run);
extern void run_queue_pop_to(RunQueue *queue, uint64 position);
extern void run_queue_free(RunQueue *queue);

extern Run *run_at(RunCursor cursor);
extern void run_advance(RunCursor *cursor);

#endif
