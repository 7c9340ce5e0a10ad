/*
 * take.c
 *		Deletes a stream's oldest rows and hands them to a sieve.
 *
 * The rows are deleted by the transaction that writes their results, so MVCC makes
 * each count exactly once.  An unlogged table's ordinary rows are marked deleted a
 * page at a time, which is several times faster than heap_delete() and leaves the
 * same bits.  Anything else goes through heap_delete().
 *
 * Rows are read after the page's lock is released.  The pin keeps them in place.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "base/locks.h"
#include "stream/ring.h"
#include "stream/take.h"

#define CACHE_LINE_BYTES 64
#define WARM_FROM_ROWS 8

typedef struct Taker
{
	Relation table;
	BlockNumber blocks;
	Snapshot snapshot;
	CommandId command;
	TransactionId visible_xmin; /* the inserter last seen to have committed */
	Buffer buffer;
	Sieve *sieve;
	Space *space;
	int64 most_rows;
	Take result;
} Taker;

static inline bool
has_room(const Taker *taker)
{
	return taker->result.taken + taker->result.missing < taker->most_rows &&
		   !sieve_is_full(taker->sieve) && !taker->result.locked;
}

static inline void
step_over(Run *run, bool was_row)
{
	run->first++;
	run->span--;
	run->rows -= was_row;
}

/* Whether a committed row stands at the start of the run.  The page is locked. */
static inline bool
read_row(Taker *taker, Page page, const Run *run, HeapTuple tuple)
{
	ItemId item = PageGetItemId(page, run->first);
	HeapTupleHeader header;

	if (run->first > PageGetMaxOffsetNumber(page) || !ItemIdIsNormal(item))
		return false;
	header = tuple->t_data = (HeapTupleHeader) PageGetItem(page, item);
	tuple->t_len = ItemIdGetLength(item);
	tuple->t_tableOid = RelationGetRelid(taker->table);
	ItemPointerSet(&tuple->t_self, run->block, run->first);

	if ((header->t_infomask & HEAP_XMAX_INVALID) &&
		HeapTupleHeaderGetXmin(header) == taker->visible_xmin)
		return true;
	if (!HeapTupleSatisfiesVisibility(tuple, taker->snapshot, taker->buffer))
		return false;
	taker->visible_xmin = HeapTupleHeaderGetXmin(header);
	return true;
}

static inline bool
is_ordinary(HeapTupleHeader header)
{
	return (header->t_infomask & (HEAP_XMAX_INVALID | HEAP_HASEXTERNAL | HEAP_MOVED)) ==
		   HEAP_XMAX_INVALID;
}

static inline void
mark_deleted(HeapTuple tuple, TransactionId xid, CommandId command)
{
	HeapTupleHeader header = tuple->t_data;

	header->t_infomask = (header->t_infomask & ~HEAP_XMAX_BITS) | HEAP_XMIN_COMMITTED;
	header->t_infomask2 = (header->t_infomask2 & ~HEAP_HOT_UPDATED) | HEAP_KEYS_UPDATED;
	HeapTupleHeaderSetXmax(header, xid);
	HeapTupleHeaderSetCmax(header, command, false);
	header->t_ctid = tuple->t_self;
}

/*
 * A producer wrote the rows on another core.  Reading their bytes in order of address lets the
 * cache misses overlap, where going from row to row would wait for each.  The page is locked.
 */
static void
warm_rows(Page page, const Run *run)
{
	OffsetNumber last = run->first + run->span - 1;

	if (run->span < WARM_FROM_ROWS || last > PageGetMaxOffsetNumber(page))
		return;
	for (unsigned at = ItemIdGetOffset(PageGetItemId(page, last));
		 at <= ItemIdGetOffset(PageGetItemId(page, run->first)) && at < BLCKSZ;
		 at += CACHE_LINE_BYTES)
		(void) ((volatile const char *) page)[at];
}

/* The first call sets up the transaction's entry. */
static void
count_deletions(Relation table, int count)
{
	if (count == 0)
		return;
	pgstat_count_heap_delete(table);
	if (table->pgstat_info && table->pgstat_info->trans)
		table->pgstat_info->trans->tuples_deleted += count - 1;
}

/*
 * Takes the ordinary rows at the start of the run.  Returns true, with *unusual
 * filled in, if it stopped at a row that needs heap_delete().  The first row of an
 * all-visible page is one, since that also clears the visibility map.
 */
static bool
take_ordinary(Taker *taker, Run *run, HeapTuple unusual)
{
	HeapTupleData tuples[RUN_MAX_SPAN];
	TransactionId xid = GetCurrentTransactionId();
	int64 room = taker->most_rows - taker->result.taken - taker->result.missing;
	bool unlogged = !RelationIsPermanent(taker->table);
	Page page = BufferGetPage(taker->buffer);
	bool stopped = false;
	int count = 0;

	LockBuffer(taker->buffer, unlogged ? BUFFER_LOCK_EXCLUSIVE : BUFFER_LOCK_SHARE);
	if (unlogged)
		warm_rows(page, run);
	while (run->span > 0 && run->rows > 0 && count < room && !stopped)
	{
		HeapTuple tuple = &tuples[count];

		if (!read_row(taker, page, run, tuple))
			step_over(run, false);
		else if (unlogged && is_ordinary(tuple->t_data) && !PageIsAllVisible(page))
		{
			if (count++ == 0)
			{
				PageSetPrunable(page, xid);
				MarkBufferDirty(taker->buffer);
			}
			mark_deleted(tuple, xid, taker->command);
			step_over(run, true);
		}
		else
		{
			*unusual = *tuple;
			stopped = true;
		}
	}
	LockBuffer(taker->buffer, BUFFER_LOCK_UNLOCK);

	count_deletions(taker->table, count);
	taker->result.taken += count;
	sieve_rows(taker->sieve, tuples, count, run->at);
	return stopped;
}

/* A row that somebody holds ends the batch: waiting would stall, and skipping would reorder. */
static void
take_unusual(Taker *taker, Run *run, HeapTuple tuple)
{
	TM_FailureData failure;

	switch (heap_delete(taker->table, &tuple->t_self, taker->command, InvalidSnapshot, false,
						&failure, false))
	{
		case TM_Ok:
			taker->result.taken++;
			sieve_rows(taker->sieve, tuple, 1, run->at);
			step_over(run, true);
			break;
		case TM_BeingModified:
			taker->result.locked = true;
			break;
		default:
			step_over(run, false);
			break;
	}
}

/* Leaves in *run what it did not get to. */
static void
take_run(Taker *taker, Run *run)
{
	if (run->block >= taker->blocks)
		run->span = 0;
	else
	{
		taker->buffer = ReleaseAndReadBuffer(taker->buffer, taker->table, run->block);
		space_note_page(taker->space, run->block, GetCurrentFullTransactionId());
	}

	while (run->span > 0 && run->rows > 0 && has_room(taker))
	{
		HeapTupleData unusual;

		if (take_ordinary(taker, run, &unusual))
			take_unusual(taker, run, &unusual);
	}
	if (taker->space->growing && BufferIsValid(taker->buffer))
		ring_offer(taker->buffer);
	if (run->span == 0)
	{
		taker->result.missing += run->rows;
		taker->sieve->batch->last_position += run->rows;
		run->rows = 0;
	}
}

Take
take_rows(Relation stream, const RunQueue *queue, int64 most_rows, Sieve *sieve, Space *space)
{
	/* Taken after the queue was read, the snapshot sees every row that the queue names. */
	Taker taker = {.table = stream,
				   .snapshot = RegisterSnapshot(GetLatestSnapshot()),
				   .blocks = RelationGetNumberOfBlocks(stream),
				   .command = GetCurrentCommandId(true),
				   .visible_xmin = FrozenTransactionId,
				   .sieve = sieve,
				   .space = space,
				   .most_rows = most_rows,
				   .result.end = queue->head};
	Take *result = &taker.result;

	Assert(CheckRelationLockedByMe(stream, RowExclusiveLock, true));
	Assert(batches_are_locked(list_make1_oid(RelationGetRelid(stream))));
	Assert(most_rows > 0);
	for (; result->end.position < queue->tail.position; run_advance(&result->end))
	{
		Run run = *run_at(result->end);

		CHECK_FOR_INTERRUPTS();
		if (run.rows > 0 && has_room(&taker))
			take_run(&taker, &run);
		if (run.rows > 0)
		{
			result->cut = true;
			result->rest = run;
			break;
		}
	}
	if (BufferIsValid(taker.buffer))
		ReleaseBuffer(taker.buffer);
	UnregisterSnapshot(taker.snapshot);
	return *result;
}

void
take_commit(const Take *take, StreamSlot *slot)
{
	Assert(slot_is_locked(slot));
	Assert(!take->cut || take->end.position < slot->queue.tail.position);
	run_queue_pop_to(&slot->queue, take->end.position);
	if (take->cut)
		*run_at(slot->queue.head) = take->rest;
	slot->backlog -= take->taken;
	slot->missing += take->missing;
	if (take->missing > 0)
		slot->recounts_wanted++;
}
