/*
 * gap_table.c
 *		The tables that hold a join's gaps, and that show whether a crash has made one.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "catalog/store.h"
#include "join/gap_table.h"
#include "join/window.h"

/* Unlogged, with one row until a crash.  Its value is false while there may be a GAP_JUST_LOST. */
#define INTACT_SUFFIX "window_intact"

#define GAP_COLUMNS 7

static void
insert_row(const QueryDef *def, const char *suffix, Datum *values)
{
	Relation table = table_open(store_find(def->id, suffix), RowExclusiveLock);
	bool nulls[GAP_COLUMNS] = {0};

	simple_heap_insert(table, heap_form_tuple(RelationGetDescr(table), values, nulls));
	table_close(table, NoLock);
	CommandCounterIncrement();
}

static List *
read_rows(const QueryDef *def, const char *suffix, TupleDesc *desc)
{
	Relation table = table_open(store_find(def->id, suffix), AccessShareLock);
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	TableScanDesc scan = table_beginscan(table, snapshot, 0, NULL);
	List *tuples = NIL;
	HeapTuple tuple;

	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
		tuples = lappend(tuples, heap_copytuple(tuple));
	*desc = CreateTupleDescCopy(RelationGetDescr(table));
	table_endscan(scan);
	UnregisterSnapshot(snapshot);
	table_close(table, NoLock);
	return tuples;
}

void
gap_table_add(const QueryDef *def, Gap gap)
{
	insert_row(def, WINDOW_GAPS_SUFFIX,
			   (Datum[]){Int32GetDatum(gap.read_index), Int32GetDatum(gap.cause),
						 TimestampTzGetDatum(gap.first), TimestampTzGetDatum(gap.last),
						 Float8GetDatum(gap.chance), UInt32GetDatum(gap.key_columns),
						 UInt64GetDatum(gap.key_hash)});
}

static void
delete_row(const QueryDef *def, const char *suffix, ItemPointer tid)
{
	Relation table = table_open(store_find(def->id, suffix), RowExclusiveLock);

	simple_heap_delete(table, tid);
	table_close(table, NoLock);
	CommandCounterIncrement();
}

void
gap_table_remove(const QueryDef *def, Gap *gap)
{
	delete_row(def, WINDOW_GAPS_SUFFIX, &gap->tid);
}

List *
gap_table_load(const QueryDef *def)
{
	TupleDesc desc;
	List *gaps = read_rows(def, WINDOW_GAPS_SUFFIX, &desc);
	ListCell *cell;

	if (desc->natts != GAP_COLUMNS)
		elog(ERROR, "the table of gaps of query %d has been altered", def->id);
	foreach (cell, gaps)
	{
		HeapTuple tuple = lfirst(cell);
		Gap *gap = palloc(sizeof(Gap));
		Datum values[GAP_COLUMNS];
		bool nulls[GAP_COLUMNS];

		heap_deform_tuple(tuple, desc, values, nulls);
		*gap = (Gap){DatumGetInt32(values[0]) != 0,  (GapCause) DatumGetInt32(values[1]),
					 DatumGetTimestampTz(values[2]), DatumGetTimestampTz(values[3]),
					 DatumGetFloat8(values[4]),      DatumGetUInt32(values[5]),
					 DatumGetUInt64(values[6]),      tuple->t_self};
		lfirst(cell) = gap;
	}
	return gaps;
}

static void
create_tables(const QueryDef *def)
{
	static const struct
	{
		const char *name;
		Oid type;
	} columns[GAP_COLUMNS] = {{"read", INT4OID},
							  {"cause", INT4OID},
							  {"first_time", TIMESTAMPTZOID},
							  {"last_time", TIMESTAMPTZOID},
							  {"chance", FLOAT8OID},
							  {"key_columns", INT4OID},
							  {"key_hash", INT8OID}};
	List *definitions = NIL;

	for (int i = 0; i < GAP_COLUMNS; i++)
		definitions =
			lappend(definitions, makeColumnDef(columns[i].name, columns[i].type, -1, InvalidOid));
	store_create_table(def, WINDOW_GAPS_SUFFIX, definitions, true, NIL);
	store_create_table(def, INTACT_SUFFIX,
					   list_make1(makeColumnDef("intact", BOOLOID, -1, InvalidOid)), false, NIL);
	insert_row(def, INTACT_SUFFIX, (Datum[]){BoolGetDatum(true)});
}

List *
gaps_tables(const QueryDef *def)
{
	return list_concat(store_list(def->id, WINDOW_GAPS_SUFFIX), store_list(def->id, INTACT_SUFFIX));
}

void
gaps_rebuild(const QueryDef *def, bool wanted, bool keep)
{
	if (!wanted || !keep)
		store_drop_relations(gaps_tables(def));
	if (wanted && !window_serves_pattern(def))
		create_tables(def);
}

CrashState
crash_state_get(const QueryDef *def)
{
	TupleDesc desc;
	List *markers = read_rows(def, INTACT_SUFFIX, &desc);
	bool null;

	if (markers == NIL)
		return CRASH_UNNOTED;
	return DatumGetBool(heap_getattr(linitial(markers), 1, desc, &null)) ? CRASH_NONE
																		 : CRASH_UNBOUNDED;
}

void
crash_state_set(const QueryDef *def, CrashState state)
{
	TupleDesc desc;
	List *markers = read_rows(def, INTACT_SUFFIX, &desc);

	Assert(state != CRASH_UNNOTED);
	if (markers != NIL)
		delete_row(def, INTACT_SUFFIX, &((HeapTuple) linitial(markers))->t_self);
	insert_row(def, INTACT_SUFFIX, (Datum[]){BoolGetDatum(state == CRASH_NONE)});
}
