/*
 * schema_restore.c
 *		Brings catalog rows and their copies in the schema into step, as a restore creates either.
 *
 * Where there is a row, the copy is made from it.  Where there is only a copy, a superuser's
 * restore makes the row, which gives way if the dump's own comes later (80_schema_dumps.sql).
 * That happens once the streams' triggers are created, since every relation exists by then.
 *
 * A query's copy is trusted, because only a superuser can write one.  A stream's can be written by
 * the table's owner, so it is checked like the arguments of dsqos.attach_stream().
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "commands/event_trigger.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "tcop/pquery.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "api/args.h"
#include "api/stream_options.h"
#include "api/stream_table.h"
#include "base/extension.h"
#include "base/identity.h"
#include "base/locks.h"
#include "catalog/query_catalog.h"
#include "catalog/schema_copy.h"
#include "catalog/stream_catalog.h"

static void
execute_as_catalog(const char *statement)
{
	Identity caller = identity_enter_catalog();

	SPI_connect();
	SPI_execute(statement, false, 0);
	SPI_finish();
	identity_leave(caller);
}

/* Waits for the jobs of a parallel restore that are loading these tables, or making rows too. */
static void
lock_catalog(void)
{
	execute_as_catalog(
		"LOCK dsqos.stream, dsqos.query, dsqos.query_source IN SHARE ROW EXCLUSIVE MODE");
}

static void
restore_query(int32 id)
{
	if (query_catalog_restore(id))
		execute_as_catalog(psprintf(
			"SELECT setval('dsqos.query_id', %d) FROM dsqos.query_id WHERE last_value <= %d", id,
			id));
}

/* A function that needs a primary key comes late in a dump, so the view may have no row yet. */
static void
check_change_stream(const StreamDef *stream)
{
	const QueryDef *view = query_catalog_by_view(stream->changes_of);

	if (view && !list_member_oid(view->change_streams, stream->stream))
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("\"%s\" is not a change stream of view \"%s\"", get_rel_name(stream->stream),
					   view->name),
				errhint("Drop it, and call dsqos.create_change_stream()."));
}

static void
restore_stream(Oid table, List *copy)
{
	CatalogRow *row = stream_row_default(table);
	ListCell *cell;

	if (!schema_copy_decode(copy, row))
		return;
	stream_table_check_kind(table);
	stream_options_check(row);
	lock_for_restore();
	foreach (cell, query_catalog_orphans())
		restore_query(((QueryDef *) lfirst(cell))->id);
	check_change_stream(stream_row_decode(row));
	stream_catalog_restore(row);
}

static void
follow_trigger(const CreateTrigStmt *create)
{
	if (strcmp(create->trigname, STREAM_TRIGGER) != 0)
		return;

	Oid table = RangeVarGetRelid(create->relation, NoLock, false);
	List *copy = schema_copy_in_trigger(table);

	/* The right TRIGGER must not be enough to leave a definition for a later restore. */
	require_table_owner(table);

	/* A dump of 0.1.0 has no copy.  Nor has the trigger that a call of create_stream() makes. */
	bool from_dump =
		copy != NIL || (ActivePortal && ActivePortal->commandTag == CMDTAG_CREATE_TRIGGER);

	if (superuser() && from_dump && !is_stream(table))
		lock_catalog();
	if (is_stream(table))
		stream_catalog_copy(table);
	else if (superuser() && copy != NIL)
		restore_stream(table, copy);
}

static bool
reads_a_stream(int32 id)
{
	const QueryDef *def = query_catalog_from_copy(id);
	ListCell *cell;

	foreach (cell, def ? def->sources : NIL)
		if (is_stream(lfirst_oid(cell)))
			return true;
	return false;
}

static void
follow_function(const CreateFunctionStmt *create)
{
	char *schema;
	char *name;

	DeconstructQualifiedName(create->funcname, &schema, &name);

	int32 id = schema && strcmp(schema, STORE_SCHEMA) == 0 ? query_id_in_name(name) : 0;

	if (id == 0 || !superuser())
		return;
	lock_catalog();
	if (query_catalog_get(id) != NULL)
		query_catalog_copy(id);
	else if (reads_a_stream(id))
		restore_query(id);
}

static bool
has_relation_named(const QueryDef *def, const char *name)
{
	ListCell *cell;

	foreach (cell, lappend_oid(list_concat(query_outputs(def), def->sources), def->view))
	{
		const char *own = get_rel_name(lfirst_oid(cell));

		if (own && strcmp(own, name) == 0)
			return true;
	}
	return false;
}

/* name is that of the relation that was renamed or moved, or NULL if it may be any. */
static void
follow_new_name(const char *name)
{
	ListCell *cell;
	ListCell *stream;

	foreach (cell, query_catalog_all())
	{
		const QueryDef *def = lfirst(cell);

		if (name && !has_relation_named(def, name))
			continue;
		foreach (stream, def->change_streams)
			stream_catalog_copy(lfirst_oid(stream));
		query_catalog_copy(def->id);
	}
}

static void
follow_rename(const RenameStmt *rename)
{
	if (rename->renameType == OBJECT_SCHEMA)
		follow_new_name(NULL);
	else if (rename->relation != NULL && rename->subname == NULL)
		follow_new_name(rename->newname);
}

/* pg_restore --disable-triggers would otherwise load each definition beside the schema's. */
static void
keep_catalog_triggers(const AlterTableStmt *alter)
{
	static const char *const triggers[] = {"gives_way", "copied", "restored"};
	AlterTableType type = linitial_node(AlterTableCmd, alter->cmds)->subtype;

	if (type != AT_DisableTrigAll && type != AT_EnableTrigAll)
		return;

	Oid table = RangeVarGetRelid(alter->relation, NoLock, true);

	if (!OidIsValid(table) || table != extension_relation(alter->relation->relname))
		return;
	for (size_t i = 0; i < lengthof(triggers); i++)
		if (OidIsValid(get_trigger_oid(table, triggers[i], true)))
			execute_as_catalog(psprintf("ALTER TABLE dsqos.%s ENABLE ALWAYS TRIGGER %s",
										quote_identifier(alter->relation->relname), triggers[i]));
}

PG_FUNCTION_INFO_V1(dsqos_follow_schema);
Datum
dsqos_follow_schema(PG_FUNCTION_ARGS)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function can only be called as an event trigger"));

	Node *command = ((EventTriggerData *) fcinfo->context)->parsetree;

	if (IsBinaryUpgrade || !OidIsValid(extension_relation("stream")))
		PG_RETURN_VOID();
	if (IsA(command, CreateTrigStmt))
		follow_trigger((CreateTrigStmt *) command);
	else if (IsA(command, CreateFunctionStmt))
		follow_function((CreateFunctionStmt *) command);
	else if (IsA(command, RenameStmt))
		follow_rename((RenameStmt *) command);
	else if (IsA(command, AlterObjectSchemaStmt))
	{
		const RangeVar *moved = ((AlterObjectSchemaStmt *) command)->relation;

		follow_new_name(moved ? moved->relname : NULL);
	}
	else if (IsA(command, AlterTableStmt))
		keep_catalog_triggers((AlterTableStmt *) command);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(dsqos_copy_definition);
Datum
dsqos_copy_definition(PG_FUNCTION_ARGS)
{
	TriggerData *fired = (TriggerData *) fcinfo->context;
	Oid table = CALLED_AS_TRIGGER(fcinfo) && TRIGGER_FIRED_FOR_ROW(fired->tg_event)
					? RelationGetRelid(fired->tg_relation)
					: InvalidOid;
	bool of_stream = table == extension_relation("stream");
	bool null;

	if (!OidIsValid(table) || (!of_stream && table != extension_relation("query")))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function can only be called as a trigger of dsqos's own tables"));

	Datum key = heap_getattr(fired->tg_trigtuple, get_attnum(table, of_stream ? "stream" : "id"),
							 RelationGetDescr(fired->tg_relation), &null);

	if (of_stream)
		stream_catalog_copy(DatumGetObjectId(key));
	else
		query_catalog_copy(DatumGetInt32(key));
	return PointerGetDatum(NULL);
}

/* Exists only while the extension's script runs. */
PG_FUNCTION_INFO_V1(dsqos_copy_definitions);
Datum
dsqos_copy_definitions(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	foreach (cell, stream_catalog_oids())
		stream_catalog_copy(lfirst_oid(cell));
	follow_new_name(NULL);
	PG_RETURN_VOID();
}
