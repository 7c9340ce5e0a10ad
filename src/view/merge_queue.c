/*
 * merge_queue.c
 *		Merges a batch's keyed rows in the order of the key index.
 *
 * In that order, neighbours share the pages of the index, and mostly those of the table too.  Rows
 * of one identity come together, in the order of their arrival.  So a new row can wait to be
 * inserted with others: only the row after it might look for it.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "base/prefetch.h"
#include "view/merge_queue.h"
#include "view/results_search.h"
#include "view/row_identity.h"
#include "view/tid_cache.h"

#define MAX_QUEUE_BYTES ((Size) 16 * 1024 * 1024)
#define FIRST_CAPACITY 16
#define MAX_ROWS_PER_BLOCK 256
#define PREFETCH_DISTANCE 8

typedef struct QueuedRow
{
	uint64 hash;
	Datum values[FLEXIBLE_ARRAY_MEMBER]; /* the index's entry, then the row; then as many nulls */
} QueuedRow;

typedef struct Queued
{
	Datum first; /* of the entry, which decides most comparisons */
	bool first_is_null;
	int arrival;
	QueuedRow *row;
} Queued;

typedef struct MergeQueue
{
	int nkeys;
	int nvalues;
	Size row_bytes;
	char *next_row; /* in a block that has room for spare_rows more */
	int spare_rows;
	SortSupport order; /* by key; NULL until two rows have met */
	MemoryContext context;
	Queued *rows;
	int count;
	int capacity;
	Size bytes;
} MergeQueue;

static bool *
nulls_of(const MergeQueue *queue, QueuedRow *row)
{
	return (bool *) &row->values[queue->nvalues];
}

static inline int
compare_entries(const Queued *a, const Queued *b, const MergeQueue *queue)
{
	int comparison =
		ApplySortComparator(a->first, a->first_is_null, b->first, b->first_is_null, queue->order);

	for (int i = 1; comparison == 0 && i < queue->nkeys; i++)
		comparison =
			ApplySortComparator(a->row->values[i], nulls_of(queue, a->row)[i], b->row->values[i],
								nulls_of(queue, b->row)[i], &queue->order[i]);
	return comparison;
}

static inline int
compare_queued(const Queued *a, const Queued *b, const MergeQueue *queue)
{
	int comparison = compare_entries(a, b, queue);

	return comparison != 0 ? comparison : a->arrival - b->arrival;
}

#define ST_SORT sort_queued
#define ST_ELEMENT_TYPE Queued
#define ST_COMPARE_ARG_TYPE const MergeQueue
#define ST_COMPARE(a, b, queue) compare_queued(a, b, queue)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static MergeQueue *
create_queue(const Merge *merge)
{
	MemoryContext parent = MemoryContextGetParent(merge->row_context);
	MergeQueue *queue = MemoryContextAllocZero(parent, sizeof(MergeQueue));

	queue->nkeys = IndexRelationGetNumberOfKeyAttributes(merge->results->key_index);
	queue->nvalues = queue->nkeys + merge->row->tts_tupleDescriptor->natts;
	queue->row_bytes =
		MAXALIGN(offsetof(QueuedRow, values) + (sizeof(Datum) + sizeof(bool)) * queue->nvalues);
	queue->context = AllocSetContextCreate(parent, "dsqos queued rows", ALLOCSET_DEFAULT_SIZES);
	queue->capacity = FIRST_CAPACITY;
	queue->rows = MemoryContextAlloc(parent, sizeof(Queued) * queue->capacity);
	return queue;
}

static void
prepare_order(MergeQueue *queue, Relation index)
{
	MemoryContext previous = MemoryContextSwitchTo(GetMemoryChunkContext(queue));

	queue->order = palloc0(sizeof(SortSupportData) * queue->nkeys);
	for (int i = 0; i < queue->nkeys; i++)
	{
		queue->order[i].ssup_cxt = CurrentMemoryContext;
		queue->order[i].ssup_collation = index->rd_indcollation[i];
		PrepareSortSupportFromOrderingOp(
			get_opfamily_member(index->rd_opfamily[i], index->rd_opcintype[i],
								index->rd_opcintype[i], BTLessStrategyNumber),
			&queue->order[i]);
	}
	MemoryContextSwitchTo(previous);
}

static QueuedRow *
allocate_row(MergeQueue *queue)
{
	if (queue->spare_rows == 0)
	{
		queue->spare_rows = Min(queue->count + 1, MAX_ROWS_PER_BLOCK);
		queue->next_row = MemoryContextAlloc(queue->context, queue->row_bytes * queue->spare_rows);
	}
	queue->spare_rows--;
	queue->next_row += queue->row_bytes;
	queue->bytes += queue->row_bytes + 2 * sizeof(Queued);
	return (QueuedRow *) (queue->next_row - queue->row_bytes);
}

/* Copies merge->row, and leaves it pointing at the copy. */
static QueuedRow *
copy_row(Merge *merge, MergeQueue *queue)
{
	MemoryContext previous = MemoryContextSwitchTo(queue->context);
	TupleTableSlot *row = merge->row;
	QueuedRow *copy = allocate_row(queue);
	bool *nulls = nulls_of(queue, copy);

	for (int i = 0; i < row->tts_nvalid; i++)
	{
		Form_pg_attribute column = TupleDescAttr(row->tts_tupleDescriptor, i);

		if (!column->attbyval && !row->tts_isnull[i])
		{
			row->tts_values[i] = datumCopy(row->tts_values[i], false, column->attlen);
			queue->bytes += GetMemoryChunkSpace(DatumGetPointer(row->tts_values[i]));
		}
		copy->values[queue->nkeys + i] = row->tts_values[i];
		nulls[queue->nkeys + i] = row->tts_isnull[i];
	}
	MemoryContextSwitchTo(previous);

	/* The index's only expressions are hashes, which are passed by value. */
	results_key_entry(merge->results, row, copy->values, nulls);
	copy->hash = results_hash(merge->results, row);
	return copy;
}

void
merge_queue_add(Merge *merge)
{
	if (merge->queue == NULL)
		merge->queue = create_queue(merge);

	MergeQueue *queue = merge->queue;
	QueuedRow *row = copy_row(merge, queue);

	if (queue->count == queue->capacity)
	{
		queue->capacity *= 2;
		queue->rows = repalloc(queue->rows, sizeof(Queued) * queue->capacity);
	}
	queue->rows[queue->count] =
		(Queued){row->values[0], nulls_of(queue, row)[0], queue->count, row};
	queue->count++;
	if (queue->bytes >= MAX_QUEUE_BYTES)
		merge_queue_drain(merge);
}

static void
merge_queued(Merge *merge, const MergeQueue *queue, const Queued *queued)
{
	TupleTableSlot *row = ExecClearTuple(merge->row);
	int ncolumns = queue->nvalues - queue->nkeys;
	bool is_last = queued == &queue->rows[queue->count - 1];

	memcpy(row->tts_values, &queued->row->values[queue->nkeys], sizeof(Datum) * ncolumns);
	memcpy(row->tts_isnull, &nulls_of(queue, queued->row)[queue->nkeys], sizeof(bool) * ncolumns);
	ExecStoreVirtualTuple(row);
	if (is_last || compare_entries(queued, queued + 1, queue) == 0)
		merge_write_keyed(merge, queued->row->hash);
	else
		merge_write_last_of_key(merge, queued->row->hash);
}

void
merge_queue_drain(Merge *merge)
{
	MergeQueue *queue = merge->queue;

	if (queue == NULL)
		return;

	MemoryContext previous = MemoryContextSwitchTo(merge->row_context);

	if (queue->count > 1 && queue->order == NULL)
		prepare_order(queue, merge->results->key_index);
	sort_queued(queue->rows, queue->count, queue);
	for (int i = 0; i < queue->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (i + 2 * PREFETCH_DISTANCE < queue->count)
			prefetch_range(queue->rows[i + 2 * PREFETCH_DISTANCE].row,
						   queue->row_bytes + CACHE_LINE_BYTES);
		if (i + PREFETCH_DISTANCE < queue->count)
			tid_cache_prefetch(queue->rows[i + PREFETCH_DISTANCE].row->hash);
		merge_queued(merge, queue, &queue->rows[i]);
		MemoryContextReset(merge->row_context);
	}
	results_flush(merge->results);
	MemoryContextSwitchTo(previous);
	MemoryContextReset(queue->context);
	queue->count = queue->spare_rows = 0;
	queue->bytes = 0;
}
