/*
 * schema_copy.c
 *		Keeps a copy of each definition where a schema-only dump finds it.
 *
 * pg_trigger is written directly, because CREATE OR REPLACE TRIGGER would lock producers out.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "base/extension.h"
#include "base/identity.h"
#include "base/values.h"
#include "catalog/schema_copy.h"

/* No such settings exist, so only a superuser can give a function one. */
#define SETTING_PREFIX "dsqos_query."

List *
schema_copy_encode(const CatalogRow *row)
{
	Identity caller = identity_enter_portable(GetUserId());
	List *copy = NIL;

	for (int i = 0; i < row->table->ncolumns; i++)
	{
		const CatalogColumn *column = &row->table->columns[i];
		Oid output;
		bool varlena;

		if (row->nulls[i] || column->not_copied)
			continue;
		getTypeOutputInfo(column_sql_type(column), &output, &varlena);
		copy = lappend(copy, makeString(psprintf("%s=%s", column->name,
												 OidOutputFunctionCall(output, row->values[i]))));
	}
	identity_leave(caller);
	return copy;
}

static Datum
parse_value(Oid type, char *text)
{
	Oid input;
	Oid parameter;

	getTypeInputInfo(type, &input, &parameter);
	return OidInputFunctionCall(input, text, parameter, -1);
}

static bool
relations_exist(const CatalogColumn *column, char *text)
{
	List *names = NIL;
	ListCell *cell;

	if (column->type == FIELD_REGCLASS)
		names = list_make1(text);
	else if (column->type == FIELD_REGCLASS_LIST)
		names = text_array_to_list(DatumGetArrayTypeP(parse_value(TEXTARRAYOID, text)));
	foreach (cell, names)
	{
		List *name = lfirst(cell) ? textToQualifiedNameList(cstring_to_text(lfirst(cell))) : NIL;

		if (name == NIL ||
			!OidIsValid(RangeVarGetRelid(makeRangeVarFromNameList(name), NoLock, true)))
			return false;
	}
	return true;
}

static int
column_of_entry(const CatalogTable *table, const char *entry)
{
	for (int i = 0; i < table->ncolumns; i++)
	{
		size_t length = strlen(table->columns[i].name);

		if (!table->columns[i].not_copied && strncmp(entry, table->columns[i].name, length) == 0 &&
			entry[length] == '=')
			return i;
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
			errmsg("the definition of a %s cannot contain \"%s\"", table->name, entry),
			errhint("Restore with the version of dsqos that made the dump, or a later one."));
}

bool
schema_copy_decode(List *copy, CatalogRow *row)
{
	Identity caller = identity_enter_portable(GetUserId());
	bool complete = true;
	ListCell *cell;

	foreach (cell, copy)
	{
		int index = column_of_entry(row->table, strVal(lfirst(cell)));
		const CatalogColumn *column = &row->table->columns[index];
		char *text = strchr(strVal(lfirst(cell)), '=') + 1;

		complete = relations_exist(column, text);
		if (!complete)
			break;
		row->values[index] = parse_value(column_sql_type(column), text);
		row->nulls[index] = false;
	}
	identity_leave(caller);
	return complete;
}

/* Copies of the rows of STREAM_TRIGGER on one table, or on all if that is InvalidOid. */
static List *
stream_triggers(Oid table)
{
	Relation catalog = table_open(TriggerRelationId, AccessShareLock);
	Oid function = extension_function("rows_changed");
	bool one = OidIsValid(table);
	List *rows = NIL;
	ScanKeyData key;
	HeapTuple tuple;

	ScanKeyInit(&key, Anum_pg_trigger_tgrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(table));

	SysScanDesc scan = systable_beginscan(catalog, TriggerRelidNameIndexId, one, NULL, one, &key);

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_trigger trigger = (Form_pg_trigger) GETSTRUCT(tuple);

		if (trigger->tgfoid == function && strcmp(NameStr(trigger->tgname), STREAM_TRIGGER) == 0)
			rows = lappend(rows, heap_copytuple(tuple));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return rows;
}

static HeapTuple
stream_trigger(Oid table)
{
	List *rows = OidIsValid(table) ? stream_triggers(table) : NIL;

	return rows ? linitial(rows) : NULL;
}

bool
has_stream_trigger(Oid table)
{
	return stream_trigger(table) != NULL;
}

List *
tables_with_stream_trigger(void)
{
	List *tables = NIL;
	ListCell *cell;

	foreach (cell, stream_triggers(InvalidOid))
		tables =
			lappend_oid(tables, ((Form_pg_trigger) GETSTRUCT((HeapTuple) lfirst(cell)))->tgrelid);
	return tables;
}

List *
schema_copy_in_trigger(Oid table)
{
	HeapTuple tuple = stream_trigger(table);
	List *copy = NIL;
	bool null;

	if (tuple == NULL)
		return NIL;

	Relation catalog = table_open(TriggerRelationId, AccessShareLock);
	Datum stored = heap_getattr(tuple, Anum_pg_trigger_tgargs, RelationGetDescr(catalog), &null);
	char *argument = VARDATA(DatumGetByteaP(stored));

	for (int i = 0; i < ((Form_pg_trigger) GETSTRUCT(tuple))->tgnargs; i++)
	{
		copy = lappend(copy, makeString(argument));
		argument += strlen(argument) + 1;
	}
	table_close(catalog, AccessShareLock);
	return copy;
}

static void
update_row(Oid catalog_id, HeapTuple tuple, int column, Datum value)
{
	Relation catalog = table_open(catalog_id, RowExclusiveLock);
	bool null = false;

	tuple = heap_modify_tuple_by_cols(tuple, RelationGetDescr(catalog), 1, &column, &value, &null);
	CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
	table_close(catalog, RowExclusiveLock);
	CommandCounterIncrement();
}

void
schema_copy_to_trigger(Oid table, List *copy)
{
	HeapTuple tuple = stream_trigger(table);
	StringInfoData arguments;
	ListCell *cell;

	if (tuple == NULL || equal(copy, schema_copy_in_trigger(table)))
		return;
	initStringInfo(&arguments);
	foreach (cell, copy)
		appendBinaryStringInfo(&arguments, strVal(lfirst(cell)),
							   (int) strlen(strVal(lfirst(cell))) + 1);
	((Form_pg_trigger) GETSTRUCT(tuple))->tgnargs = (int16) list_length(copy);
	CacheInvalidateRelcacheByRelid(table);
	update_row(TriggerRelationId, tuple, Anum_pg_trigger_tgargs,
			   PointerGetDatum(cstring_to_text_with_len(arguments.data, arguments.len)));
}

List *
schema_copy_in_function(Oid function)
{
	HeapTuple tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));
	bool null = true;
	Datum settings = tuple ? SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_proconfig, &null) : 0;
	List *copy = NIL;
	ListCell *cell;

	foreach (cell, null ? NIL : text_array_to_list(DatumGetArrayTypeP(settings)))
		if (strncmp(lfirst(cell), SETTING_PREFIX, strlen(SETTING_PREFIX)) == 0)
			copy = lappend(copy, makeString((char *) lfirst(cell) + strlen(SETTING_PREFIX)));
	return copy;
}

void
schema_copy_to_function(Oid function, List *copy)
{
	HeapTuple tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));
	List *settings = NIL;
	ListCell *cell;

	if (tuple == NULL || equal(copy, schema_copy_in_function(function)))
		return;
	foreach (cell, copy)
		settings = lappend(settings, psprintf(SETTING_PREFIX "%s", strVal(lfirst(cell))));
	update_row(ProcedureRelationId, tuple, Anum_pg_proc_proconfig,
			   PointerGetDatum(text_list_to_array(settings)));
}
