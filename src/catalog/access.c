/*
 * access.c
 *		Access to the extension's own tables.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "commands/sequence.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "rewrite/rewriteHandler.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "base/extension.h"
#include "base/identity.h"
#include "catalog/access.h"
#include "catalog/direct_access.h"

#define MAX_KEYS 3
#define HOT_PLACES 4096

static Oid
required_relation(const char *name)
{
	Oid relid = extension_relation(name);

	if (!OidIsValid(relid))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation \"%s.%s\" does not exist", EXTENSION_SCHEMA, name),
				errhint("Run CREATE EXTENSION dsqos in this database."));
	return relid;
}

static void
report_missing(const CatalogTable *table, const char *column)
{
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("table %s.%s has no column \"%s\"", EXTENSION_SCHEMA, table->name, column),
		errhint("Run ALTER EXTENSION dsqos UPDATE. If the column was dropped or renamed, put it "
				"back."));
}

/* Searches round from the column after previous, so a table in order costs one comparison. */
static Form_pg_attribute
find_attribute(TupleDesc desc, const char *name, AttrNumber previous)
{
	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(desc, (previous + i) % desc->natts);

		if (!attribute->attisdropped && strcmp(NameStr(attribute->attname), name) == 0)
			return attribute;
	}
	return NULL;
}

static CatalogBinding
open_table(const CatalogTable *table, LOCKMODE mode)
{
	CatalogBinding binding = {.table = table,
							  .relation = table_open(required_relation(table->name), mode)};
	AttrNumber previous = 0;

	Assert(table->ncolumns <= MAX_CATALOG_COLUMNS);
	for (int i = 0; i < table->ncolumns; i++)
	{
		const CatalogColumn *column = &table->columns[i];
		Form_pg_attribute found =
			find_attribute(RelationGetDescr(binding.relation), column->name, previous);

		if (found && found->atttypid != column_sql_type(column))
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("column \"%s\" of table %s.%s has type %s, but dsqos expects %s",
						   column->name, EXTENSION_SCHEMA, table->name,
						   format_type_be(found->atttypid),
						   format_type_be(column_sql_type(column))),
					errhint("Change its type back with ALTER TABLE."));
		if (found)
			previous = binding.attnos[i] = found->attnum;
		else if (column->initial == NULL && !column_is_nullable(column))
			report_missing(table, column->name);
	}
	return binding;
}

void
catalog_lock(const CatalogTable *table, LOCKMODE mode)
{
	table_close(open_table(table, mode).relation, NoLock);
}

bool
catalog_has_column(const CatalogTable *table, const char *name)
{
	CatalogBinding binding = open_table(table, AccessShareLock);

	table_close(binding.relation, NoLock);
	return binding.attnos[column_index(table, name)] != InvalidAttrNumber;
}

void
catalog_require_column(const CatalogTable *table, const char *name)
{
	if (!catalog_has_column(table, name))
		report_missing(table, name);
}

static void
bind_key(const CatalogBinding *binding, const CatalogKey *key, ScanKey bound)
{
	int index = column_index(binding->table, key->column);
	FieldType type = binding->table->columns[index].type;
	RegProcedure equal = type == FIELD_REGCLASS ? F_OIDEQ
						 : type == FIELD_INT4   ? F_INT4EQ
												: F_NAMEEQ;

	Assert(key->strategy || type == FIELD_REGCLASS || type == FIELD_INT4 || type == FIELD_NAME);
	if (binding->attnos[index] == InvalidAttrNumber)
		report_missing(binding->table, key->column);
	ScanKeyInit(bound, binding->attnos[index],
				key->strategy ? key->strategy : BTEqualStrategyNumber,
				key->strategy ? key->function : equal, key->value);
}

CatalogScan
catalog_scan(const CatalogTable *table, const char *index, LOCKMODE mode, int nkeys,
			 const CatalogKey *keys)
{
	CatalogScan scan = {.binding = open_table(table, mode)};
	ScanKeyData bound[MAX_KEYS];

	Assert(nkeys <= MAX_KEYS);
	for (int i = 0; i < nkeys; i++)
		bind_key(&scan.binding, &keys[i], &bound[i]);
	scan.scan =
		systable_beginscan(scan.binding.relation, index ? required_relation(index) : InvalidOid,
						   index != NULL, NULL, nkeys, bound);
	return scan;
}

static void
read_row(const CatalogBinding *binding, HeapTuple tuple, CatalogRow *row)
{
	Datum values[MaxHeapAttributeNumber];
	bool nulls[MaxHeapAttributeNumber];

	heap_deform_tuple(tuple, RelationGetDescr(binding->relation), values, nulls);
	row->table = binding->table;
	for (int i = 0; i < row->table->ncolumns; i++)
	{
		const CatalogColumn *column = &row->table->columns[i];
		AttrNumber attno = binding->attnos[i];

		if (attno != InvalidAttrNumber && !nulls[attno - 1])
		{
			row->values[i] = values[attno - 1];
			row->nulls[i] = false;
		}
		else if (column->initial || column_is_nullable(column))
			row_set_default(row, i);
		else
			ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
					errmsg("column \"%s\" of table %s.%s holds a null", column->name,
						   EXTENSION_SCHEMA, row->table->name),
					errhint("Give the row a value, or delete it."));
	}
}

bool
catalog_next(CatalogScan *scan, CatalogRow *row)
{
	CHECK_FOR_INTERRUPTS();
	scan->tuple = systable_getnext(scan->scan);
	if (scan->tuple && row)
		read_row(&scan->binding, scan->tuple, row);
	return scan->tuple != NULL;
}

void
catalog_end(CatalogScan *scan)
{
	systable_endscan(scan->scan);
	table_close(scan->binding.relation, NoLock);
}

/* Fills the empty slot from row, and the columns that row lacks from old or their defaults. */
static void
fill_slot(TupleTableSlot *slot, const CatalogBinding *binding, const CatalogRow *row, HeapTuple old,
		  EState *estate)
{
	TupleDesc desc = slot->tts_tupleDescriptor;
	bool *filled = palloc0(sizeof(bool) * desc->natts);

	for (int i = 0; i < row->table->ncolumns; i++)
	{
		int position = binding->attnos[i] - 1;

		if (position >= 0)
		{
			slot->tts_values[position] = row->values[i];
			slot->tts_isnull[position] = row->nulls[i];
			filled[position] = true;
		}
		else if (!row->nulls[i] && row->table->columns[i].initial == NULL)
			report_missing(row->table, row->table->columns[i].name);
	}
	for (int i = 0; i < desc->natts; i++)
	{
		Expr *initial;

		if (filled[i])
			continue;
		slot->tts_isnull[i] = true;
		if (TupleDescAttr(desc, i)->attisdropped || TupleDescAttr(desc, i)->attgenerated)
			continue;
		if (old)
			slot->tts_values[i] = heap_getattr(old, i + 1, desc, &slot->tts_isnull[i]);
		else if ((initial = (Expr *) build_column_default(binding->relation, i + 1)) != NULL)
			slot->tts_values[i] =
				ExecEvalExpr(ExecPrepareExpr(initial, estate), GetPerTupleExprContext(estate),
							 &slot->tts_isnull[i]);
	}
	ExecStoreVirtualTuple(slot);
}

/*
 * Inserts row, or puts it in the place of old.  The executor computes generated columns, checks
 * constraints and maintains every kind of index.  Their expressions run as the table's owner,
 * who chose them, and never as the user or query that caused the write.
 */
static ItemPointerData
write_row(const CatalogBinding *binding, const CatalogRow *row, HeapTuple old)
{
	Relation relation = binding->relation;
	Identity caller = identity_enter(relation->rd_rel->relowner, NULL);
	EState *estate = CreateExecutorState();
	MemoryContext previous = MemoryContextSwitchTo(estate->es_query_cxt);
	TupleTableSlot *slot = table_slot_create(relation, &estate->es_tupleTable);

	Assert(row->table == binding->table);
	Assert(CheckRelationLockedByMe(relation, RowExclusiveLock, true));
	PushActiveSnapshot(GetLatestSnapshot());
	estate->es_snapshot = GetActiveSnapshot();

	/* dsqos.on_restore() is for the rows of a restore alone. */
	ResultRelInfo *target = target_without_triggers(relation);

	fill_slot(slot, binding, row, old, estate);
	if (old)
	{
		TupleTableSlot *old_slot = table_slot_create(relation, &estate->es_tupleTable);

		ExecForceStoreHeapTuple(old, old_slot, false);
		old_slot->tts_tid = old->t_self;
		ExecSimpleRelationUpdate(target, estate, NULL, old_slot, slot);
	}
	else
		ExecSimpleRelationInsert(target, estate, slot);

	ItemPointerData place = slot->tts_tid;

	ExecCloseIndices(target);
	ExecResetTupleTable(estate->es_tupleTable, false);
	PopActiveSnapshot();
	MemoryContextSwitchTo(previous);
	FreeExecutorState(estate);
	identity_leave(caller);
	return place;
}

void
catalog_replace(CatalogScan *scan, const CatalogRow *row)
{
	Assert(scan->tuple != NULL);
	write_row(&scan->binding, row, scan->tuple);
}

void
catalog_remove(CatalogScan *scan)
{
	Assert(CheckRelationLockedByMe(scan->binding.relation, RowExclusiveLock, true));
	simple_heap_delete(scan->binding.relation, &scan->tuple->t_self);
}

void
catalog_insert(const CatalogRow *row)
{
	CatalogBinding binding = open_table(row->table, RowExclusiveLock);

	write_row(&binding, row, NULL);
	table_close(binding.relation, NoLock);
}

void
catalog_insert_fields(const CatalogTable *table, const void *fields)
{
	CatalogRow row = row_encode(table, fields);

	catalog_insert(&row);
}

/* Only a hint: keys share places, and rows move. */
static ItemPointer
hot_place(CatalogKey key)
{
	static ItemPointerData places[HOT_PLACES];

	return &places[DatumGetUInt32(key.value) % HOT_PLACES];
}

static HeapTuple
fetch_hinted(const CatalogBinding *binding, CatalogKey key)
{
	Relation relation = binding->relation;
	HeapTupleData tuple = {.t_self = *hot_place(key)};
	AttrNumber attno = binding->attnos[column_index(binding->table, key.column)];
	HeapTuple found = NULL;
	Buffer buffer;
	bool null;

	if (!ItemPointerIsValid(&tuple.t_self) ||
		ItemPointerGetBlockNumber(&tuple.t_self) >= RelationGetNumberOfBlocks(relation) ||
		!heap_fetch(relation, SnapshotSelf, &tuple, &buffer, false))
		return NULL;
	if (DatumGetUInt32(heap_getattr(&tuple, attno, RelationGetDescr(relation), &null)) ==
		DatumGetUInt32(key.value))
		found = heap_copytuple(&tuple);

	/* As an index scan would, or the next version could not go on the same page. */
	heap_page_prune_opt(relation, buffer);
	ReleaseBuffer(buffer);
	return found;
}

static HeapTuple
fetch_hot(const CatalogBinding *binding, const char *index, CatalogKey key)
{
	HeapTuple found = fetch_hinted(binding, key);

	if (found != NULL)
		return found;

	CatalogScan scan = catalog_scan(binding->table, index, AccessShareLock, 1, &key);

	if (catalog_next(&scan, NULL))
	{
		found = heap_copytuple(scan.tuple);
		*hot_place(key) = found->t_self;
	}
	catalog_end(&scan);
	return found;
}

bool
catalog_get_hot(const CatalogTable *table, const char *index, CatalogKey key, void *fields)
{
	CatalogBinding binding = open_table(table, AccessShareLock);

	/* Pruning needs a snapshot. */
	PushActiveSnapshot(GetTransactionSnapshot());

	HeapTuple tuple = fetch_hot(&binding, index, key);
	CatalogRow row;

	PopActiveSnapshot();
	if (tuple != NULL)
	{
		read_row(&binding, tuple, &row);
		row_decode(&row, fields);
	}
	table_close(binding.relation, NoLock);
	return tuple != NULL;
}

void
catalog_put_hot(const CatalogTable *table, const char *index, CatalogKey key, const void *fields)
{
	CatalogBinding binding = open_table(table, RowExclusiveLock);
	CatalogRow row = row_encode(table, fields);

	PushActiveSnapshot(GetTransactionSnapshot());
	*hot_place(key) = write_row(&binding, &row, fetch_hot(&binding, index, key));
	PopActiveSnapshot();
	table_close(binding.relation, NoLock);
	CommandCounterIncrement();
}

int64
catalog_delete(const CatalogTable *table, const char *index, int nkeys, const CatalogKey *keys)
{
	CatalogScan scan = catalog_scan(table, index, RowExclusiveLock, nkeys, keys);
	int64 deleted = 0;

	for (; catalog_next(&scan, NULL); deleted++)
		catalog_remove(&scan);
	catalog_end(&scan);
	CommandCounterIncrement();
	return deleted;
}

int64
catalog_nextval(const char *sequence)
{
	return nextval_internal(required_relation(sequence), false);
}
