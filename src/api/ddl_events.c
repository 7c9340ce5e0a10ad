/*
 * ddl_events.c
 *		Keeps the catalog in step with ordinary DDL, by event triggers.
 *
 * These run for every user's commands, so they do little unless an object is ours.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/event_trigger.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "api/ddl_cascade.h"
#include "api/ddl_retype.h"
#include "api/stream_options.h"
#include "api/stream_table.h"
#include "base/extension.h"
#include "base/identity.h"
#include "base/locks.h"
#include "catalog/options.h"
#include "join/held_rows.h"
#include "join/window.h"
#include "join/window_tables.h"
#include "query/query.h"
#include "query/view_readers.h"
#include "shmem/commit_note.h"
#include "stream/dead_letter.h"

typedef struct Dropped
{
	Oid catalog;
	Oid object;
	char *name;
	bool column; /* of that table */
} Dropped;

static Node *
command_of(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function can only be called as an event trigger"));
	return ((EventTriggerData *) fcinfo->context)->parsetree;
}

static List *
dropped_objects(void)
{
	MemoryContext caller = CurrentMemoryContext;
	Identity previous = identity_enter_catalog();
	List *objects = NIL;

	SPI_connect();
	SPI_execute("SELECT classid, objid, address_names[cardinality(address_names)], objsubid > 0 "
				"FROM pg_event_trigger_dropped_objects() WHERE NOT is_temporary AND "
				"(object_type IN ('table', 'table column', 'view', 'schema') OR "
				" object_type = 'function' AND schema_name = '" STORE_SCHEMA "')",
				true, 0);
	for (uint64 i = 0; i < SPI_processed; i++)
	{
		MemoryContext spi = MemoryContextSwitchTo(caller);
		HeapTuple row = SPI_tuptable->vals[i];
		Dropped *object = palloc(sizeof(Dropped));
		bool null;

		object->catalog = DatumGetObjectId(SPI_getbinval(row, SPI_tuptable->tupdesc, 1, &null));
		object->object = DatumGetObjectId(SPI_getbinval(row, SPI_tuptable->tupdesc, 2, &null));
		object->name = SPI_getvalue(row, SPI_tuptable->tupdesc, 3);
		object->column = DatumGetBool(SPI_getbinval(row, SPI_tuptable->tupdesc, 4, &null));
		objects = lappend(objects, object);
		MemoryContextSwitchTo(spi);
	}
	SPI_finish();
	identity_leave(previous);
	return objects;
}

static List *
actions_in_schema(const char *schema)
{
	List *actions = NIL;
	ListCell *cell;

	foreach (cell, query_catalog_all())
	{
		QueryDef *def = lfirst(cell);

		if (!OidIsValid(def->view) && strcmp(def->schema, schema) == 0)
			actions = lappend(actions, def);
	}
	return actions;
}

/* An element may be NULL. */
static List *
queries_that_lose(const Dropped *object)
{
	static const char prefix[] = "query_";

	if (object->catalog == RelationRelationId)
		return lappend(query_catalog_reading(object->object),
					   query_catalog_by_view(object->object));
	if (object->catalog == NamespaceRelationId)
		return actions_in_schema(object->name);
	if (strncmp(object->name, prefix, strlen(prefix)) != 0)
		return NIL;
	return list_make1(query_catalog_get((int32) strtol(object->name + strlen(prefix), NULL, 10)));
}

/* A column also goes with its type or its collation, without any ALTER TABLE. */
static void
check_remaining_columns(Oid table)
{
	CatalogRow *row = get_rel_name(table) ? stream_catalog_row(table) : NULL;

	if (row == NULL)
		return;
	stream_options_check(row);
	stream_options_check_conditions(row);
}

/* Any other command that takes a query with it, such as ALTER TABLE, has needed CASCADE. */
static bool
cascades(const Node *command)
{
	if (IsA(command, DropStmt))
		return ((const DropStmt *) command)->behavior == DROP_CASCADE;
	return !IsA(command, DropOwnedStmt) ||
		   ((const DropOwnedStmt *) command)->behavior == DROP_CASCADE;
}

PG_FUNCTION_INFO_V1(dsqos_on_drop);
Datum
dsqos_on_drop(PG_FUNCTION_ARGS)
{
	bool cascade = cascades(command_of(fcinfo));
	ListCell *cell;
	ListCell *query;

	if (IsBinaryUpgrade || !OidIsValid(extension_relation("stream")))
		PG_RETURN_VOID();
	foreach (cell, dropped_objects())
	{
		Dropped *object = lfirst(cell);

		if (object->column)
		{
			check_remaining_columns(object->object);
			continue;
		}
		foreach (query, queries_that_lose(object))
			if (lfirst(query) && cascade)
				cascade_drop_query(((QueryDef *) lfirst(query))->id);
			else if (lfirst(query))
				query_drop(lfirst(query));
		if (object->catalog == RelationRelationId)
			stream_forget(object->object);
	}
	PG_RETURN_VOID();
}

/* The rows of the streams among a table and its partitions, which ALTER TABLE has locked. */
static List *
streams_under(const RangeVar *name)
{
	Oid table = name ? RangeVarGetRelid(name, NoLock, true) : InvalidOid;
	List *rows = NIL;
	ListCell *cell;

	foreach (cell, OidIsValid(table) ? find_all_inheritors(table, NoLock, NULL) : NIL)
	{
		CatalogRow *row = stream_catalog_row(lfirst_oid(cell));

		if (row)
			rows = lappend(rows, row);
	}
	return rows;
}

static void
follow_rename(const RenameStmt *rename)
{
	ListCell *cell;

	if (rename->renameType == OBJECT_COLUMN)
		foreach (cell, streams_under(rename->relation))
		{
			CatalogRow *row = lfirst(cell);
			ListCell *query;

			stream_options_rename_column(row, rename->subname, rename->newname);
			stream_catalog_store(row);
			dead_letter_rename_column(stream_row_relation(row), rename->subname, rename->newname);
			foreach (query, query_catalog_reading(stream_row_relation(row)))
				held_rename_column(lfirst(query), stream_row_relation(row), rename->subname,
								   rename->newname);
		}
	else if (rename->renameType == OBJECT_SCHEMA)
		foreach (cell, actions_in_schema(rename->subname))
		{
			((QueryDef *) lfirst(cell))->schema = rename->newname;
			query_catalog_update(lfirst(cell));
		}
}

static void
follow_alter(CatalogRow *row, const AlterTableStmt *alter)
{
	ListCell *cell;

	stream_options_check(row);
	foreach (cell, alter->cmds)
		if (lfirst_node(AlterTableCmd, cell)->subtype == AT_AlterColumnType)
			stream_options_check_conditions(row);

	/* Not refused, because loaders of fixtures disable all triggers of all tables. */
	stream_table_enable_trigger(stream_row_relation(row));
	retype_held_rows(alter, stream_row_relation(row));
	foreach (cell, query_catalog_reading(stream_row_relation(row)))
	{
		window_follow_persistence(lfirst(cell));
		held_follow_columns(lfirst(cell), stream_row_relation(row));
	}
}

PG_FUNCTION_INFO_V1(dsqos_on_alter);
Datum
dsqos_on_alter(PG_FUNCTION_ARGS)
{
	Node *command = command_of(fcinfo);
	ListCell *cell;

	if (IsBinaryUpgrade)
		PG_RETURN_VOID();
	if (IsA(command, RenameStmt))
		follow_rename((RenameStmt *) command);
	else if (IsA(command, AlterTableStmt))
	{
		foreach (cell, streams_under(((AlterTableStmt *) command)->relation))
			follow_alter(lfirst(cell), (AlterTableStmt *) command);
		retype_after((AlterTableStmt *) command);
	}
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(dsqos_on_restore);
Datum
dsqos_on_restore(PG_FUNCTION_ARGS)
{
	TriggerData *fired = (TriggerData *) fcinfo->context;
	bool null;
	Datum stream;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_FOR_ROW(fired->tg_event) ||
		RelationGetRelid(fired->tg_relation) != extension_relation("stream"))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function can only be called as the trigger of dsqos.stream"));
	stream = heap_getattr(fired->tg_trigtuple,
						  get_attnum(RelationGetRelid(fired->tg_relation), "stream"),
						  RelationGetDescr(fired->tg_relation), &null);
	lock_for_restore();
	commit_note_add(DatumGetObjectId(stream),
					NOTE_CHANGED | NOTE_CREATED | NOTE_CHANNEL | NOTE_RECOUNT);
	return PointerGetDatum(NULL);
}
