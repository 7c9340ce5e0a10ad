/*
 * btree_cursor.c
 *		Looks up and inserts btree entries, starting from the leaf that it used last.
 *
 * The remembered leaf is trusted as far as nbtree trusts its own cached rightmost one: once locked,
 * it must be a live leaf, with an item below the key and a high key that is not.  An insertion is
 * nbtree's for a leaf with room, with the same WAL record.  Splits, deduplication and the removal
 * of dead entries are all left to nbtree.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/nbtxlog.h"
#include "access/xloginsert.h"
#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"
#include "utils/rel.h"

#include "base/prefetch.h"
#include "catalog/btree_cursor.h"
#include "compat.h"

/* Below the sixth of a page that nbtree allows its own posting lists. */
#define MAX_ITEM_BYTES ((Size) BLCKSZ / 8)

struct BtreeCursor
{
	Relation table;
	Relation index;
	BTScanInsert key;
	bool makes_lists; /* equal keys may share an item */
	BlockNumber leaf;
	bool stayed;         /* more than one key in a row was on it */
	OffsetNumber passed; /* an item there that the next key probably follows */
};

BtreeCursor *
btree_cursor_create(Relation table, Relation index)
{
	if (index->rd_rel->relam != BTREE_AM_OID)
		return NULL;

	BTScanInsert key = _bt_mkscankey(index, NULL);

	/* Before version 4, which pg_upgrade may have kept, equal keys are in no order. */
	_bt_metaversion(index, &key->heapkeyspace, &key->allequalimage);
	if (!key->heapkeyspace)
		return NULL;

	BtreeCursor *cursor = palloc(sizeof(BtreeCursor));

	*cursor = (BtreeCursor){.table = table,
							.index = index,
							.key = key,
							.makes_lists = key->allequalimage && BTGetDeduplicateItems(index),
							.leaf = InvalidBlockNumber};
	return cursor;
}

static void
set_key(BtreeCursor *cursor, int nkeys, const Datum *values, const bool *nulls, ItemPointer place)
{
	cursor->key->keysz = nkeys;
	cursor->key->scantid = place;
	for (int i = 0; i < nkeys; i++)
	{
		ScanKey column = &cursor->key->scankeys[i];

		column->sk_argument = values[i];
		column->sk_flags = (column->sk_flags & ~SK_ISNULL) | (nulls[i] ? SK_ISNULL : 0);
	}
}

static int
compare_with(const BtreeCursor *cursor, Page page, OffsetNumber offset)
{
	return _bt_compare(cursor->index, cursor->key, page, offset);
}

/* Compares the key with what follows the items before offset: an item, or else the high key. */
static int
compare_with_next(const BtreeCursor *cursor, Page page, OffsetNumber offset)
{
	if (offset <= PageGetMaxOffsetNumber(page))
		return compare_with(cursor, page, offset);
	return P_RIGHTMOST(BTPageGetOpaque(page)) ? -1 : compare_with(cursor, page, P_HIKEY);
}

static bool
key_follows_passed(const BtreeCursor *cursor, Page page)
{
	BTPageOpaque links = BTPageGetOpaque(page);

	return P_ISLEAF(links) && !P_IGNORE(links) && !P_INCOMPLETE_SPLIT(links) &&
		   cursor->passed >= P_FIRSTDATAKEY(links) &&
		   cursor->passed <= PageGetMaxOffsetNumber(page) &&
		   (P_RIGHTMOST(links) || compare_with(cursor, page, P_HIKEY) <= 0) &&
		   compare_with(cursor, page, cursor->passed) > 0;
}

/* For a leaf that several searches will visit, this is cheaper than their misses one by one. */
static void
prefetch_leaf(Page page)
{
	PageHeader header = (PageHeader) page;

	prefetch_range(page, header->pd_lower);
	prefetch_range((char *) page + header->pd_upper, BLCKSZ - header->pd_upper);
}

/*
 * Locks the key's leaf as search->buf, and returns the offset of its first item that is not below
 * the key.  For reading, an empty index has no leaf.
 */
static OffsetNumber
seek(BtreeCursor *cursor, int access, BTInsertState search)
{
	*search = (BTInsertStateData){.itup_key = cursor->key};
	if (BlockNumberIsValid(cursor->leaf))
	{
		search->buf = ReadBuffer(cursor->index, cursor->leaf);
		_bt_lockbuf(cursor->index, search->buf, access);
		_bt_checkpage(cursor->index, search->buf);

		Page page = BufferGetPage(search->buf);

		if (key_follows_passed(cursor, page))
		{
			cursor->stayed = true;
			search->bounds_valid = true;
			search->low = OffsetNumberNext(cursor->passed);
			search->stricthigh = OffsetNumberNext(PageGetMaxOffsetNumber(page));
			return _bt_binsrch_insert(cursor->index, search);
		}
		_bt_relbuf(cursor->index, search->buf);
	}
	compat_btree_search(cursor->index, cursor->table, cursor->key, &search->buf, access);
	if (!BufferIsValid(search->buf))
		return InvalidOffsetNumber;
	if (cursor->leaf != BufferGetBlockNumber(search->buf) && cursor->stayed)
		prefetch_leaf(BufferGetPage(search->buf));
	cursor->leaf = BufferGetBlockNumber(search->buf);
	cursor->stayed = false;
	return _bt_binsrch_insert(cursor->index, search);
}

static BtreeMatches
count_matches(const BtreeCursor *cursor, Page page, OffsetNumber first, ItemPointer place)
{
	if (compare_with_next(cursor, page, first) < 0)
		return BTREE_NO_MATCH;
	if (first > PageGetMaxOffsetNumber(page))
		return BTREE_MAY_HAVE_MORE;

	IndexTuple item = (IndexTuple) PageGetItem(page, PageGetItemId(page, first));

	if (BTreeTupleIsPosting(item) || compare_with_next(cursor, page, OffsetNumberNext(first)) >= 0)
		return BTREE_MAY_HAVE_MORE;
	*place = item->t_tid;
	return BTREE_ONE_MATCH;
}

BtreeMatches
btree_cursor_probe(BtreeCursor *cursor, int nkeys, const Datum *values, const bool *nulls,
				   ItemPointer place)
{
	BTInsertStateData search;
	BtreeMatches matches = BTREE_NO_MATCH;

	set_key(cursor, nkeys, values, nulls, NULL);

	OffsetNumber first = seek(cursor, BT_READ, &search);

	if (BufferIsValid(search.buf))
	{
		matches = count_matches(cursor, BufferGetPage(search.buf), first, place);
		cursor->passed = OffsetNumberPrev(first);
		_bt_relbuf(cursor->index, search.buf);
	}
	if (matches != BTREE_MAY_HAVE_MORE)
		pgstat_count_index_scan(cursor->index);
	return matches;
}

/* How many of the places can go in one item at offset, given that the first belongs there. */
static int
places_that_fit(BtreeCursor *cursor, Page page, OffsetNumber offset, Size key_bytes,
				ItemPointer places, int count)
{
	Size room = MAXALIGN_DOWN(Min(PageGetFreeSpace(page), MAX_ITEM_BYTES));

	if (key_bytes > room)
		return 0;
	count = cursor->makes_lists ? Min(count, (int) ((room - key_bytes) / sizeof(*places))) : 1;
	for (; count > 1; count /= 2)
	{
		cursor->key->scantid = &places[count - 1];
		if (compare_with_next(cursor, page, offset) < 0)
			return count;
	}
	return 1;
}

static void
add_item(Relation index, Buffer buffer, OffsetNumber offset, IndexTuple item)
{
	Page page = BufferGetPage(buffer);

	CheckForSerializableConflictIn(index, NULL, BufferGetBlockNumber(buffer));
	START_CRIT_SECTION();
	if (PageAddItem(page, (Item) item, IndexTupleSize(item), offset, false, false) != offset)
		elog(PANIC, "could not add an item to index \"%s\"", RelationGetRelationName(index));
	MarkBufferDirty(buffer);
	if (RelationNeedsWAL(index))
	{
		xl_btree_insert record = {.offnum = offset};

		XLogBeginInsert();
		XLogRegisterData((char *) &record, SizeOfBtreeInsert);
		XLogRegisterBuffer(0, buffer, REGBUF_STANDARD);
		XLogRegisterBufData(0, (char *) item, IndexTupleSize(item));

		XLogRecPtr end = XLogInsert(RM_BTREE_ID, XLOG_BTREE_INSERT_LEAF);

		PageSetLSN(page, end);
	}
	END_CRIT_SECTION();
}

int
btree_cursor_insert(BtreeCursor *cursor, Datum *values, bool *nulls, ItemPointer places, int count)
{
	Relation index = cursor->index;
	IndexTuple item = index_form_tuple(RelationGetDescr(index), values, nulls);
	BTInsertStateData search;

	item->t_tid = places[0];
	set_key(cursor, IndexRelationGetNumberOfKeyAttributes(index), values, nulls, places);

	OffsetNumber offset = seek(cursor, BT_WRITE, &search);

	/* The first place may fall inside a posting list, which would have to be parted. */
	count = search.postingoff != 0 ? 0
								   : places_that_fit(cursor, BufferGetPage(search.buf), offset,
													 IndexTupleSize(item), places, count);
	if (count > 0)
		add_item(index, search.buf, offset,
				 count > 1 ? _bt_form_posting(item, places, count) : item);
	cursor->passed = offset;
	_bt_relbuf(index, search.buf);
	return count;
}
