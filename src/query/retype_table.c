/*
 * retype_table.c
 *		Changes the types of columns of a table that dsqos writes, converting its rows.
 *
 * A Converter cannot be a USING clause.  So the rows wait in a tuplestore while ALTER TABLE changes
 * the emptied table.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/heapam.h"
#include "access/multixact.h"
#include "access/table.h"
#include "access/xact.h"
#include "commands/cluster.h"
#include "commands/tablecmds.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"
#include "utils/snapmgr.h"
#include "utils/tuplestore.h"

#include "base/extension.h"
#include "base/identity.h"
#include "base/table_walk.h"
#include "catalog/store.h"
#include "compat.h"
#include "query/retype_table.h"

struct ConvertedRows
{
	TupleDesc desc;
	Tuplestorestate *store;
};

static ColumnChange *
unchanged(Oid table, const char *column)
{
	ColumnChange *change = palloc0(sizeof(ColumnChange));

	change->source = OidIsValid(table) ? get_attnum(table, column) : InvalidAttrNumber;
	if (change->source <= 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("part of what it stores has been dropped"));
	get_atttypetypmodcoll(table, change->source, &change->type, &change->typmod,
						  &change->collation);
	return change;
}

List *
changes_add(List *changes, Oid table, const char *column, Oid type, int32 typmod,
			const Converter *converter)
{
	ColumnChange *change = unchanged(table, column);

	if (change->type == type && change->typmod == typmod && converter == NULL)
		return changes;
	change->type = type;
	change->typmod = typmod;
	change->converter = converter;
	if (!type_is_collatable(type))
		change->collation = InvalidOid;
	return lappend(changes, change);
}

List *
changes_add_cast(List *changes, Oid table, const char *column, Oid type, int32 typmod)
{
	const ColumnChange *old = unchanged(table, column);

	return changes_add(changes, table, column, type, typmod,
					   value_converter(old->type, old->typmod, type, typmod));
}

/* The old TOAST table will be gone. */
static NullableDatum
source_value(const TupleTableSlot *row, AttrNumber source)
{
	if (source == 0 || row->tts_isnull[source - 1])
		return (NullableDatum){.isnull = true};

	Datum value = row->tts_values[source - 1];

	if (TupleDescAttr(row->tts_tupleDescriptor, source - 1)->attlen == -1 &&
		VARATT_IS_EXTERNAL(DatumGetPointer(value)))
		value = PointerGetDatum(detoast_external_attr((struct varlena *) DatumGetPointer(value)));
	return (NullableDatum){.value = value};
}

ConvertedRows *
rows_convert(Oid relid, List *changes)
{
	Relation table = table_open(relid, AccessExclusiveLock);
	ConvertedRows *rows = palloc(sizeof(ConvertedRows));
	Datum *values = palloc(sizeof(Datum) * list_length(changes));
	bool *nulls = palloc(list_length(changes));
	ListCell *cell;

	CheckTableNotInUse(table, "ALTER TABLE");
	rows->desc = CreateTemplateTupleDesc(list_length(changes));
	rows->store = tuplestore_begin_heap(false, false, maintenance_work_mem);
	foreach (cell, changes)
		TupleDescInitEntry(rows->desc, (AttrNumber) (foreach_current_index(cell) + 1), NULL,
						   ((ColumnChange *) lfirst(cell))->type, -1, 0);

	TableWalk walk = walk_begin(table, NULL);

	while (walk_next(&walk))
	{
		foreach (cell, changes)
		{
			const ColumnChange *change = lfirst(cell);
			NullableDatum value =
				convert_value(change->converter, source_value(walk.row, change->source));

			values[foreach_current_index(cell)] = value.value;
			nulls[foreach_current_index(cell)] = value.isnull;
		}
		tuplestore_putvalues(rows->store, rows->desc, values, nulls);
	}
	walk_end(&walk);
	table_close(table, NoLock);
	return rows;
}

static void
insert_rows(Oid relid, ConvertedRows *rows)
{
	Relation table = table_open(relid, AccessExclusiveLock);
	TupleTableSlot *row = MakeSingleTupleTableSlot(rows->desc, &TTSOpsMinimalTuple);
	BulkInsertState bulk = GetBulkInsertState();
	int width = RelationGetNumberOfAttributes(table);
	Datum *values = palloc0(sizeof(Datum) * width);
	bool *nulls = memset(palloc(width), true, width);

	while (tuplestore_gettupleslot(rows->store, true, false, row))
	{
		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(row);
		memcpy(values, row->tts_values, sizeof(Datum) * rows->desc->natts);
		memcpy(nulls, row->tts_isnull, rows->desc->natts);

		HeapTuple tuple = heap_form_tuple(RelationGetDescr(table), values, nulls);

		heap_insert(table, tuple, GetCurrentCommandId(true), HEAP_INSERT_SKIP_FSM, bulk);
		heap_freetuple(tuple);
	}
	FreeBulkInsertState(bulk);
	ExecDropSingleTupleTableSlot(row);
	tuplestore_end(rows->store);
	table_close(table, NoLock);
}

/* rows may be NULL, for none. */
void
rows_put(Oid relid, ConvertedRows *rows)
{
	Relation table = table_open(relid, AccessExclusiveLock);
	FormData_pg_class class = *table->rd_rel;

	table_close(table, NoLock);

	Oid copy = make_new_heap(relid, class.reltablespace, class.relam, class.relpersistence,
							 AccessExclusiveLock);

	if (rows)
		insert_rows(copy, rows);
	CommandCounterIncrement();
	finish_heap_swap(relid, copy, false, false, true, true, RecentXmin, ReadNextMultiXactId(),
					 class.relpersistence);
	CommandCounterIncrement();
}

/* A ColumnChange for every attribute of the table. */
static List *
fill_in(Oid table, List *changes)
{
	Relation relation = table_open(table, AccessExclusiveLock);
	List *all = NIL;
	ListCell *cell;

	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(relation), i);
		ColumnChange *dropped = palloc0(sizeof(ColumnChange));

		dropped->type = BOOLOID;
		all = lappend(all,
					  column->attisdropped ? dropped : unchanged(table, NameStr(column->attname)));
		foreach (cell, changes)
			if (((ColumnChange *) lfirst(cell))->source == column->attnum)
				llast(all) = lfirst(cell);
	}
	table_close(relation, NoLock);
	return all;
}

/* In the store, a default served only the rows that were there when its column was added. */
static List *
append_command(List *all, Oid table, const ColumnChange *change)
{
	StringInfo commands = makeStringInfo();
	const char *name = quote_identifier(get_attname(table, change->source, false));
	const ColumnChange *old = unchanged(table, get_attname(table, change->source, false));

	if (old->type == change->type && old->typmod == change->typmod)
		return all;
	if (get_rel_namespace(table) == store_namespace())
		appendStringInfo(commands, "ALTER %s DROP DEFAULT, ", name);
	appendStringInfo(commands, "ALTER %s TYPE %s", name,
					 format_type_with_typemod(change->type, change->typmod));
	if (OidIsValid(change->collation))
		appendStringInfo(commands, " COLLATE %s", generate_collation_name(change->collation));
	if (!types_are_akin(old->type, change->type))
		appendStringInfoString(commands, " USING NULL");
	return lappend(all, commands->data);
}

/* A change stream's constraints and indexes are its owner's code. */
void
alter_written_table(Oid table, List *commands)
{
	Relation relation = table_open(table, AccessExclusiveLock);
	Oid role = RelationGetNamespace(relation) == store_namespace() ? extension_owner()
																   : relation->rd_rel->relowner;
	StringInfo list = makeStringInfo();
	ListCell *cell;

	table_close(relation, NoLock);

	Identity caller = identity_enter(role, NULL);

	/* This turns off ddl_guards.c. */
	set_config_option("check_function_bodies", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
					  true, 0, false);
	foreach (cell, commands)
		appendStringInfo(list, "%s%s", list->len > 0 ? ", " : "", (char *) lfirst(cell));
	SPI_connect();
	if (commands != NIL)
		SPI_execute(psprintf("ALTER TABLE %s %s",
							 quote_qualified_identifier(
								 get_namespace_name(get_rel_namespace(table)), get_rel_name(table)),
							 list->data),
					false, 0);
	SPI_finish();
	identity_leave(caller);
}

void
rewrite_table(Oid table, List *changes)
{
	rows_put(table, rows_convert(table, fill_in(table, changes)));
}

void
retype_table(Oid table, List *changes)
{
	bool converts = false;
	List *commands = NIL;
	ListCell *cell;

	foreach (cell, changes)
	{
		converts |= ((ColumnChange *) lfirst(cell))->converter != NULL;
		commands = append_command(commands, table, lfirst(cell));
	}

	ConvertedRows *rows = converts ? rows_convert(table, fill_in(table, changes)) : NULL;

	if (converts)
		rows_put(table, NULL);
	if (changes != NIL)
		alter_written_table(table, commands);
	if (converts)
		rows_put(table, rows);
}

TupleDesc
lock_and_describe(Oid relid, const char *command)
{
	Relation relation = table_open(relid, AccessExclusiveLock);
	TupleDesc desc = CreateTupleDescCopy(RelationGetDescr(relation));

	CheckTableNotInUse(relation, command);
	table_close(relation, NoLock);
	return desc;
}
