/*
 * results.c
 *		Finds, writes and deletes the rows of a view's table.
 *
 * No rights are checked and no trigger fires: the table is private to the view.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/relscan.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "common/int.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "parser/parse_relation.h"
#include "storage/bufmgr.h"
#include "utils/date.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "base/locks.h"
#include "catalog/btree_cursor.h"
#include "catalog/bulk_insert.h"
#include "catalog/index_writer.h"
#include "catalog/store.h"
#include "catalog/time_catalog.h"
#include "compat.h"
#include "view/changes.h"
#include "view/results.h"
#include "view/tid_cache.h"

#define PRUNE_BELOW_BYTES (BLCKSZ / 3)

static void
report_damage(const QueryDef *def, const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("the stored results of view \"%s\" do not match its definition", def->name),
			errdetail("%s", detail),
			errhint("Start the view afresh with dsqos.alter_query(name, results => 'reset')."));
}

/* Values go into rows unconverted, so the table's types must be exactly the layout's. */
static int
locate_column(const Results *results, const char *name, Oid type)
{
	int attribute = attnameAttNum(results->table, name, false);

	if (attribute == InvalidAttrNumber || attnumTypeId(results->table, attribute) != type)
		report_damage(results->def, psprintf("Column \"%s\" is missing or has changed.", name));
	return attribute - 1;
}

static bool
column_identifies(const ViewColumn *column)
{
	return column->role != COLUMN_VALUE && column->role != COLUMN_STATE &&
		   column->role != COLUMN_COUNTED && column->role != COLUMN_INPUT &&
		   column->role != COLUMN_OUTCOME;
}

static void
locate_columns(Results *results)
{
	const ViewLayout *layout = results->layout;

	results->columns = palloc(sizeof(int) * layout->ncolumns);
	results->equalities = palloc0(sizeof(FmgrInfo) * layout->ncolumns);
	for (int i = 0; i < layout->ncolumns; i++)
	{
		const ViewColumn *column = &layout->columns[i];

		results->columns[i] = locate_column(results, NameStr(column->name), column->type);
		if (column_identifies(column) && column->role != COLUMN_MARK)
			fmgr_info(get_opcode(column->comparison.eqop), &results->equalities[i]);
	}
	results->part = locate_column(results, PART_COLUMN, INT2OID);
	results->touched = locate_column(results, TOUCHED_COLUMN, TIMESTAMPTZOID);
	results->closes =
		view_closes(layout) ? locate_column(results, CLOSES_COLUMN, TIMESTAMPTZOID) : -1;
	results->slice = results->due = -1;
	if (view_slides(layout))
		results->slice = results->due =
			locate_column(results, SLICE_COLUMN, layout->window->slice_type);
	else if (layout->retain_column >= 0)
		results->due = results->columns[layout->retain_column];
	else if (results->def->retain_us > 0)
		results->due = results->touched;
	results->span_us = results->slice >= 0 ? results->def->window_us : results->def->retain_us;
	if (results->due >= 0)
		results->due_type = getBaseType(attnumTypeId(results->table, results->due + 1));
}

/*
 * The executor is not told which columns an update changes, so it would take each new entry for a
 * duplicate, and search the table for older versions whenever a page of the index is full.
 * That search is in vain too where a row gets new entries about once, as it closes.
 */
static void
note_changing_index(const Results *results, IndexInfo *index)
{
	bool changes = results->closes >= 0;

	for (int i = 0; i < results->layout->ncolumns; i++)
	{
		AttrNumber column = (AttrNumber) (results->columns[i] + 1);
		Bitmapset *used = NULL;

		if (results->layout->columns[i].role != COLUMN_STATE)
			continue;
		pull_varattnos((Node *) index->ii_Expressions, 1, &used);
		if (index->ii_IndexAttrNumbers[0] == column ||
			bms_is_member(column - FirstLowInvalidHeapAttributeNumber, used))
			changes = true;
	}
	index->ii_CheckedUnchanged = true;
	index->ii_IndexUnchanged = !changes;
}

static void
locate_indexes(Results *results)
{
	char *key_name = store_name(results->def->id, part_suffix(results->def, RESULTS_KEY_INDEX));
	char *due_name = store_name(results->def->id, part_suffix(results->def, RESULTS_DUE_INDEX));
	char *closes_name =
		store_name(results->def->id, part_suffix(results->def, RESULTS_CLOSES_INDEX));
	char *tombstone_name =
		store_name(results->def->id, part_suffix(results->def, RESULTS_TOMBSTONE_INDEX));

	for (int i = 0; i < results->target->ri_NumIndices; i++)
	{
		Relation index = results->target->ri_IndexRelationDescs[i];

		if (index->rd_rel->relam != BTREE_AM_OID || !index->rd_index->indisvalid)
			continue;
		note_changing_index(results, results->target->ri_IndexRelationInfo[i]);
		if (strcmp(RelationGetRelationName(index), key_name) == 0)
		{
			results->key_index = index;
			results->key_info = results->target->ri_IndexRelationInfo[i];
		}
		if (strcmp(RelationGetRelationName(index), due_name) == 0 &&
			index->rd_index->indkey.values[0] == results->due + 1)
			results->due_index = index;
		if (strcmp(RelationGetRelationName(index), closes_name) == 0)
			results->closes_index = index;
		if (strcmp(RelationGetRelationName(index), tombstone_name) == 0)
			results->tombstone_index = index;
	}
}

Results *
results_open(const QueryDef *def, const ViewLayout *layout)
{
	Results *results = palloc0(sizeof(Results));

	results->def = def;
	results->layout = layout;
	results->table =
		try_table_open(store_find(def->id, part_suffix(def, RESULTS_TABLE)), RowExclusiveLock);
	if (results->table == NULL || results->table->rd_rel->relam != HEAP_TABLE_AM_OID)
		report_damage(def, "Their table is missing.");
	locate_columns(results);
	results->acted_on = query_is_timed(def) ? query_time_get(def->id).watermark : DT_NOBEGIN;

	results->executor = CreateExecutorState();
	results->executor->es_snapshot = SnapshotSelf;
	results->target = makeNode(ResultRelInfo);
	InitResultRelInfo(results->target, results->table, 0, NULL, 0);
	results->target->ri_TrigDesc = NULL;
	ExecOpenIndices(results->target, false);
	locate_indexes(results);
	results->found = results_make_row(results, &TTSOpsBufferHeapTuple);

	if ((layout->kind->keyed && results->key_index == NULL) ||
		(results->due >= 0 && results->due_index == NULL) ||
		(results->closes >= 0 && results->closes_index == NULL))
	{
		results_close(results);
		return NULL;
	}
	return results;
}

void
results_close(Results *results)
{
	results_flush(results);
	ExecResetTupleTable(results->executor->es_tupleTable, false);
	if (results->key_scan)
		index_endscan(results->key_scan);
	ExecCloseIndices(results->target);
	FreeExecutorState(results->executor);
	table_close(results->table, NoLock);
	CommandCounterIncrement();
}

TupleTableSlot *
results_make_row(Results *results, const TupleTableSlotOps *kind)
{
	return ExecAllocTableSlot(&results->executor->es_tupleTable, RelationGetDescr(results->table),
							  kind);
}

static uint64
add_to_hash(uint64 hash, TupleTableSlot *row, int position)
{
	Form_pg_attribute attribute = TupleDescAttr(row->tts_tupleDescriptor, position);
	uint64 value = 0;

	if (!row->tts_isnull[position])
		value = 1 + (uint64) datum_image_hash(row->tts_values[position], attribute->attbyval,
											  attribute->attlen);
	return (hash ^ value) * UINT64CONST(0x9E3779B97F4A7C15) + (hash >> 32);
}

/* For a key whose equal values may differ in their bytes. */
static uint64
add_meaning_to_hash(uint64 hash, const ViewColumn *column, NullableDatum key)
{
	FmgrInfo *function =
		&lookup_type_cache(column->type, TYPECACHE_HASH_PROC_FINFO)->hash_proc_finfo;

	if (key.isnull || !OidIsValid(function->fn_oid))
		return hash;
	return hash_combine64(
		hash, DatumGetUInt32(FunctionCall1Coll(function, column->collation, key.value)));
}

uint64
results_hash(const Results *results, TupleTableSlot *row)
{
	uint64 hash = (uint64) RelationGetRelid(results->table) << 32;

	slot_getallattrs(row);
	for (int i = 0; i < results->layout->ncolumns; i++)
	{
		const ViewColumn *column = &results->layout->columns[i];

		if (i == results->layout->session_key)
			continue;
		if (column_identifies(column) && column->shows_order)
			hash = add_meaning_to_hash(hash, column, row_get(row, results->columns[i]));
		else if (column_identifies(column))
			hash = add_to_hash(hash, row, results->columns[i]);
	}
	return results->slice < 0 ? hash : add_to_hash(hash, row, results->slice);
}

static bool
same_column(Results *results, int index, TupleTableSlot *a, TupleTableSlot *b)
{
	const ViewColumn *column = &results->layout->columns[index];
	int at = results->columns[index];

	if (a->tts_isnull[at] || b->tts_isnull[at] || column->role == COLUMN_MARK)
		return a->tts_isnull[at] == b->tts_isnull[at];
	return DatumGetBool(FunctionCall2Coll(&results->equalities[index], column->collation,
										  a->tts_values[at], b->tts_values[at]));
}

bool
results_same_but_session(Results *results, TupleTableSlot *a, TupleTableSlot *b)
{
	slot_getallattrs(a);
	slot_getallattrs(b);
	for (int i = 0; i < results->layout->ncolumns; i++)
		if (results->layout->columns[i].role == COLUMN_KEY && i != results->layout->session_key &&
			!same_column(results, i, a, b))
			return false;
	return true;
}

bool
results_same_keys(Results *results, TupleTableSlot *a, TupleTableSlot *b)
{
	return results_same_but_session(results, a, b) &&
		   (!view_has_sessions(results->layout) ||
			same_column(results, results->layout->session_key, a, b));
}

bool
results_same(Results *results, TupleTableSlot *a, TupleTableSlot *b)
{
	const ViewLayout *layout = results->layout;

	if (!results_same_keys(results, a, b) ||
		DatumGetInt16(a->tts_values[results->part]) != DatumGetInt16(b->tts_values[results->part]))
		return false;
	if (results->slice >= 0 && DatumGetInt64(a->tts_values[results->slice]) !=
								   DatumGetInt64(b->tts_values[results->slice]))
		return false;
	for (int i = 0; layout->has_marks && i < layout->ncolumns; i++)
		if (column_identifies(&layout->columns[i]) && layout->columns[i].role != COLUMN_KEY &&
			!same_column(results, i, a, b))
			return false;
	return true;
}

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
	{
		Oid equality = get_opfamily_member(index->rd_opfamily[i], index->rd_opcintype[i],
										   index->rd_opcintype[i], BTEqualStrategyNumber);

		ScanKeyEntryInitialize(&results->key_template[i], 0, (AttrNumber) (i + 1),
							   BTEqualStrategyNumber, InvalidOid, index->rd_indcollation[i],
							   get_opcode(equality), (Datum) 0);
	}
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

TupleTableSlot *
results_row_of_group(const Results *results, TupleTableSlot *group, RowPart part)
{
	TupleTableSlot *row = ExecStoreAllNullTuple(
		MakeSingleTupleTableSlot(RelationGetDescr(results->table), &TTSOpsVirtual));

	slot_getallattrs(group);
	for (int i = 0; i < results->layout->ncolumns; i++)
		if (results->layout->columns[i].role == COLUMN_KEY)
			row_put(row, results->columns[i], row_get(group, results->columns[i]));
	row_put(row, results->touched, row_get(group, results->touched));
	row_put(row, results->part, (NullableDatum){.value = Int16GetDatum(part)});
	return row;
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

static void
index_row(Results *results, TupleTableSlot *row, bool updated)
{
	if (results->indexes == NULL)
		results->indexes = index_writer_begin(results->target, results->executor);
	index_writer_add(results->indexes, &row, 1, updated);
}

void
results_insert(Results *results, TupleTableSlot *row)
{
	store_rows_written++;
	simple_table_tuple_insert(results->table, row);
	index_row(results, row, false);
}

static void
note_appended(TupleTableSlot *row, uint64 hash, void *results)
{
	changes_note_insert(results, row);
	if (hash != 0)
		tid_cache_put(hash, &row->tts_tid);
}

void
results_append(Results *results, TupleTableSlot *row, uint64 hash)
{
	if (results->appended == NULL)
		results->appended = bulk_insert_begin(results->target, results->executor, BULK_ORDERED_ROWS,
											  note_appended, results);
	if (hash != 0)
		tid_cache_prefetch(hash);
	bulk_insert_add(results->appended, row, hash);
}

void
results_flush(Results *results)
{
	if (results->appended)
		bulk_insert_flush(results->appended);
}

void
results_step_past_writer(TupleTableSlot *stored)
{
	HeapTupleHeader header = ExecFetchSlotHeapTuple(stored, false, NULL)->t_data;

	if (TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(header)) &&
		HeapTupleHeaderGetCmin(header) >= GetCurrentCommandId(false))
		CommandCounterIncrement();
}

void
results_replace(Results *results, TupleTableSlot *stored, TupleTableSlot *row)
{
	TU_UpdateIndexes needs_entries;

	if (!results->may_update)
		CheckCmdReplicaIdentity(results->table, CMD_UPDATE);
	results->may_update = true;
	results_step_past_writer(stored);
	store_rows_written++;
	simple_table_tuple_update(results->table, &stored->tts_tid, row, SnapshotSelf, &needs_entries);
	if (needs_entries == TU_All)
		index_row(results, row, true);
	else if (needs_entries != TU_None)
	{
		ResetPerTupleExprContext(results->executor);
		compat_index_row(results->target, row, results->executor, true, true);
	}
}

void
results_delete(Results *results, TupleTableSlot *stored)
{
	Assert(batches_are_locked(results->def->sources));
	results_step_past_writer(stored);
	simple_table_tuple_delete(results->table, &stored->tts_tid, SnapshotSelf);
}

TimestampTz
results_now(const Results *results)
{
	return view_expires_by_watermark(results->def, results->layout) ? results->acted_on
																	: clock_wall(clock_now());
}

TimestampTz
results_expiry_of(const Results *results, NullableDatum due)
{
	int overflow;
	TimestampTz time;

	if (due.isnull)
		return DT_NOEND;
	if (results->due_type == DATEOID)
		time = date2timestamptz_opt_overflow(DatumGetDateADT(due.value), &overflow);
	else if (results->due_type == TIMESTAMPOID)
		time = timestamp2timestamptz_opt_overflow(DatumGetTimestamp(due.value), &overflow);
	else
		time = DatumGetTimestampTz(due.value);
	return pg_add_s64_overflow(time, results->span_us, &time) ? DT_NOEND : time;
}

TimestampTz
results_expiry(const Results *results, TupleTableSlot *row)
{
	if (results->due < 0 || results->due_type == INT8OID)
		return DT_NOEND;
	slot_getsomeattrs(row, results->due + 1);
	return results_expiry_of(results, row_get(row, results->due));
}
