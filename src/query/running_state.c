/*
 * running_state.c
 *		What a running window remembers of each key.
 *
 * check_from, which orders the keys for forgetting, is moved only once in a window_time, so most
 * updates change no index.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relscan.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "executor/executor.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "catalog/direct_access.h"
#include "catalog/store.h"
#include "catalog/sweep.h"
#include "compat.h"
#include "query/running_state.h"
#include "query/running_tables.h"

typedef struct Table
{
	Relation table; /* NULL if the window has no such table */
	Relation index;
	CatalogIndexState indexes;
	IndexScanDesc scan;
	ScanKey keys;
	TupleTableSlot *slot;
	Datum *values;
	bool *nulls;
} Table;

struct RunningState
{
	const QueryDef *def;
	const RunningWindow *window;
	int index;
	int nkeys; /* as stored: a window with no PARTITION BY has one that is null */
	Table keys;
	Table rows;
};

bool
running_state_exists(const QueryDef *def)
{
	return def->holds_rows && OidIsValid(store_find(def->id, "running_0_keys"));
}

static Table
open_table(const QueryDef *def, const char *suffix)
{
	Oid relation = store_find(def->id, suffix);

	if (!OidIsValid(relation))
		return (Table){0};

	Table table = {.table = table_open(relation, RowExclusiveLock),
				   .index = store_open_index(def, psprintf("%s_key", suffix))};
	int nkeys = IndexRelationGetNumberOfKeyAttributes(table.index);

	table.indexes = CatalogOpenIndexes(table.table);
	table.scan = index_scan_begin(table.table, table.index, SnapshotSelf, nkeys);
	table.slot = table_slot_create(table.table, NULL);
	table.values = palloc0(sizeof(Datum) * RelationGetNumberOfAttributes(table.table));
	table.nulls = palloc0(RelationGetNumberOfAttributes(table.table));
	table.keys = palloc(sizeof(ScanKeyData) * nkeys);
	for (int i = 0; i < nkeys; i++)
		table.keys[i] = index_equality_key(table.index, i, (Datum) 0, false);
	return table;
}

static void
close_table(Table *table)
{
	if (table->table == NULL)
		return;
	ExecDropSingleTupleTableSlot(table->slot);
	index_endscan(table->scan);
	CatalogCloseIndexes(table->indexes);
	index_close(table->index, NoLock);
	table_close(table->table, NoLock);
}

RunningState *
running_state_open(const QueryDef *def, const RunningWindow *window, int index)
{
	RunningState *state = palloc(sizeof(RunningState));

	*state = (RunningState){.def = def,
							.window = window,
							.index = index,
							.nkeys = Max(1, window->nkeys),
							.keys = open_table(def, running_suffix(index, "keys")),
							.rows = open_table(def, running_suffix(index, "rows"))};
	return state;
}

void
running_state_close(RunningState *state)
{
	close_table(&state->keys);
	close_table(&state->rows);
	CommandCounterIncrement();
}

static NullableDatum
key_part(const RunningState *state, const NullableDatum *key, int i)
{
	return state->window->nkeys > 0 ? key[i] : (NullableDatum){.isnull = true};
}

/* The scan allocates as it goes, and outlives the caller's context. */
static bool
fetch_next(RunningState *state, Table *table)
{
	MemoryContext previous = MemoryContextSwitchTo(GetMemoryChunkContext(state));
	bool found = index_getnext_slot(table->scan, ForwardScanDirection, table->slot);

	MemoryContextSwitchTo(previous);
	return found;
}

static bool
fetch_first(RunningState *state, Table *table, const NullableDatum *key)
{
	MemoryContext previous = MemoryContextSwitchTo(GetMemoryChunkContext(state));

	for (int i = 0; i < state->nkeys; i++)
	{
		table->keys[i].sk_argument = key_part(state, key, i).value;
		table->keys[i].sk_flags = key_part(state, key, i).isnull ? SK_ISNULL | SK_SEARCHNULL : 0;
	}
	index_rescan(table->scan, table->keys, table->scan->numberOfKeys, NULL, 0);
	MemoryContextSwitchTo(previous);
	return fetch_next(state, table);
}

/* Fills table->values from a copy of the row. */
static void
read_values(Table *table, TupleTableSlot *slot)
{
	heap_deform_tuple(ExecCopySlotHeapTuple(slot), RelationGetDescr(table->table), table->values,
					  table->nulls);
}

typedef enum Direction
{
	FROM_TABLE,
	TO_TABLE
} Direction;

static void
move_value(Table *table, int column, NullableDatum *value, Direction direction)
{
	if (direction == FROM_TABLE)
		*value = (NullableDatum){table->values[column], table->nulls[column]};
	table->values[column] = value->value;
	table->nulls[column] = value->isnull;
}

static void
move_int64(Table *table, int column, int64 *field, Direction direction)
{
	NullableDatum value = {.value = Int64GetDatum(*field)};

	move_value(table, column, &value, direction);
	*field = DatumGetInt64(value.value);
}

static void
move_key_state(RunningState *state, KeyState *key, Direction direction)
{
	int64 *own[KEY_OWN_COLUMNS] = {&key->check_from,  &key->time,      &key->at,
								   &key->last,        &key->forgotten, &key->frame_start,
								   &key->first_stored};
	int column = state->nkeys;
	ListCell *cell;

	for (int i = 0; i < KEY_OWN_COLUMNS; i++)
		move_int64(&state->keys, column++, own[i], direction);
	foreach (cell, state->window->functions)
		if (running_has_key_state(state->window, lfirst(cell)))
			move_value(&state->keys, column++, &key->states[foreach_current_index(cell)],
					   direction);
}

static void
move_past_row(RunningState *state, PastRow *row, Direction direction)
{
	int column = state->nkeys + ROW_OWN_COLUMNS;
	ListCell *cell;

	move_int64(&state->rows, state->nkeys + ROW_NUMBER, &row->number, direction);
	move_int64(&state->rows, state->nkeys + ROW_AT, &row->at, direction);
	foreach (cell, state->window->functions)
	{
		const RunningFunction *function = lfirst(cell);

		for (int i = 0; i < running_stored_inputs(state->window, function); i++)
			move_value(&state->rows, column++, &row->inputs[function->first_input + i], direction);
		if (running_has_row_state(state->window, function))
			move_value(&state->rows, column++, &row->states[foreach_current_index(cell)],
					   direction);
	}
}

static NullableDatum *
all_null(int count)
{
	NullableDatum *values = palloc(sizeof(NullableDatum) * count);

	for (int i = 0; i < count; i++)
		values[i] = (NullableDatum){.isnull = true};
	return values;
}

static KeyState
new_key_state(const RunningState *state, const NullableDatum *values)
{
	return (KeyState){.key = values,
					  .check_from = DT_NOBEGIN,
					  .time = DT_NOBEGIN,
					  .at = DT_NOBEGIN,
					  .frame_start = 1,
					  .first_stored = 1,
					  .states = all_null(list_length(state->window->functions))};
}

KeyState
running_key_get(RunningState *state, const NullableDatum *values)
{
	KeyState key = new_key_state(state, values);

	if (fetch_first(state, &state->keys, values))
	{
		key.tid = state->keys.slot->tts_tid;
		read_values(&state->keys, state->keys.slot);
		move_key_state(state, &key, FROM_TABLE);
	}
	return key;
}

static void
write_values(RunningState *state, Table *table, const NullableDatum *key, ItemPointerData old)
{
	for (int i = 0; i < state->nkeys; i++)
	{
		NullableDatum part = key_part(state, key, i);

		move_value(table, i, &part, TO_TABLE);
	}

	HeapTuple tuple = heap_form_tuple(RelationGetDescr(table->table), table->values, table->nulls);

	if (ItemPointerIsValid(&old))
		CatalogTupleUpdateWithInfo(table->table, &old, tuple, table->indexes);
	else
		CatalogTupleInsertWithInfo(table->table, tuple, table->indexes);
}

void
running_key_put(RunningState *state, const KeyState *key)
{
	move_key_state(state, unconstify(KeyState *, key), TO_TABLE);
	write_values(state, &state->keys, key->key, key->tid);
}

PastRow *
running_row_get(RunningState *state, const KeyState *key, int64 number)
{
	if (state->rows.table == NULL)
		return NULL;
	state->rows.keys[state->nkeys].sk_argument = Int64GetDatum(number);
	if (!fetch_first(state, &state->rows, key->key))
		return NULL;

	PastRow *row = palloc(sizeof(PastRow));

	*row = (PastRow){.tid = state->rows.slot->tts_tid,
					 .inputs = all_null(list_length(state->window->inputs->targetList)),
					 .states = all_null(list_length(state->window->functions))};
	read_values(&state->rows, state->rows.slot);
	move_past_row(state, row, FROM_TABLE);
	return row;
}

void
running_row_put(RunningState *state, const KeyState *key, const PastRow *row)
{
	move_past_row(state, unconstify(PastRow *, row), TO_TABLE);
	write_values(state, &state->rows, key->key, (ItemPointerData){0});
}

void
running_row_delete(RunningState *state, PastRow *row)
{
	CatalogTupleDelete(state->rows.table, &row->tid);
}

/* Returns whether the allowance covered them all.  Each call deletes some. */
static bool
delete_rows_of(RunningState *state, const KeyState *key, Allowance *allowance)
{
	Table *rows = &state->rows;

	if (rows->table == NULL)
		return true;
	ScanKeyInit(&rows->keys[state->nkeys], (AttrNumber) (state->nkeys + 1),
				BTGreaterEqualStrategyNumber, F_INT8GE, Int64GetDatum(key->first_stored));
	for (bool found = fetch_first(state, rows, key->key); found; found = fetch_next(state, rows))
	{
		CatalogTupleDelete(rows->table, &rows->slot->tts_tid);
		allowance_spend(allowance, 1);
		if (allowance_is_spent(allowance))
			return false;
	}
	return true;
}

/* Returns when to look at the key again. */
static TimestampTz
check_key(RunningState *state, TupleTableSlot *slot, TimestampTz through, Allowance *allowance)
{
	NullableDatum *values = all_null(state->nkeys);
	KeyState key = new_key_state(state, values);

	key.tid = slot->tts_tid;
	read_values(&state->keys, slot);
	move_key_state(state, &key, FROM_TABLE);
	for (int i = 0; i < state->nkeys; i++)
		move_value(&state->keys, i, &values[i], FROM_TABLE);

	TimestampTz quiet_at = key.time + state->def->window_us;

	if (quiet_at > through)
	{
		key.check_from = key.time;
		running_key_put(state, &key);
		return quiet_at;
	}
	if (!delete_rows_of(state, &key, allowance))
		return through;
	CatalogTupleDelete(state->keys.table, &key.tid);
	return DT_NOEND;
}

TimestampTz
running_state_forget(RunningState *state, TimestampTz through, Allowance *allowance)
{
	Relation index = store_open_index(state->def, running_suffix(state->index, "keys_due"));
	Sweep *sweep =
		sweep_begin(state->keys.table, index, 0, NULL, NULL, sweep_place_of(index), allowance);
	TimestampTz next = DT_NOEND;
	bool stopped = false;

	while (!stopped && sweep_next(sweep))
	{
		TimestampTz due = DatumGetTimestampTz(sweep_key(sweep).value) + state->def->window_us;

		stopped = due > through;
		if (!stopped)
		{
			TupleTableSlot *slot = sweep_row(sweep);

			due = slot ? check_key(state, slot, through, allowance) : DT_NOEND;
			stopped = due <= through;
		}
		next = Min(next, due);
	}
	if (!sweep_end(sweep) && !stopped)
		next = through;
	index_close(index, NoLock);
	return next;
}
