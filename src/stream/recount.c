/*
 * recount.c
 *		Brings a stream's queue back in line with its table.
 *
 * The table is the truth.  After a restart or a restore no run names its rows;
 * after a user's DELETE, UPDATE or TRUNCATE some runs name rows that are gone.
 * Rows gone and rows found cancel out, so a row that only moved is counted once.
 *
 * Producers commit while this runs.  A step therefore reads, in this order: the
 * queue's tail, a snapshot, who is still announcing, and the tail again.  A run
 * before the first tail must be visible, or its rows are gone.  A visible row that
 * is older than every announcer has a run before the second tail, or never will.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "storage/procarray.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "base/locks.h"
#include "base/xid.h"
#include "shmem/prepared.h"
#include "shmem/shared.h"
#include "stream/recount.h"

typedef enum Mark
{
	MARK_NONE,
	MARK_ROW,
	MARK_RECENT_ROW
} Mark;

/* A run that has lost rows from its middle, and what is left of it. */
typedef struct Split
{
	uint64 position;
	RunList pieces;
} Split;

typedef struct Step
{
	Relation table;
	Snapshot snapshot;
	TransactionId oldest_announcing;
	TransactionId last_watched;
	BlockNumber first;
	BlockNumber end;
	bool last;
	uint8 (*marks)[MaxHeapTuplesPerPage + 1];
	List *unannounced; /* running transactions with rows here that nobody will announce */
	List *splits;      /* in order of position */
} Step;

/* Only a transaction prepared before a restart or a promotion can be running and yet predate us. */
static void
note_invisible_row(Step *step, HeapTupleHeader header)
{
	TransactionId xmin = HeapTupleHeaderGetXmin(header);

	if (!TransactionIdIsNormal(xmin) || xmin == step->last_watched)
		return;
	step->last_watched = xmin;

	/* The hint bits will not do: it may have committed since the snapshot. */
	if (XidInMVCCSnapshot(xmin, step->snapshot) && shared_predates(xmin))
		step->unannounced = list_append_unique_oid(step->unannounced, xmin);
}

/* Returns whether the page has anything to reclaim. */
static bool
mark_page(Step *step, BlockNumber block)
{
	Buffer buffer = ReadBuffer(step->table, block);
	Page page = BufferGetPage(buffer);
	bool dead = false;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	for (OffsetNumber offset = FirstOffsetNumber; offset <= PageGetMaxOffsetNumber(page); offset++)
	{
		ItemId item = PageGetItemId(page, offset);
		HeapTupleData tuple = {.t_len = ItemIdGetLength(item),
							   .t_tableOid = RelationGetRelid(step->table)};
		bool recent;

		dead |= ItemIdIsDead(item);
		if (!ItemIdIsNormal(item))
			continue;
		tuple.t_data = (HeapTupleHeader) PageGetItem(page, item);
		ItemPointerSet(&tuple.t_self, block, offset);
		if (!HeapTupleSatisfiesVisibility(&tuple, step->snapshot, buffer))
		{
			note_invisible_row(step, tuple.t_data);
			dead = true;
			continue;
		}
		recent =
			TransactionIdIsValid(step->oldest_announcing) &&
			!TransactionIdPrecedes(HeapTupleHeaderGetXmin(tuple.t_data), step->oldest_announcing);
		step->marks[block - step->first][offset] = recent ? MARK_RECENT_ROW : MARK_ROW;
	}
	UnlockReleaseBuffer(buffer);
	return dead;
}

/* Wipes the marks of the run's rows, and lists those rows in *present. */
static void
claim_marks(Step *step, const Run *run, RunList *present)
{
	present->length = present->rows = 0;
	for (int i = 0; run->block < step->end && i < run->span; i++)
	{
		OffsetNumber offset = (OffsetNumber) (run->first + i);
		uint8 *mark = &step->marks[run->block - step->first][offset];

		if (*mark != MARK_NONE)
			run_list_add_row(present, CurrentMemoryContext, run->block, offset);
		*mark = MARK_NONE;
	}
}

/* A run must not keep a gap: a later row could be put there, and would be taken out of turn. */
static void
narrow_run(Step *step, RunCursor at, RunList *present)
{
	Run *run = run_at(at);

	for (int64 i = 0; i < present->length; i++)
		present->runs[i].at = run->at;
	if (present->length == 0)
		run->rows = run->span = 0;
	else if (present->length == 1)
		*run = present->runs[0];
	else
	{
		Split *split = palloc(sizeof(Split));

		*split = (Split){at.position, *present};
		*present = (RunList){0};
		step->splits = lappend(step->splits, split);
	}
}

/* Returns how many rows the runs before must_be_visible have lost. */
static int64
match_runs(Step *step, RunQueue queue, uint64 must_be_visible)
{
	RunList present = {0};
	int64 lost = 0;

	for (RunCursor at = queue.head; at.position < queue.tail.position; run_advance(&at))
	{
		Run *run = run_at(at);

		if (run->block < step->first || (run->block >= step->end && !step->last))
			continue;
		claim_marks(step, run, &present);
		if (at.position < must_be_visible && present.rows < run->rows)
		{
			lost += run->rows - present.rows;
			narrow_run(step, at, &present);
		}
	}
	return lost;
}

static void
collect_strays(Recount *recount, const Step *step)
{
	for (BlockNumber block = step->first; block < step->end; block++)
		for (OffsetNumber offset = FirstOffsetNumber; offset <= MaxHeapTuplesPerPage; offset++)
		{
			Mark mark = step->marks[block - step->first][offset];

			if (mark == MARK_ROW)
				run_list_add_row(&recount->found, TopMemoryContext, block, offset);
			recount->doubtful |= mark == MARK_RECENT_ROW;
		}
}

/* Returns the rows that the dropped runs named. */
static int64
drop_runs_before(StreamSlot *slot, uint64 position)
{
	int64 rows = 0;

	Assert(slot_is_locked(slot));
	for (RunCursor at = slot->queue.head; at.position < position; run_advance(&at))
		rows += run_at(at)->rows;
	if (position > slot->queue.head.position)
		run_queue_pop_to(&slot->queue, position);
	return rows;
}

void
recount_drop_stale(StreamSlot *slot)
{
	slot->missing += drop_runs_before(slot, slot->stale_before);
}

/* A queue grows only at its tail, so making room elsewhere means moving its runs there. */
static void
requeue(StreamSlot *slot, RunQueue before, List *splits)
{
	ListCell *next = list_head(splits);

	Assert(slot_is_locked(slot));
	slot->shift += slot->queue.tail.position - before.head.position;
	for (RunCursor old = before.head; old.position < before.tail.position; run_advance(&old))
	{
		Split *split = next ? lfirst(next) : NULL;

		if (split && split->position == old.position)
		{
			for (int64 i = 0; i < split->pieces.length; i++)
				run_queue_append(&slot->queue, split->pieces.runs[i]);
			slot->shift += split->pieces.length - 1;
			next = lnext(splits, next);
		}
		else if (run_at(old)->rows > 0)
			run_queue_append(&slot->queue, *run_at(old));
	}
	run_queue_pop_to(&slot->queue, before.tail.position);
}

static void
enqueue_found(const RunList *found, StreamSlot *slot, bool found_first)
{
	RunQueue before = slot->queue;
	TimestampTz at = clock_now();

	if (found_first)
		at = Min(at, slot_oldest_arrival(slot));
	for (int64 i = 0; i < found->length; i++)
	{
		Run run = found->runs[i];

		run.at = at;
		run_queue_append(&slot->queue, run);
		slot->backlog += run.rows;
	}

	/* These rows may have been committed before an advance that has been announced already. */
	for (int i = 0; found->length > 0 && i < slot->watermark.nadvances; i++)
		slot->watermark.advances[i].behind = Max(slot->watermark.advances[i].behind, at);
	if (found_first)
		requeue(slot, before, NIL);
}

/*
 * A row that is updated during a recount can be found in one recount and missed in the
 * next, or the reverse.  So the balance stays open until one has run undisturbed.
 */
static void
count_removed(StreamSlot *slot, int64 gone_less_found, bool keep_open)
{
	int64 balance = slot->open_balance + gone_less_found;

	slot->counters.removed += Max(balance, 0) - Max(slot->open_balance, 0);
	slot->open_balance = keep_open ? balance : 0;
}

static void
settle(Recount *recount, StreamSlot *slot, bool found_first)
{
	int64 moved = Min(slot->missing, recount->found.rows);
	int64 gone = 0;

	Assert(slot_is_locked(slot));
	if (recount->found.rows > 0)
	{
		enqueue_found(&recount->found, slot, found_first);
		recount->changed_queue = true;
	}
	slot->missing -= moved;
	slot->backlog -= moved;

	if (recount->doubtful)
		slot->recounts_wanted++;
	else
		gone = slot->missing;
	slot->missing -= gone;
	slot->backlog -= gone;

	/* What the first recount finds is new, and no later loss cancels it. */
	count_removed(slot, gone - (recount->found.rows - moved),
				  slot->recounts_done > 0 && slot->recounts_wanted > recount->answers);
	while (slot->queue.head.position < slot->queue.tail.position &&
		   run_at(slot->queue.head)->rows == 0)
		run_queue_pop_to(&slot->queue, slot->queue.head.position + 1);
	slot->recounts_done = recount->answers;
}

static void
read_pages(Step *step, Space *space)
{
	BlockNumber blocks = RelationGetNumberOfBlocks(step->table);
	FullTransactionId newest_deleter = xid_widen(step->snapshot->xmax, ReadNextFullTransactionId());
	ListCell *cell;

	FullTransactionIdRetreat(&newest_deleter);
	step->last = blocks <= (uint64) step->first + RECOUNT_STEP_PAGES;
	step->end = step->last ? Max(blocks, step->first) : step->first + RECOUNT_STEP_PAGES;
	step->marks = palloc0(sizeof(*step->marks) * (step->end - step->first));
	for (BlockNumber block = step->first; block < step->end; block++)
	{
		CHECK_FOR_INTERRUPTS();
		if (mark_page(step, block))
			space_note_page(space, block, newest_deleter);
	}
	foreach (cell, step->unannounced)
		prepared_watch(lfirst_oid(cell), RelationGetRelid(step->table), NOTE_RECOUNT, &(RunList){0},
					   &(StreamCounters){0});
}

bool
recount_step(Recount *recount, Relation stream, Space *space, bool found_first)
{
	Step step = {.table = stream, .first = recount->next};
	StreamSlot *slot = slot_acquire(RelationGetRelid(stream));
	uint64 must_be_visible = slot->queue.tail.position;
	RunQueue queue;
	int64 lost;

	Assert(CheckRelationLockedByMe(stream, RowExclusiveLock, true));
	Assert(batches_are_locked(list_make1_oid(RelationGetRelid(stream))));
	if (!recount->under_way)
		recount->answers = slot->recounts_wanted;
	recount->under_way = true;
	slot_release(slot);

	step.snapshot = RegisterSnapshot(GetLatestSnapshot());
	step.oldest_announcing = shared_oldest_announcing();
	prepared_resolve();
	queue = slot_queue(RelationGetRelid(stream));
	read_pages(&step, space);
	UnregisterSnapshot(step.snapshot);

	lost = match_runs(&step, queue, must_be_visible);
	slot = slot_acquire(RelationGetRelid(stream));
	if (step.splits != NIL)
		requeue(slot, slot->queue, step.splits);
	slot->missing += lost;
	recount->changed_queue = lost > 0;
	recount->next = step.end;
	collect_strays(recount, &step);
	if (step.last)
		settle(recount, slot, found_first);
	slot_release(slot);
	return step.last;
}

void
recount_reset(Recount *recount)
{
	if (recount->found.runs)
		pfree(recount->found.runs);
	*recount = (Recount){0};
}
