/*
 * sweep.c
 *		Walks a btree of a query's table a bounded step at a time, from one transaction to the next.
 *
 * An index scan would not do.  It cannot start inside a run of equal keys, such as the million
 * rows of one COPY, and it passes over dead entries without returning, which under an old snapshot
 * can take seconds.  So this descends to a key and a heap position, and reads the leaves itself.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "catalog/sweep.h"
#include "compat.h"

#define MOST_KEPT_PLACES 65536

typedef struct KeptPlace
{
	Oid index;
	SweepPlace place;
} KeptPlace;

struct Sweep
{
	Relation index;
	SweepPlace *place;
	Allowance *allowance;
	BTScanInsert range;
	BTScanInsert resume; /* until the walk is past it */
	IndexFetchTableData *fetch;
	TupleTableSlot *row;
	bool finished;

	/* The current entry.  An item with a posting list has several. */
	PGAlignedBlock page;
	OffsetNumber offset;
	int in_item;
	IndexTuple item; /* NULL if there is no current entry */

	IndexTuple passed_item; /* on this page, or NULL */
	ItemPointerData passed_tid;
};

static HTAB *places; /* of KeptPlace */
static SubTransactionId last_saved_in;
static dlist_head uncommitted = DLIST_STATIC_INIT(uncommitted);

static void
settle(SweepPlace *place, bool committed)
{
	IndexTuple unwanted = committed ? place->passed : place->passed_uncommitted;

	if (committed)
		place->passed = place->passed_uncommitted;
	if (unwanted)
		pfree(unwanted);
	place->passed_uncommitted = NULL;
	dlist_delete(&place->in_transaction);
}

static void
on_transaction_event(XactEvent event, void *argument)
{
	while ((event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT) &&
		   !dlist_is_empty(&uncommitted))
		settle(dlist_head_element(SweepPlace, in_transaction, &uncommitted),
			   event == XACT_EVENT_COMMIT);
}

/* Going back too far costs only time. */
static void
on_subtransaction_event(SubXactEvent event, SubTransactionId id, SubTransactionId parent,
						void *argument)
{
	if (event == SUBXACT_EVENT_ABORT_SUB && id <= last_saved_in)
		on_transaction_event(XACT_EVENT_ABORT, NULL);
}

void
sweep_forget(SweepPlace *place)
{
	if (place->passed_uncommitted)
		settle(place, false);
	if (place->passed)
		pfree(place->passed);
	*place = (SweepPlace){0};
}

void
sweep_forget_kept(void)
{
	HASH_SEQ_STATUS all;
	KeptPlace *kept;

	if (places == NULL)
		return;
	for (hash_seq_init(&all, places); (kept = hash_seq_search(&all)) != NULL;)
	{
		sweep_forget(&kept->place);
		hash_search(places, &kept->index, HASH_REMOVE, NULL);
	}
}

/* Places in dropped indexes are never asked for again, so a full table starts afresh. */
SweepPlace *
sweep_place_of(Relation index)
{
	Oid key = RelationGetRelid(index);
	KeptPlace *kept;
	bool found;

	if (places == NULL)
		places = hash_create("dsqos sweeps", 16,
							 &(HASHCTL){.keysize = sizeof(Oid), .entrysize = sizeof(KeptPlace)},
							 HASH_ELEM | HASH_BLOBS);
	if (hash_get_num_entries(places) >= MOST_KEPT_PLACES)
		sweep_forget_kept();
	kept = hash_search(places, &key, HASH_ENTER, &found);
	if (!found)
		kept->place = (SweepPlace){0};
	return &kept->place;
}

static void
save_place(Sweep *sweep)
{
	static bool registered;
	SweepPlace *place = sweep->place;

	if (place == NULL || sweep->passed_item == NULL)
		return;
	if (!registered)
	{
		RegisterXactCallback(on_transaction_event, NULL);
		RegisterSubXactCallback(on_subtransaction_event, NULL);
	}
	registered = true;

	MemoryContext previous = MemoryContextSwitchTo(TopMemoryContext);
	IndexTuple passed = _bt_form_posting(sweep->passed_item, &sweep->passed_tid, 1);

	MemoryContextSwitchTo(previous);
	if (place->passed_uncommitted)
		settle(place, false);
	place->passed_uncommitted = passed;
	last_saved_in = GetCurrentSubTransactionId();
	dlist_push_tail(&uncommitted, &place->in_transaction);
	sweep->passed_item = NULL;
}

/* Copies the page, which the caller has locked, and releases it. */
static void
enter_page(Sweep *sweep, Buffer buffer)
{
	Page page = sweep->page.data;

	save_place(sweep);
	memcpy(page, BufferGetPage(buffer), BLCKSZ);
	UnlockReleaseBuffer(buffer);
	sweep->offset =
		P_IGNORE(BTPageGetOpaque(page)) ? MaxOffsetNumber : P_FIRSTDATAKEY(BTPageGetOpaque(page));
}

static BTScanInsert
range_key(Relation index, int nkeys, const Datum *values, const bool *nulls)
{
	Datum entry_values[INDEX_MAX_KEYS] = {0};
	bool entry_nulls[INDEX_MAX_KEYS];

	for (int i = 0; i < INDEX_MAX_KEYS; i++)
	{
		entry_nulls[i] = i >= nkeys || nulls[i];
		if (!entry_nulls[i])
			entry_values[i] = values[i];
	}

	BTScanInsert key =
		_bt_mkscankey(index, index_form_tuple(RelationGetDescr(index), entry_values, entry_nulls));

	key->keysz = nkeys;
	key->scantid = NULL;
	return key;
}

static IndexTuple
resume_point(SweepPlace *place, Relation table, Relation index)
{
	Oid files[] = {table->rd_rel->relfilenode, index->rd_rel->relfilenode};

	if (memcmp(files, place->files, sizeof(files)) != 0)
		sweep_forget(place);
	memcpy(place->files, files, sizeof(files));
	return place->passed_uncommitted ? place->passed_uncommitted : place->passed;
}

Sweep *
sweep_begin(Relation table, Relation index, int nkeys, const Datum *values, const bool *nulls,
			SweepPlace *place, Allowance *allowance)
{
	IndexTuple passed = place ? resume_point(place, table, index) : NULL;
	Sweep *sweep = palloc(sizeof(Sweep));
	Buffer buffer;

	/* The snapshot keeps VACUUM from reusing a page that the copy of its neighbour leads to. */
	Assert(index->rd_rel->relam == BTREE_AM_OID && ActiveSnapshotSet());
	*sweep = (Sweep){.index = index,
					 .place = place,
					 .allowance = allowance,
					 .range = range_key(index, nkeys, values, nulls),
					 .resume = passed ? _bt_mkscankey(index, CopyIndexTuple(passed)) : NULL,
					 .fetch = table_index_fetch_begin(table),
					 .row = table_slot_create(table, NULL)};
	compat_btree_descend(index, sweep->resume ? sweep->resume : sweep->range, &buffer);
	sweep->finished = !BufferIsValid(buffer);
	if (!sweep->finished)
		enter_page(sweep, buffer);
	return sweep;
}

static ItemPointer
current_tid(const Sweep *sweep)
{
	return BTreeTupleIsPosting(sweep->item) ? BTreeTupleGetPostingN(sweep->item, sweep->in_item)
											: &sweep->item->t_tid;
}

static void
step_within_item(Sweep *sweep)
{
	if (BTreeTupleIsPosting(sweep->item) && ++sweep->in_item < BTreeTupleGetNPosting(sweep->item))
		return;
	sweep->item = NULL;
	sweep->offset++;
}

/* Makes an entry of the item at sweep->offset the current one, or steps over the item. */
static void
enter_item(Sweep *sweep)
{
	Page page = sweep->page.data;
	int from_range = _bt_compare(sweep->index, sweep->range, page, sweep->offset);
	int from_resume =
		sweep->resume ? _bt_compare(sweep->index, sweep->resume, page, sweep->offset) : -1;

	sweep->finished = from_range < 0;
	if (from_range != 0 || from_resume > 0)
	{
		sweep->offset++;
		return;
	}
	sweep->item = (IndexTuple) PageGetItem(page, PageGetItemId(page, sweep->offset));
	sweep->in_item = 0;
	while (from_resume == 0 && sweep->item &&
		   ItemPointerCompare(current_tid(sweep), sweep->resume->scantid) <= 0)
		step_within_item(sweep);
	sweep->resume = NULL;
}

static void
step_right(Sweep *sweep)
{
	BTPageOpaque links = BTPageGetOpaque(sweep->page.data);

	sweep->finished = P_RIGHTMOST(links);
	if (sweep->finished)
		return;

	Buffer buffer = ReadBuffer(sweep->index, links->btpo_next);

	LockBuffer(buffer, BT_READ);
	enter_page(sweep, buffer);
}

bool
sweep_next(Sweep *sweep)
{
	CHECK_FOR_INTERRUPTS();
	if (sweep->item)
	{
		sweep->passed_item = sweep->item;
		sweep->passed_tid = *current_tid(sweep);
		allowance_spend(sweep->allowance, 1);
		step_within_item(sweep);
	}
	while (sweep->item == NULL && !sweep->finished)
	{
		if (sweep->offset > PageGetMaxOffsetNumber(sweep->page.data))
			step_right(sweep);
		else
			enter_item(sweep);
	}
	return !sweep->finished && !allowance_is_spent(sweep->allowance);
}

NullableDatum
sweep_key(const Sweep *sweep)
{
	NullableDatum key;

	key.value = index_getattr(sweep->item, 1, RelationGetDescr(sweep->index), &key.isnull);
	return key;
}

TupleTableSlot *
sweep_row(Sweep *sweep)
{
	ItemPointerData tid = *current_tid(sweep);
	bool call_again = false;

	return table_index_fetch_tuple(sweep->fetch, &tid, SnapshotSelf, sweep->row, &call_again, NULL)
			   ? sweep->row
			   : NULL;
}

bool
sweep_end(Sweep *sweep)
{
	bool finished = sweep->finished;

	save_place(sweep);
	ExecDropSingleTupleTableSlot(sweep->row);
	table_index_fetch_end(sweep->fetch);
	pfree(sweep);
	return finished;
}
