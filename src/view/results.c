/*
 * results.c
 *		Opens a view's table, and writes and deletes its rows.
 *
 * No rights are checked and no trigger fires: the table is private to the view.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "common/int.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "parser/parse_relation.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "base/locks.h"
#include "catalog/bulk_insert.h"
#include "catalog/direct_access.h"
#include "catalog/index_writer.h"
#include "catalog/store.h"
#include "catalog/time_catalog.h"
#include "compat.h"
#include "view/results.h"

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
	results->target = target_without_triggers(results->table);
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
