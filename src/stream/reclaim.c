/*
 * reclaim.c
 *		Makes one page of taken rows fit for new ones.
 *
 * Pruning leaves dead line pointers for VACUUM, in case an index names them.  Ours
 * names nothing, so where it is the only index they are freed here too.  That needs
 * VACUUM's lock: a VACUUM that had listed them would free them again, rows and all.
 * Autovacuum can keep that lock for minutes, and meanwhile pages that have none are wiped.
 */
#include "postgres.h"

#include "access/generic_xlog.h"
#include "access/heapam.h"
#include "storage/bufmgr.h"
#include "storage/freespace.h"
#include "storage/lmgr.h"
#include "utils/rel.h"

#include "base/xid.h"
#include "stream/arrivals.h"
#include "stream/reclaim.h"
#include "stream/ring.h"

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

/* Whether no line pointer may be VACUUM's, and each row's deleter committed by newest_xid. */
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
			(xmax != committed && (FullTransactionIdFollows(xid_widen(xmax, reclaimer->next_xid),
															reclaimer->newest_xid) ||
								   !TransactionIdDidCommit(xmax))))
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

/* An index that is being built concurrently is counted here, or waits for the caller's lock. */
bool
reclaim_begin(Reclaimer *reclaimer, Relation stream, FullTransactionId newest_xid)
{
	int ours;
	int others;

	Assert(CheckRelationLockedByMe(stream, RowExclusiveLock, true));
	reclaimer->stream = stream;
	reclaimer->next_xid = ReadNextFullTransactionId();
	reclaimer->newest_xid = newest_xid;
	reclaimer->excludes_vacuum = ConditionalLockRelation(stream, ShareUpdateExclusiveLock);
	arrival_count_indexes(stream, &ours, &others);
	reclaimer->only_our_index = others == 0;
	return reclaimer->excludes_vacuum || may_wipe(reclaimer);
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

bool
reclaim_page(const Reclaimer *reclaimer, BlockNumber block)
{
	Relation stream = reclaimer->stream;
	Buffer buffer = ring_read(stream, block);
	Page page = BufferGetPage(buffer);
	bool wiped = wipe_page(reclaimer, buffer);
	bool frees_pointers = reclaimer->only_our_index && reclaimer->excludes_vacuum;
	Size free_bytes;
	bool pruned;

	if (!wiped && reclaimer->excludes_vacuum)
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
