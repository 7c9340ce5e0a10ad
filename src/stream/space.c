/*
 * space.c
 *		Reclaims the pages that taken rows leave behind.
 *
 * Autovacuum comes once a minute, and a busy stream turns over gigabytes in that
 * time.  The worker knows which pages it emptied, so it prunes just those, and under
 * an old snapshot it reads none of them.
 *
 * What such a snapshot leaves behind is on disk, and reclaiming it at once would halve the
 * producers' speed.  So while rows arrive the latest pages, which are in memory, come first.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/storage.h"
#include "commands/vacuum.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/freespace.h"
#include "storage/lmgr.h"
#include "storage/procarray.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "base/xid.h"
#include "compat.h"
#include "stream/reclaim.h"
#include "stream/ring.h"
#include "stream/space.h"

/* A table of this size is kept, as room for the next burst. */
#define KEPT_PAGES 128

/* Producers wait while the table shrinks, so it goes in steps. */
#define SHRINK_STEP_PAGES 4096

/* The least growth between calls that space_provide() acts on, and the most that it counts. */
#define PROVIDE_FROM_PAGES 16
#define PROVIDE_STEP_PAGES 1024

/* A set this large is deferred, and then reclaimed only this much faster than pages are used. */
#define DEFER_FROM_PAGES 4096
#define DEFERRED_PACE 1.125

void
space_note_page(Space *space, BlockNumber block, FullTransactionId xid)
{
	DeadPages *fresh = &space->fresh;
	MemoryContext previous;

	space->used_pages = Max(space->used_pages, block + 1);
	if (fresh->count == 0 || FullTransactionIdFollows(xid, fresh->newest_xid))
		fresh->newest_xid = xid;
	if (block > PG_INT32_MAX || bms_is_member((int) block, fresh->blocks))
		return;
	previous = MemoryContextSwitchTo(TopMemoryContext);
	fresh->blocks = bms_add_member(fresh->blocks, (int) block);
	fresh->count++;
	space->owed_pages += DEFERRED_PACE;
	MemoryContextSwitchTo(previous);
}

void
space_reset(Space *space)
{
	bms_free(space->fresh.blocks);
	bms_free(space->ripening.blocks);
	bms_free(space->deferred.blocks);
	*space = (Space){0};
}

/*
 * The server's cached horizon moves only when some transaction ID has ended, so on a quiet
 * server it would never learn that a reader has left.  Computing it afresh updates the cache.
 */
static bool
is_dead_to_all(Relation stream, FullTransactionId deleter)
{
	return GlobalVisCheckRemovableFullXid(stream, deleter) ||
		   FullTransactionIdPrecedes(deleter, xid_widen(GetOldestNonRemovableTransactionId(stream),
														ReadNextFullTransactionId()));
}

/* Takes up to *pages out of the set, and counts them off. */
static Reclaim
reclaim_set(Space *space, DeadPages *set, Relation stream, int64 *pages)
{
	Reclaimer reclaimer;
	Reclaim outcome = RECLAIM_BUSY;
	int block = -1;

	if (set->count == 0 || *pages <= 0)
		return RECLAIM_PROGRESS;
	if (!is_dead_to_all(stream, set->newest_xid))
		return RECLAIM_OLD_SNAPSHOT;
	if (!reclaim_begin(&reclaimer, stream, set->newest_xid))
		return RECLAIM_BUSY;

	BlockNumber blocks = RelationGetNumberOfBlocks(stream);
	BlockNumber first = (BlockNumber) bms_next_member(set->blocks, -1);

	for (; *pages > 0 && set->count > 0; (*pages)--)
	{
		CHECK_FOR_INTERRUPTS();
		block = bms_next_member(set->blocks, block);
		if ((BlockNumber) block >= blocks || reclaim_page(&reclaimer, (BlockNumber) block))
			outcome = RECLAIM_PROGRESS;
		else
			space_note_page(space, (BlockNumber) block, set->newest_xid);
		set->blocks = bms_del_member(set->blocks, block);
		set->count--;
		space->owed_pages--;
	}
	FreeSpaceMapVacuumRange(stream, first, (BlockNumber) block + 1);
	return outcome;
}

static void
advance_sets(Space *space, Relation stream)
{
	DeadPages *ripening = &space->ripening;

	if (ripening->count == 0)
	{
		bms_free(ripening->blocks);
		*ripening = space->fresh;
		space->fresh = (DeadPages){0};
	}
	if (ripening->count < DEFER_FROM_PAGES || !is_dead_to_all(stream, ripening->newest_xid))
		return;
	if (space->deferred.count == 0)
		space->owed_pages = 0;
	if (space->deferred.count == 0 ||
		FullTransactionIdFollows(ripening->newest_xid, space->deferred.newest_xid))
		space->deferred.newest_xid = ripening->newest_xid;
	space->deferred.blocks = bms_join(space->deferred.blocks, ripening->blocks);
	space->deferred.count = bms_num_members(space->deferred.blocks);
	*ripening = (DeadPages){0};
}

Reclaim
space_reclaim(Space *space, Relation stream, int64 most_pages, bool quiet)
{
	Assert(CheckRelationLockedByMe(stream, RowExclusiveLock, true));
	advance_sets(space, stream);

	Reclaim recent = reclaim_set(space, &space->ripening, stream, &most_pages);
	int64 spare_pages = quiet ? most_pages : Min(most_pages, (int64) space->owed_pages);
	Reclaim deferred = reclaim_set(space, &space->deferred, stream, &spare_pages);

	if (recent != RECLAIM_OLD_SNAPSHOT)
		space->growing = false;

	/* A busy page in space->deferred must not hold up space->ripening. */
	if (deferred != RECLAIM_PROGRESS)
		space->owed_pages = 0;
	return recent == RECLAIM_PROGRESS && quiet ? deferred : recent;
}

bool
space_has_work(const Space *space, bool quiet)
{
	return space->ripening.count > 0 || space->fresh.count >= RECLAIM_FROM_PAGES ||
		   (space->deferred.count > 0 && (quiet || space->owed_pages >= RECLAIM_FROM_PAGES));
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

	Assert(CheckRelationLockedByMe(stream, RowExclusiveLock, true));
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
space_may_shrink(Relation stream)
{
	return RelationGetNumberOfBlocks(stream) > KEPT_PAGES &&
		   compat_vacuum_truncates((StdRdOptions *) stream->rd_options);
}

bool
space_shrink(Space *space, Relation stream)
{
	BlockNumber blocks = RelationGetNumberOfBlocks(stream);
	BlockNumber kept;

	Assert(CheckRelationLockedByMe(stream, RowExclusiveLock, true));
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
