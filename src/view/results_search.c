/*
 * results_search.c
 *		Finds the rows of a view's table, at a remembered place or by the key index.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/relscan.h"
#include "catalog/index.h"
#include "executor/executor.h"
#include "storage/bufmgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "catalog/btree_cursor.h"
#include "catalog/direct_access.h"
#include "compat.h"
#include "view/results.h"
#include "view/results_search.h"
#include "view/row_identity.h"

#define PRUNE_BELOW_BYTES (BLCKSZ / 3)

/*
 * Pins a page whose row is about to get a new version.  An index scan would prune it whenever it
 * is over its fillfactor, which is after every update.  This waits until room is getting short.
 */
static Buffer
pin_with_room(Results *results, ItemPointer place)
{
	Buffer buffer = ((BufferHeapTupleTableSlot *) results->found)->buffer;

	/* Pruning needs the only pin, so results->found hands its own over. */
	if (BufferIsValid(buffer))
		IncrBufferRefCount(buffer);
	ExecClearTuple(results->found);
	buffer = ReleaseAndReadBuffer(buffer, results->table, ItemPointerGetBlockNumber(place));

	/* Read without the lock, the free space is only a guess, which will do. */
	if (PageGetHeapFreeSpace(BufferGetPage(buffer)) < PRUNE_BELOW_BYTES)
		heap_page_prune_opt(results->table, buffer);
	return buffer;
}

/* Whether the locked page has any version of a row at place. */
static bool
point_at(const Results *results, Buffer buffer, ItemPointer place, HeapTuple tuple)
{
	Page page = BufferGetPage(buffer);
	OffsetNumber offset = ItemPointerGetOffsetNumber(place);

	if (offset > PageGetMaxOffsetNumber(page) || !ItemIdIsNormal(PageGetItemId(page, offset)))
		return false;
	tuple->t_data = (HeapTupleHeader) PageGetItem(page, PageGetItemId(page, offset));
	tuple->t_len = ItemIdGetLength(PageGetItemId(page, offset));
	tuple->t_self = *place;
	tuple->t_tableOid = RelationGetRelid(results->table);
	return true;
}

/* Unlocks the page, and gives its pin to results->found or else drops it. */
static bool
keep_if_live(Results *results, Buffer buffer, HeapTuple tuple, bool live)
{
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	if (live)
		ExecStorePinnedBufferHeapTuple(tuple, results->found, buffer);
	else
		ReleaseBuffer(buffer);
	return live;
}

/*
 * While an old snapshot keeps a group's dead versions, the index leads to every one of them.
 * The hint leads straight to the last.  It may be stale, so it proves nothing by itself.
 */
bool
results_fetch(Results *results, ItemPointer hint)
{
	if (ItemPointerGetBlockNumber(hint) >= results->nblocks)
		results->nblocks = RelationGetNumberOfBlocks(results->table);
	if (ItemPointerGetBlockNumber(hint) >= results->nblocks)
		return false;

	ItemPointerData place = *hint;
	Buffer buffer = pin_with_room(results, &place);
	HeapTuple tuple = &((BufferHeapTupleTableSlot *) results->found)->base.tupdata;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	bool live = point_at(results, buffer, &place, tuple) &&
				HeapTupleSatisfiesVisibility(tuple, SnapshotSelf, buffer);

	results->found->tts_tableOid = RelationGetRelid(results->table);
	return keep_if_live(results, buffer, tuple, live);
}

/* Fetches the live version, if there is one, of the row that an index entry leads to. */
static bool
fetch_indexed(Results *results, ItemPointerData place, bool *is_dead)
{
	Buffer buffer = pin_with_room(results, &place);
	HeapTuple tuple = &((BufferHeapTupleTableSlot *) results->found)->base.tupdata;
	bool all_dead;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	bool live = heap_hot_search_buffer(&place, results->table, buffer, SnapshotSelf, tuple,
									   &all_dead, true);

	*is_dead = !live && all_dead;
	return keep_if_live(results, buffer, tuple, live);
}

static void
begin_key_scan(Results *results)
{
	MemoryContext previous = MemoryContextSwitchTo(results->executor->es_query_cxt);
	Relation index = results->key_index;
	int nkeys = IndexRelationGetNumberOfKeyAttributes(index);

	results->key_template = palloc(sizeof(ScanKeyData) * nkeys);
	for (int i = 0; i < nkeys; i++)
		results->key_template[i] = index_equality_key(index, i, (Datum) 0, false);
	results->key_scan = index_scan_begin(results->table, index, SnapshotSelf, nkeys);
	results->key_cursor = btree_cursor_create(results->table, index);
	MemoryContextSwitchTo(previous);
}

void
results_key_entry(Results *results, TupleTableSlot *row, Datum *values, bool *nulls)
{
	ResetPerTupleExprContext(results->executor);
	GetPerTupleExprContext(results->executor)->ecxt_scantuple = row;
	FormIndexDatum(results->key_info, row, results->executor, values, nulls);
}

/* Sets keys to the index's entry for row. */
static void
make_scan_keys(Results *results, TupleTableSlot *row, ScanKey keys)
{
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];

	if (results->key_scan == NULL)
		begin_key_scan(results);
	results_key_entry(results, row, values, nulls);
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(results->key_index); i++)
	{
		keys[i] = results->key_template[i];
		keys[i].sk_argument = values[i];
		if (nulls[i])
			keys[i].sk_flags = SK_ISNULL | SK_SEARCHNULL;
	}
}

/* With no keys, it goes on from where the last search stopped. */
static bool
search(Results *results, TupleTableSlot *row, ScanKey keys, ScanDirection direction,
	   bool (*same)(Results *, TupleTableSlot *, TupleTableSlot *))
{
	/* The scan allocates as it goes, and outlives the caller's context. */
	MemoryContext scan_context = results->executor->es_query_cxt;
	MemoryContext caller_context = MemoryContextSwitchTo(scan_context);
	bool found = false;

	if (keys)
		index_rescan(results->key_scan, keys, results->key_scan->numberOfKeys, NULL, 0);
	while (!found && index_getnext_tid(results->key_scan, direction))
	{
		MemoryContextSwitchTo(caller_context);
		found = fetch_indexed(results, results->key_scan->xs_heaptid,
							  &results->key_scan->kill_prior_tuple) &&
				same(results, row, results->found);
		MemoryContextSwitchTo(scan_context);
	}
	MemoryContextSwitchTo(caller_context);
	return found;
}

/* Counts the entries of key_index that start with the first nkeys columns of row's. */
static BtreeMatches
probe(Results *results, TupleTableSlot *row, int nkeys, ItemPointer place)
{
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];

	if (results->key_scan == NULL)
		begin_key_scan(results);
	if (results->key_cursor == NULL)
		return BTREE_MAY_HAVE_MORE;
	results_key_entry(results, row, values, nulls);
	return btree_cursor_probe(results->key_cursor, nkeys, values, nulls, place);
}

bool
results_find(Results *results, TupleTableSlot *row, ItemPointer hint)
{
	ScanKeyData keys[INDEX_MAX_KEYS];
	ItemPointerData place;
	bool is_dead;

	if (hint && results_fetch(results, hint) && results_same(results, row, results->found))
		return true;

	BtreeMatches matches =
		probe(results, row, IndexRelationGetNumberOfKeyAttributes(results->key_index), &place);

	if (matches != BTREE_MAY_HAVE_MORE)
		return matches == BTREE_ONE_MATCH && fetch_indexed(results, place, &is_dead) &&
			   results_same(results, row, results->found);
	make_scan_keys(results, row, keys);
	return search(results, row, keys, ForwardScanDirection, results_same);
}

/* The key index has the keys, then the part, then any session or seat. */
static int
columns_through_part(const Results *results)
{
	const int2vector *indexed = &results->key_index->rd_index->indkey;
	int count = 1;

	while (count < indexed->dim1 && indexed->values[count - 1] != results->part + 1)
		count++;
	return count;
}

bool
results_find_session(Results *results, TupleTableSlot *row, ScanDirection direction)
{
	ScanKeyData keys[INDEX_MAX_KEYS];
	ScanKey session = &keys[columns_through_part(results)];
	bool forward = ScanDirectionIsForward(direction);

	make_scan_keys(results, row, keys);
	ScanKeyInit(session, session->sk_attno,
				forward ? BTGreaterStrategyNumber : BTLessEqualStrategyNumber,
				forward ? F_TIMESTAMPTZ_GT : F_TIMESTAMPTZ_LE, session->sk_argument);
	return search(results, row, keys, direction, results_same_but_session);
}

bool
results_may_have_seats(Results *results, TupleTableSlot *row)
{
	ItemPointerData place;

	return probe(results, row, columns_through_part(results), &place) != BTREE_NO_MATCH;
}

bool
results_find_seat(Results *results, TupleTableSlot *row, int seat)
{
	ScanKeyData keys[INDEX_MAX_KEYS];
	ScanKey from = &keys[columns_through_part(results)];

	make_scan_keys(results, row, keys);
	ScanKeyInit(from, from->sk_attno, BTGreaterEqualStrategyNumber, F_INT4GE, Int32GetDatum(seat));
	return search(results, row, keys, ForwardScanDirection, results_same);
}

bool
results_next_seat(Results *results, TupleTableSlot *row)
{
	return search(results, row, NULL, ForwardScanDirection, results_same);
}

int
results_values_prefix(const Results *results)
{
	return columns_through_part(results) + view_has_sessions(results->layout);
}

Sweep *
results_sweep_values(Results *results, TupleTableSlot *group, SweepPlace *place,
					 Allowance *allowance)
{
	TupleTableSlot *first = results_row_of_group(results, group, PART_DISTINCT);
	int nkeys = results_values_prefix(results);
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];

	results_key_entry(results, first, values, nulls);

	Sweep *sweep =
		sweep_begin(results->table, results->key_index, nkeys, values, nulls, place, allowance);

	ExecDropSingleTupleTableSlot(first);
	return sweep;
}
