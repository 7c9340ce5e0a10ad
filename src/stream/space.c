/*
 * space.c
 *		Reclaims the pages that taken rows leave behind.
 *
 * Autovacuum comes once a minute, and a busy stream turns over gigabytes in that
 * time.  The worker knows which pages it emptied, so it prunes just those, and under
 * an old snapshot it reads none of them.
 *
 * Pruning leaves dead line pointers for VACUUM, in case an index names them.  Ours
 * names nothing, so where it is the only index they are freed here too.  That needs
 * VACUUM's lock: a VACUUM that had listed them would free them again, rows and all.
 * Autovacuum can keep that lock for minutes, and meanwhile pages that have none are wiped.
 */
#include "postgres.h"

#include "access/generic_xlog.h"
#include "access/heapam.h"
#include "catalog/storage.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/freespace.h"
#include "storage/lmgr.h"
#include "storage/procarray.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "stream/arrivals.h"
#include "stream/ring.h"
#include "stream/space.h"

/* A table of this size is kept, as room for the next burst. */
#define KEPT_PAGES 128

/* Producers wait while the table shrinks, so it goes in steps. */
#define SHRINK_STEP_PAGES 4096

/* Pages are provided for a table that grows by this many between calls, and this many at most. */
#define PROVIDE_FROM_PAGES 16
#define PROVIDE_STEP_PAGES 1024

typedef struct Reclaimer
{
	Relation stream;
	TransactionId newest_xid;
	bool only_our_index;
	bool excludes_vacuum;
} Reclaimer;

void
space_note_page(Space *space, BlockNumber block, TransactionId xid)
{
	DeadPages *fresh = &space->fresh;
	MemoryContext previous;

	space->used_pages = Max(space->used_pages, block + 1);
	if (fresh->count == 0 || TransactionIdFollows(xid, fresh->newest_xid))
		fresh->newest_xid = xid;
	if (block > PG_INT32_MAX || bms_is_member((int) block, fresh->blocks))
		return;
	previous = MemoryContextSwitchTo(TopMemoryContext);
	fresh->blocks = bms_add_member(fresh->blocks, (int) block);
	fresh->count++;
	MemoryContextSwitchTo(previous);
}

void
space_reset(Space *space)
{
	bms_free(space->fresh.blocks);
	bms_free(space->ripening.blocks);
	*space = (Space){0};
}

static bool
free_dead_pointers(Page page)
{
	OffsetNumber last = PageGetMaxOffsetNumber(page);
	bool freed = false;

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
		if (ItemIdIsDead(PageGetItemId(page, offset)))
		{
			ItemIdSetUnused(PageGetItemId(page, offset));
			freed = true;
		}
	if (freed)
		PageTruncateLinePointerArray(page);
	return freed;
}

/* No row moves and none that anybody can see changes, so a generic record is safe to replay. */
static void
free_dead_pointers_logged(Relation stream, Buffer buffer)
{
	GenericXLogState *record = GenericXLogStart(stream);

	if (free_dead_pointers(GenericXLogRegisterBuffer(record, buffer, 0)))
		GenericXLogFinish(record);
	else
		GenericXLogAbort(record);
}

/* Whether no pointer may be VACUUM's, and every row was deleted, for good, by newest_xid. */
static bool
holds_nothing(const Reclaimer *reclaimer, Page page)
{
	const uint16 unusual =
		HEAP_XMAX_INVALID | HEAP_XMAX_IS_MULTI | HEAP_XMAX_LOCK_ONLY | HEAP_XMAX_EXCL_LOCK;
	OffsetNumber last = PageGetMaxOffsetNumber(page);
	TransactionId committed = InvalidTransactionId;

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);
		HeapTupleHeader header;
		TransactionId xmax;

		if (ItemIdIsDead(item) && !reclaimer->excludes_vacuum)
			return false;
		if (!ItemIdIsNormal(item))
			continue;
		header = (HeapTupleHeader) PageGetItem(page, item);
		xmax = HeapTupleHeaderGetRawXmax(header);
		if ((header->t_infomask & unusual) || !TransactionIdIsNormal(xmax) ||
			(xmax != committed &&
			 (TransactionIdFollows(xmax, reclaimer->newest_xid) || !TransactionIdDidCommit(xmax))))
			return false;
		committed = xmax;
	}
	return TransactionIdIsValid(committed);
}

/* The usual page of an unlogged stream can simply be made new. */
static bool
may_wipe(const Reclaimer *reclaimer)
{
	return reclaimer->only_our_index && !RelationIsPermanent(reclaimer->stream);
}

static bool
wipe_page(const Reclaimer *reclaimer, Buffer buffer)
{
	Page page = BufferGetPage(buffer);
	bool wiped;

	if (!may_wipe(reclaimer) || !ConditionalLockBufferForCleanup(buffer))
		return false;
	wiped = holds_nothing(reclaimer, page);
	if (wiped)
	{
		PageInit(page, BLCKSZ, 0);
		MarkBufferDirty(buffer);
	}
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return wiped;
}

static void
prune_page(Relation stream, Buffer buffer)
{
	Page page = BufferGetPage(buffer);

	/* The server prunes only a page that looks full. */
	LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
	if (TransactionIdIsValid(((PageHeader) page)->pd_prune_xid))
		PageSetFull(page);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	heap_page_prune_opt(stream, buffer);
}

/* False if the page still has rows to prune, as when somebody else has it pinned. */
static bool
reclaim_page(const Reclaimer *reclaimer, BlockNumber block)
{
	Relation stream = reclaimer->stream;
	Buffer buffer = ring_read(stream, block);
	Page page = BufferGetPage(buffer);
	bool wiped = wipe_page(reclaimer, buffer);
	bool frees_pointers = reclaimer->only_our_index && reclaimer->excludes_vacuum;
	Size free_bytes;
	bool pruned;

	if (!wiped && !reclaimer->excludes_vacuum)
	{
		ReleaseBuffer(buffer);
		return false;
	}
	if (!wiped)
		prune_page(stream, buffer);

	LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
	if (frees_pointers && RelationIsPermanent(stream))
		free_dead_pointers_logged(stream, buffer);
	else if (frees_pointers && free_dead_pointers(page))
		MarkBufferDirty(buffer);
	pruned = !TransactionIdIsValid(((PageHeader) page)->pd_prune_xid);
	free_bytes = PageIsNew(page) ? BLCKSZ - SizeOfPageHeaderData : PageGetHeapFreeSpace(page);
	UnlockReleaseBuffer(buffer);

	RecordPageWithFreeSpace(stream, block, Min(free_bytes, MaxHeapTupleSize));
	return pruned;
}

static Reclaim
reclaim_ripe(Space *space, const Reclaimer *reclaimer, int64 most_pages)
{
	Relation stream = reclaimer->stream;
	DeadPages *ripe = &space->ripening;
	BlockNumber blocks = RelationGetNumberOfBlocks(stream);
	BlockNumber first = (BlockNumber) bms_next_member(ripe->blocks, space->reclaimed_through);
	Reclaim outcome = RECLAIM_BUSY;

	for (; most_pages > 0 && ripe->count > 0; most_pages--)
	{
		BlockNumber block = (BlockNumber) bms_next_member(ripe->blocks, space->reclaimed_through);

		CHECK_FOR_INTERRUPTS();
		if (block >= blocks || reclaim_page(reclaimer, block))
			outcome = RECLAIM_PROGRESS;
		else
			space_note_page(space, block, ripe->newest_xid);
		space->reclaimed_through = (int) block;
		ripe->count--;
	}
	FreeSpaceMapVacuumRange(stream, first, (BlockNumber) space->reclaimed_through + 1);
	return outcome;
}

/*
 * The server's cached horizon moves only when some transaction ID has ended, so on a quiet
 * server it would never learn that a reader has left.  Computing it afresh updates the cache.
 */
static bool
is_dead_to_all(Relation stream, TransactionId deleter)
{
	return GlobalVisCheckRemovableXid(stream, deleter) ||
		   TransactionIdPrecedes(deleter, GetOldestNonRemovableTransactionId(stream));
}

Reclaim
space_reclaim(Space *space, Relation stream, int64 most_pages)
{
	Reclaimer reclaimer = {.stream = stream};
	int ours;
	int others;

	if (space->ripening.count == 0)
	{
		bms_free(space->ripening.blocks);
		space->ripening = space->fresh;
		space->fresh = (DeadPages){0};
		space->reclaimed_through = -1;
	}
	if (space->ripening.count == 0)
		return RECLAIM_PROGRESS;
	if (!is_dead_to_all(stream, space->ripening.newest_xid))
		return RECLAIM_OLD_SNAPSHOT;
	space->growing = false;

	/* An index that is being built concurrently is either counted, or waits for our caller's lock.
	 */
	reclaimer.newest_xid = space->ripening.newest_xid;
	reclaimer.excludes_vacuum = ConditionalLockRelation(stream, ShareUpdateExclusiveLock);
	arrival_count_indexes(stream, &ours, &others);
	reclaimer.only_our_index = others == 0;
	if (!reclaimer.excludes_vacuum && !may_wipe(&reclaimer))
		return RECLAIM_BUSY;
	return reclaim_ripe(space, &reclaimer, most_pages);
}

static BlockNumber
add_page(Relation stream)
{
	Buffer buffer;
	BlockNumber block;

	LockRelationForExtension(stream, ExclusiveLock);
	buffer = ring_read(stream, P_NEW);
	UnlockRelationForExtension(stream, ExclusiveLock);
	block = BufferGetBlockNumber(buffer);
	ReleaseBuffer(buffer);
	RecordPageWithFreeSpace(stream, block, MaxHeapTupleSize);
	return block;
}

/* Growing the file, and evicting a buffer for each page, would otherwise slow the producers. */
void
space_provide(Space *space, Relation stream)
{
	BlockNumber blocks = RelationGetNumberOfBlocks(stream);
	int64 growth = (int64) space->used_pages - space->used_before;
	int64 wanted = space->used_pages + 3 * Min(growth, PROVIDE_STEP_PAGES) - blocks;
	BlockNumber last = blocks;

	if (space->used_before == 0 || growth < PROVIDE_FROM_PAGES)
		wanted = 0;
	space->used_before = space->used_pages;
	space->growing = growth >= PROVIDE_FROM_PAGES;
	for (int64 added = 0; added < Min(wanted, PROVIDE_STEP_PAGES); added++)
	{
		CHECK_FOR_INTERRUPTS();
		last = add_page(stream);
	}
	if (wanted > 0)
		FreeSpaceMapVacuumRange(stream, blocks, last + 1);
}

static bool
page_is_unused(Relation stream, BlockNumber block)
{
	Buffer buffer = ring_read(stream, block);
	Page page = BufferGetPage(buffer);
	OffsetNumber offset;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	offset = PageGetMaxOffsetNumber(page);
	while (offset >= FirstOffsetNumber && !ItemIdIsUsed(PageGetItemId(page, offset)))
		offset--;
	UnlockReleaseBuffer(buffer);
	return offset < FirstOffsetNumber;
}

bool
space_is_large(Relation stream)
{
	return RelationGetNumberOfBlocks(stream) > KEPT_PAGES;
}

bool
space_shrink(Space *space, Relation stream)
{
	BlockNumber blocks = RelationGetNumberOfBlocks(stream);
	BlockNumber kept;

	/* The exclusive lock costs a transaction ID and WAL, so look before taking it. */
	if (blocks == 0 || !page_is_unused(stream, blocks - 1))
		return false;
	if (!ConditionalLockRelation(stream, AccessExclusiveLock))
		return true;

	kept = blocks = RelationGetNumberOfBlocks(stream);
	while (kept > 0 && blocks - kept < SHRINK_STEP_PAGES && page_is_unused(stream, kept - 1))
		kept--;
	if (kept < blocks)
		RelationTruncate(stream, kept);
	space->used_pages = space->used_before = 0;
	return blocks - kept == SHRINK_STEP_PAGES;
}
