/*
 * value_set.c
 *		Finds, writes and deletes the values that a view's distinct counts have seen.
 *
 * The counts over one argument share a set, which is a table: a row for each value of each group,
 * with a mark for each count whose FILTER the value has passed.  In place of the group's keys, the
 * row has a number that the group's own row holds.  No number is given out twice, so values that
 * outlast their group mean nothing, and can be deleted at leisure.
 *
 * The next number to give out is in a row with no value, which is thus the last in the index.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "catalog/btree_cursor.h"
#include "catalog/bulk_insert.h"
#include "catalog/direct_access.h"
#include "catalog/store.h"
#include "compat.h"
#include "view/set_table.h"
#include "view/value_set.h"

#define INDEX_KEYS 2 /* the number, and the value's code */
#define WAITING_BITS 8192

typedef struct SetAccess
{
	const ViewColumn *column;
	Relation index;

	/* The rest is for writing, and is there once executor is. */
	EState *executor;
	ResultRelInfo *target;
	BulkInsert *bulk;
	BtreeCursor *cursor;
	IndexFetchTableData *fetch;
	IndexScanDesc scan; /* for what the cursor cannot settle */
	ScanKeyData keys[INDEX_KEYS];
	FmgrInfo equality;
	bool own_code;
	TupleTableSlot *row;
	TupleTableSlot *found;
	TupleTableSlot *counter;           /* the row with no value, if it has been looked for */
	int64 next_number;                 /* 0 until then */
	uint64 waiting[WAITING_BITS / 64]; /* a bit for the numbers that may have rows in bulk */
} SetAccess;

static void
report_damage(const QueryDef *def)
{
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("the stored results of view \"%s\" do not match its definition", def->name),
			errdetail("The table of its distinct values is missing or has changed."),
			errhint("Start the view afresh with dsqos.alter_query(name, results => 'reset')."));
}

/* Values go into rows unconverted, so the table's types must be exactly the layout's. */
static int
locate_column(const QueryDef *def, Relation table, const char *name, Oid type)
{
	int attribute = attnameAttNum(table, name, false);

	if (attribute == InvalidAttrNumber || attnumTypeId(table, attribute) != type)
		report_damage(def);
	return attribute - 1;
}

ValueSet *
value_set_open(const Results *results, int column)
{
	const QueryDef *def = results->def;
	const ViewLayout *layout = results->layout;
	ValueSet *set = palloc0(sizeof(ValueSet));

	set->column = column;
	set->access = palloc0(sizeof(SetAccess));
	set->access->column = &layout->columns[column];
	set->table =
		try_table_open(store_find(def->id, set_table_suffix(def, column)), RowExclusiveLock);
	if (set->table == NULL ||
		locate_column(def, set->table, SET_NUMBER_COLUMN, INT8OID) != SET_NUMBER_AT ||
		locate_column(def, set->table, SET_VALUE_COLUMN, set->access->column->value_type) !=
			SET_VALUE_AT)
		report_damage(def);
	for (int i = 0; i < layout->ncolumns; i++)
		if (column_counts_set(&layout->columns[i], column))
		{
			set->counts[set->ncounts] = results->columns[i];
			set->marks[set->ncounts++] =
				locate_column(def, set->table, NameStr(layout->columns[i].name), BOOLOID);
		}
	set->access->index = store_open_index(def, set_index_suffix(def, column));
	if (set->access->index->rd_index->indrelid != RelationGetRelid(set->table) ||
		IndexRelationGetNumberOfKeyAttributes(set->access->index) != INDEX_KEYS)
		report_damage(def);
	return set;
}

static TupleTableSlot *
make_row(ValueSet *set, const TupleTableSlotOps *kind)
{
	EState *executor = set->access->executor;
	MemoryContext previous = MemoryContextSwitchTo(executor->es_query_cxt);
	TupleTableSlot *row =
		ExecAllocTableSlot(&executor->es_tupleTable, RelationGetDescr(set->table), kind);

	MemoryContextSwitchTo(previous);
	return row;
}

static void
prepare_to_write(ValueSet *set)
{
	SetAccess *access = set->access;
	Relation index = access->index;

	if (access->executor)
		return;

	MemoryContext previous = MemoryContextSwitchTo(GetMemoryChunkContext(set));

	access->executor = CreateExecutorState();
	access->executor->es_snapshot = SnapshotSelf;
	access->target = target_without_triggers(set->table);
	access->bulk =
		bulk_insert_begin(access->target, access->executor, BULK_ORDERED_ROWS, NULL, NULL);
	access->row = make_row(set, &TTSOpsVirtual);
	access->found = make_row(set, table_slot_callbacks(set->table));
	for (int i = 0; i < INDEX_KEYS; i++)
		access->keys[i] = index_equality_key(index, i, (Datum) 0, false);
	access->scan = index_scan_begin(set->table, index, SnapshotSelf, INDEX_KEYS);
	access->cursor = btree_cursor_create(set->table, index);
	access->fetch = table_index_fetch_begin(set->table);
	access->own_code = gather_is_own_code(access->column->value_type);
	fmgr_info(get_opcode(access->column->comparison.eqop), &access->equality);
	MemoryContextSwitchTo(previous);
}

void
value_set_delete(ValueSet *set, TupleTableSlot *stored)
{
	results_step_past_writer(stored);
	simple_table_tuple_delete(set->table, &stored->tts_tid, SnapshotSelf);
}

static void
start_row(SetAccess *access, int64 number)
{
	ExecStoreAllNullTuple(access->row);
	row_put(access->row, SET_NUMBER_AT, (NullableDatum){.value = Int64GetDatum(number)});
}

void
value_set_flush(ValueSet *set)
{
	if (set->access->executor == NULL)
		return;
	bulk_insert_flush(set->access->bulk);
	memset(set->access->waiting, 0, sizeof(set->access->waiting));
}

void
value_set_close(ValueSet *set)
{
	SetAccess *access = set->access;

	if (access->next_number > 0)
	{
		if (!TTS_EMPTY(access->counter))
			value_set_delete(set, access->counter);
		start_row(access, access->next_number);
		bulk_insert_add(access->bulk, access->row, 0);
	}
	if (access->executor)
	{
		value_set_flush(set);
		ExecResetTupleTable(access->executor->es_tupleTable, false);
		index_endscan(access->scan);
		table_index_fetch_end(access->fetch);
		ExecCloseIndices(access->target);
		FreeExecutorState(access->executor);
	}
	index_close(access->index, NoLock);
	table_close(set->table, NoLock);
	pfree(access);
	pfree(set);
}

int64
value_set_new_number(ValueSet *set)
{
	SetAccess *access = set->access;
	bool is_null;

	if (access->next_number > 0)
		return access->next_number++;
	prepare_to_write(set);
	access->counter = make_row(set, table_slot_callbacks(set->table));

	IndexScanDesc scan = index_scan_begin(set->table, access->index, SnapshotSelf, 0);

	index_rescan(scan, NULL, 0, NULL, 0);
	if (index_getnext_slot(scan, BackwardScanDirection, access->counter))
		access->next_number =
			DatumGetInt64(slot_getattr(access->counter, SET_NUMBER_AT + 1, &is_null));
	else
	{
		ExecClearTuple(access->counter);
		access->next_number = 1;
	}
	index_endscan(scan);
	return access->next_number++;
}

static bool
has_found(SetAccess *access, Datum value)
{
	slot_getallattrs(access->found);

	NullableDatum stored = row_get(access->found, SET_VALUE_AT);

	/* The row with the next number has the code 0, and may still have a new group's number. */
	return !stored.isnull &&
		   (access->own_code ||
			DatumGetBool(FunctionCall2Coll(&access->equality, access->column->value_collation,
										   stored.value, value)));
}

static bool
scan_for_value(SetAccess *access, const Datum *entry, Datum value)
{
	/* The scan allocates as it goes, and outlives the caller's context. */
	MemoryContext caller = MemoryContextSwitchTo(access->executor->es_query_cxt);
	bool found = false;

	for (int i = 0; i < INDEX_KEYS; i++)
		access->keys[i].sk_argument = entry[i];
	index_rescan(access->scan, access->keys, INDEX_KEYS, NULL, 0);
	while (!found && index_getnext_slot(access->scan, ForwardScanDirection, access->found))
	{
		MemoryContextSwitchTo(caller);
		found = has_found(access, value);
		MemoryContextSwitchTo(access->executor->es_query_cxt);
	}
	MemoryContextSwitchTo(caller);
	return found;
}

/* Leaves the value's row in access->found. */
static bool
find_value(SetAccess *access, int64 number, const GatheredValue *value)
{
	Datum entry[INDEX_KEYS] = {Int64GetDatum(number),
							   access->own_code ? value->value : Int64GetDatum(value->code)};
	bool nulls[INDEX_KEYS] = {false, false};
	bool call_again = false;
	ItemPointerData place;
	BtreeMatches matches =
		access->cursor ? btree_cursor_probe(access->cursor, INDEX_KEYS, entry, nulls, &place)
					   : BTREE_MAY_HAVE_MORE;

	if (matches == BTREE_MAY_HAVE_MORE)
		return scan_for_value(access, entry, value->value);
	return matches == BTREE_ONE_MATCH &&
		   table_index_fetch_tuple(access->fetch, &place, SnapshotSelf, access->found, &call_again,
								   NULL) &&
		   has_found(access, value->value);
}

static uint64
marks_of(const ValueSet *set, const TupleTableSlot *row)
{
	uint64 marks = 0;

	for (int bit = 0; bit < set->ncounts; bit++)
		marks |= (uint64) !row->tts_isnull[set->marks[bit]] << bit;
	return marks;
}

static void
make_value_row(ValueSet *set, int64 number, Datum value, uint64 marks)
{
	TupleTableSlot *row = set->access->row;

	start_row(set->access, number);
	row_put(row, SET_VALUE_AT, (NullableDatum){.value = value});
	for (int bit = 0; bit < set->ncounts; bit++)
		row_put(row, set->marks[bit], (NullableDatum){BoolGetDatum(true), !(marks >> bit & 1)});
}

/* Returns the marks that the value in access->found did not have. */
static uint64
add_marks(ValueSet *set, int64 number, uint64 marks)
{
	SetAccess *access = set->access;
	uint64 old = marks_of(set, access->found);

	if ((marks & ~old) == 0)
		return 0;
	make_value_row(set, number, access->found->tts_values[SET_VALUE_AT], marks | old);
	results_step_past_writer(access->found);
	ResetPerTupleExprContext(access->executor);
	ExecSimpleRelationUpdate(access->target, access->executor, NULL, access->found, access->row);
	return marks & ~old;
}

void
value_set_add(ValueSet *set, int64 number, bool is_new, const GatheredValue *values, int count,
			  int64 *gained)
{
	SetAccess *access = set->access;
	uint64 *waiting = &access->waiting[(uint64) number % WAITING_BITS / 64];
	uint64 waiting_bit = UINT64CONST(1) << ((uint64) number % 64);

	prepare_to_write(set);
	if (!is_new && (*waiting & waiting_bit))
		value_set_flush(set);
	for (int i = 0; i < count; i++)
	{
		/* Values of one code may be two spellings of the same. */
		bool may_repeat = i > 0 && values[i].code == values[i - 1].code;
		uint64 marks = values[i].marks;

		CHECK_FOR_INTERRUPTS();
		if (may_repeat)
			value_set_flush(set);
		if ((may_repeat || !is_new) && find_value(access, number, &values[i]))
			marks = add_marks(set, number, marks);
		else
		{
			make_value_row(set, number, values[i].value, marks);
			bulk_insert_add(access->bulk, access->row, 0);
			*waiting |= waiting_bit;
		}
		for (int bit = 0; bit < set->ncounts; bit++)
			gained[bit] += (int64) (marks >> bit & 1);
	}
}

void
value_set_move(ValueSet *set, int64 from, int64 to, int64 *gained)
{
	const ViewColumn *column = set->access->column;
	GatherType *type = gather_type(column->value_type, column->value_collation);
	Allowance all = ALLOWANCE_UNLIMITED;
	Datum number = Int64GetDatum(from);
	bool is_null = false;
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos moved value", ALLOCSET_SMALL_SIZES);

	value_set_flush(set);

	Sweep *sweep = sweep_begin(set->table, set->access->index, 1, &number, &is_null, NULL, &all);

	while (sweep_next(sweep))
	{
		TupleTableSlot *stored = sweep_row(sweep);

		if (stored == NULL)
			continue;
		slot_getallattrs(stored);

		MemoryContext previous = MemoryContextSwitchTo(scratch);
		Datum value = stored->tts_values[SET_VALUE_AT];

		value_set_add(set, to, false,
					  &(GatheredValue){gather_code(type, value), marks_of(set, stored), value}, 1,
					  gained);
		value_set_flush(set);
		value_set_delete(set, stored);
		MemoryContextSwitchTo(previous);
		MemoryContextReset(scratch);
	}
	sweep_end(sweep);
	MemoryContextDelete(scratch);
}

static bool
clear_set(const Results *results, int column, Datum number, SweepPlace *place, Allowance *allowance)
{
	ValueSet *set = value_set_open(results, column);
	bool is_null = false;
	Sweep *sweep =
		sweep_begin(set->table, set->access->index, 1, &number, &is_null, place, allowance);

	while (sweep_next(sweep))
	{
		TupleTableSlot *value = sweep_row(sweep);

		/* During a merge, the row with the next number may still have that of a new group. */
		if (value && !slot_attisnull(value, SET_VALUE_AT + 1))
			value_set_delete(set, value);
	}

	bool finished = sweep_end(sweep);

	value_set_close(set);
	return finished;
}

bool
value_sets_clear(const Results *results, TupleTableSlot *group, SetPlaces *places,
				 Allowance *allowance)
{
	const ViewLayout *layout = results->layout;
	int nth = 0;

	slot_getallattrs(group);
	for (int i = 0; nth < layout->nsets; i++)
	{
		if (!layout->columns[i].is_set)
			continue;

		NullableDatum number = row_get(group, results->columns[i]);
		SweepPlace *place = places ? &places->of[nth] : NULL;

		nth++;
		if (!number.isnull && !clear_set(results, i, number.value, place, allowance))
			return false;
	}
	return true;
}

void
set_places_forget(SetPlaces *places)
{
	for (int i = 0; i < MAX_VALUE_SETS; i++)
		sweep_forget(&places->of[i]);
}
