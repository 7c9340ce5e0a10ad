/*
 * capture_events.c
 *		Keeps captures right through ordinary DDL, by event triggers.
 *
 * A partition that comes or goes fires no row trigger, so a signed stream is sent its rows here:
 * after ATTACH and DETACH, which hold its lock by then, and before DROP, which takes them away.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_namespace.h"
#include "commands/event_trigger.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "api/capture.h"
#include "api/capture_backfill.h"
#include "api/capture_columns.h"
#include "base/identity.h"
#include "compat.h"
#include "stream/capture_writer.h"

static Oid
find_table(const RangeVar *name)
{
	return name ? RangeVarGetRelid(name, NoLock, true) : InvalidOid;
}

static List *
captures_under(Oid table)
{
	List *captures = NIL;
	ListCell *cell;

	foreach (cell, find_all_inheritors(table, NoLock, NULL))
		captures = list_concat(captures, captures_on(lfirst_oid(cell)));
	return captures;
}

/* A change to a composite type reaches the tables that are OF it. */
static List *
captures_altered_with(Oid relid)
{
	List *captures = NIL;
	ListCell *cell;

	if (get_rel_relkind(relid) != RELKIND_COMPOSITE_TYPE)
		return captures_under(relid);
	foreach (cell, captures_all())
		if (GetSysCacheOid1(RELOID, Anum_pg_class_reloftype,
							ObjectIdGetDatum(((Capture *) lfirst(cell))->table)) ==
			get_rel_type_id(relid))
			captures = lappend(captures, lfirst(cell));
	return captures;
}

/* The table may be a source, a stream or neither. */
static void
warn_if_out_of_reach(Oid table)
{
	ListCell *cell;

	foreach (cell, list_concat(captures_on(table), captures_feeding(table)))
		if (!((Capture *) lfirst(cell))->is_clone)
			capture_check_reach(lfirst(cell), WARNING);
}

static void
warn_of_uncaptured(const Capture *capture, Oid table, const char *hint)
{
	ereport(WARNING,
			errmsg("stream \"%s\" does not get the rows of table \"%s\"",
				   get_rel_name(capture->stream), get_rel_name(table)),
			errhint("%s", hint));
}

static void
warn_of_child(Oid parent, Oid child)
{
	ListCell *cell;

	foreach (cell, captures_on(parent))
		warn_of_uncaptured(lfirst(cell), child,
						   "Capture a child by itself, or make it a partition.");
}

static bool
may_have_rows(Oid relid)
{
	Relation table = table_open(relid, AccessShareLock);
	bool any = table->rd_rel->relkind == RELKIND_RELATION && RelationGetNumberOfBlocks(table) > 0;

	table_close(table, NoLock);
	return any;
}

/* sign is 1 for a partition that has come, and -1 for one that has been detached. */
static void
follow_partition(Oid parent, Oid partition, int sign)
{
	List *captures = captures_on(parent);
	ListCell *table;
	ListCell *cell;

	if (captures != NIL && sign < 0)
		capture_drop_clones(partition);
	foreach (table, captures ? find_all_inheritors(partition, ShareRowExclusiveLock, NULL) : NIL)
	{
		capture_settle_truncate(lfirst_oid(table));
		foreach (cell, captures)
		{
			const Capture *capture = lfirst(cell);

			if (sign > 0)
				capture_warn_if_unlogged(capture, lfirst_oid(table));
			if (!may_have_rows(lfirst_oid(table)))
				continue;
			capture_note_reshaped();
			if (capture->is_signed)
				capture_write_all(capture, lfirst_oid(table), sign);
			else if (sign > 0)
				warn_of_uncaptured(
					capture, lfirst_oid(table),
					"It gets only those inserted from now on. Feed the others to its "
					"queries with dsqos.backfill(), unless they have had them.");
		}
	}
}

static void
follow_create(const CreateStmt *create)
{
	ListCell *cell;

	foreach (cell, create->inhRelations)
	{
		Oid parent = find_table(lfirst(cell));
		Oid table = captures_on(parent) == NIL
						? InvalidOid
						: get_relname_relid(create->relation->relname,
											RangeVarGetCreationNamespace(create->relation));

		if (OidIsValid(table) && create->partbound == NULL)
			warn_of_child(parent, table);

		/* IF NOT EXISTS may have found the table there. */
		else if (OidIsValid(table) && !may_have_rows(table))
			follow_partition(parent, table, 1);
	}
}

static void
settle_all(void)
{
	ListCell *cell;

	foreach (cell, captures_all())
		capture_settle_truncate(((Capture *) lfirst(cell))->table);
}

/* ENABLE TRIGGER ALL would leave it blind to logical replication. */
static void
fire_always(Oid table, const char *trigger)
{
	char *name = quote_qualified_identifier(get_namespace_name(get_rel_namespace(table)),
											get_rel_name(table));

	SPI_connect();
	SPI_execute(
		psprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER %s", name, quote_identifier(trigger)), false,
		0);
	SPI_finish();
}

static void
follow_enabling(Oid table, const char *trigger)
{
	ListCell *cell;

	foreach (cell, captures_on(table))
	{
		const Capture *capture = lfirst(cell);

		if (capture->enabled == TRIGGER_FIRES_ON_ORIGIN)
			fire_always(table, capture->trigger_name);
	}
	if ((trigger == NULL || strcmp(trigger, TRUNCATE_TRIGGER) == 0) &&
		OidIsValid(get_trigger_oid(table, TRUNCATE_TRIGGER, true)))
		fire_always(table, TRUNCATE_TRIGGER);
}

/* Not refused, because loaders of fixtures and of dumps disable all triggers of all tables. */
static void
warn_of_disabling(Oid table, const char *trigger)
{
	ListCell *cell;

	foreach (cell, captures_on(table))
	{
		const Capture *capture = lfirst(cell);

		if (trigger == NULL || strcmp(trigger, capture->trigger_name) == 0 ||
			(capture->is_signed && strcmp(trigger, TRUNCATE_TRIGGER) == 0))
			ereport(
				WARNING,
				errmsg("stream \"%s\" misses changes to table \"%s\" while its trigger is disabled",
					   get_rel_name(capture->stream), get_rel_name(table)));
	}
}

static void
follow_subcommand(Oid table, const AlterTableCmd *command)
{
	ListCell *cell;

	switch (command->subtype)
	{
		case AT_AttachPartition:
		case AT_DetachPartition:
		case AT_DetachPartitionFinalize:
			follow_partition(table, find_table(castNode(PartitionCmd, command->def)->name),
							 command->subtype == AT_AttachPartition ? 1 : -1);
			break;
		case AT_AddInherit:
			warn_of_child(find_table((RangeVar *) command->def), table);
			break;
		case AT_ChangeOwner:
			warn_if_out_of_reach(table);
			break;
		case AT_SetUnLogged:
			foreach (cell, captures_on(table))
				capture_warn_if_unlogged(lfirst(cell), table);
			break;
		case AT_EnableTrig:
		case AT_EnableTrigAll:
		case AT_EnableTrigUser:
			follow_enabling(table, command->name);
			break;
		case AT_DisableTrig:
		case AT_DisableTrigAll:
		case AT_DisableTrigUser:
		case AT_EnableReplicaTrig:
			warn_of_disabling(table, command->name);
			break;
		default:
			break;
	}
}

static bool
may_rewrite(const AlterTableStmt *alter)
{
	ListCell *cell;

	foreach (cell, alter->cmds)
	{
		AlterTableType type = lfirst_node(AlterTableCmd, cell)->subtype;

		if (type == AT_AddColumn || type == AT_AlterColumnType || type == AT_SetLogged ||
			type == AT_SetUnLogged || type == AT_SetAccessMethod ||
			compat_sets_expression(lfirst_node(AlterTableCmd, cell)))
			return true;
	}
	return false;
}

static void
follow_alter(const AlterTableStmt *alter)
{
	Oid table = find_table(alter->relation);
	ListCell *cell;

	if (!OidIsValid(table))
		return;
	capture_guard_stream(table, (const Node *) alter);
	foreach (cell, captures_altered_with(table))
	{
		if (may_rewrite(alter))
			capture_note_reshaped();
		capture_follow_alter(lfirst(cell), alter);
	}
	foreach (cell, alter->cmds)
		follow_subcommand(table, lfirst(cell));
}

static void
follow_rename(const RenameStmt *rename)
{
	Oid table = rename->renameType == OBJECT_COLUMN || rename->renameType == OBJECT_ATTRIBUTE
					? find_table(rename->relation)
					: InvalidOid;
	ListCell *cell;

	if (!OidIsValid(table))
		return;
	capture_guard_stream(table, (const Node *) rename);
	foreach (cell, captures_altered_with(table))
		if (!((Capture *) lfirst(cell))->is_clone)
			capture_follow_rename(lfirst(cell), rename);
}

/* Some migrations rename a table in order to put a copy in its place. */
static void
follow_table_rename(const RenameStmt *rename)
{
	RangeVar *renamed = makeRangeVar(rename->relation->schemaname, rename->newname, -1);
	ListCell *cell;

	foreach (cell, captures_on(find_table(renamed)))
		if (!((Capture *) lfirst(cell))->is_clone)
			ereport(
				NOTICE,
				errmsg(
					"stream \"%s\" goes on capturing \"%s\", and not a table that takes its old name",
					get_rel_name(((Capture *) lfirst(cell))->stream), rename->newname));
}

static void
follow_move(const AlterObjectSchemaStmt *move)
{
	Oid table = move->relation ? get_relname_relid(move->relation->relname,
												   get_namespace_oid(move->newschema, true))
							   : InvalidOid;

	if (OidIsValid(table))
		warn_if_out_of_reach(table);
}

/* InvalidOid if the object has gone. */
static Oid
owner_in(int cache, Oid object, AttrNumber column)
{
	return GetSysCacheOid1(cache, column, ObjectIdGetDatum(object));
}

/* Whether the command names the table, its schema or its owner, and the user has the right. */
static bool
is_named(const Node *command, Oid table)
{
	Oid schema = get_rel_namespace(table);
	Oid owner = owner_in(RELOID, table, Anum_pg_class_relowner);
	Oid schema_owner = owner_in(NAMESPACEOID, schema, Anum_pg_namespace_nspowner);
	ListCell *cell;

	if (!OidIsValid(schema_owner) ||
		!(has_privs_of_role(GetUserId(), owner) || has_privs_of_role(GetUserId(), schema_owner)))
		return false;
	if (IsA(command, DropOwnedStmt))
	{
		foreach (cell, ((const DropOwnedStmt *) command)->roles)
		{
			Oid role = get_rolespec_oid(lfirst(cell), false);

			if (role == owner || role == schema_owner)
				return true;
		}
		return false;
	}

	const DropStmt *drop = (const DropStmt *) command;

	foreach (cell, drop->objects)
		if (drop->removeType == OBJECT_SCHEMA
				? get_namespace_oid(strVal(lfirst(cell)), true) == schema
				: find_table(makeRangeVarFromNameList(lfirst(cell))) == table)
			return true;
	return false;
}

static bool
is_doomed(const Node *command, Oid table)
{
	ListCell *cell;

	foreach (cell, get_partition_ancestors(table))
		if (is_named(command, lfirst_oid(cell)))
			return true;
	return is_named(command, table);
}

/* The captures that a DROP may touch.  DROP TABLE is common, and looks only at what it names. */
static List *
captures_at_risk(const Node *command)
{
	List *captures = NIL;
	List *seen = NIL;
	ListCell *name;
	ListCell *cell;

	if (!IsA(command, DropStmt) || ((const DropStmt *) command)->removeType != OBJECT_TABLE)
		return captures_all();
	foreach (name, ((const DropStmt *) command)->objects)
	{
		Oid table = find_table(makeRangeVarFromNameList(lfirst(name)));

		if (!OidIsValid(table) || !is_named(command, table))
			continue;
		capture_lock_source(table);

		/* These are the server's locks, in its order.  They also fix the set of partitions. */
		if (get_rel_relispartition(table) && captures_on(table) != NIL)
		{
			LockRelationOid(get_partition_parent(table, true), AccessExclusiveLock);
			LockRelationOid(table, AccessExclusiveLock);
		}
		foreach (cell, captures_under(table))
			if (!list_member_oid(seen, ((Capture *) lfirst(cell))->trigger))
			{
				seen = lappend_oid(seen, ((Capture *) lfirst(cell))->trigger);
				captures = lappend(captures, lfirst(cell));
			}
	}
	return captures;
}

static void
before_drop(const Node *command)
{
	ListCell *cell;

	foreach (cell, captures_at_risk(command))
	{
		const Capture *capture = lfirst(cell);

		if (!capture->is_clone && is_named(command, capture->stream))
			capture_lock_source(capture->stream);
		else if (!capture->is_clone && is_doomed(command, capture->table))
			ereport(
				WARNING,
				errmsg("stream \"%s\" gets no more rows once table \"%s\" is dropped",
					   get_rel_name(capture->stream), get_rel_name(capture->table)),
				errdetail("Its queries keep their results."),
				errhint("If another table takes its place, drop the stream and capture that one."));
		if (!capture->is_clone || !is_doomed(command, capture->table) ||
			is_named(command, capture->stream))
			continue;

		const Capture *whole = capture_into(capture->stream);

		if (whole == NULL || is_doomed(command, whole->table))
			continue;
		capture_note_reshaped();
		LockRelationOid(capture->table, AccessExclusiveLock);
		if (capture->is_signed)
			capture_write_all(capture, capture->table, -1);
	}
}

/* Those that are still there. */
static List *
tables_that_lost_triggers(void)
{
	MemoryContext caller = CurrentMemoryContext;
	Identity previous = identity_enter_catalog();
	List *tables = NIL;
	bool null;

	SPI_connect();
	SPI_execute("SELECT to_regclass(format('%I.%I', address_names[1], address_names[2])) "
				"FROM pg_event_trigger_dropped_objects() WHERE object_type = 'trigger' "
				"AND NOT is_temporary AND starts_with(address_names[3], 'dsqos_')",
				true, 0);
	MemoryContextSwitchTo(caller);
	for (uint64 i = 0; i < SPI_processed; i++)
	{
		Datum table = SPI_getbinval(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 1, &null);

		if (!null)
			tables = lappend_oid(tables, DatumGetObjectId(table));
	}
	SPI_finish();
	identity_leave(previous);
	return tables;
}

static bool
drops_by_name(const Node *command, const char *column)
{
	ListCell *cell;

	foreach (cell, IsA(command, AlterTableStmt) ? ((const AlterTableStmt *) command)->cmds : NIL)
		if (lfirst_node(AlterTableCmd, cell)->subtype == AT_DropColumn &&
			strcmp(lfirst_node(AlterTableCmd, cell)->name, column) == 0)
			return true;
	return false;
}

/* A column also goes with its domain, or with what it is generated from. */
static void
follow_cascades(const Node *command)
{
	Identity previous = identity_enter_catalog();
	ListCell *cell;
	bool null;

	SPI_connect();
	SPI_execute("SELECT objid, address_names[3] FROM pg_event_trigger_dropped_objects() "
				"WHERE object_type = 'table column' AND NOT is_temporary",
				true, 0);
	identity_leave(previous);

	SPITupleTable *dropped = SPI_tuptable;

	for (uint64 i = 0; i < dropped->numvals; i++)
	{
		Oid table = DatumGetObjectId(SPI_getbinval(dropped->vals[i], dropped->tupdesc, 1, &null));
		char *column = SPI_getvalue(dropped->vals[i], dropped->tupdesc, 2);

		foreach (cell, drops_by_name(command, column) ? NIL : captures_on(table))
			if (!((Capture *) lfirst(cell))->is_clone)
				capture_follow_cascade(lfirst(cell), column);
	}
	SPI_finish();
}

static void
after_drop(const Node *command)
{
	ListCell *cell;

	follow_cascades(command);

	/* A dump turns check_function_bodies off, and with --clean drops each trigger by itself. */
	if (!check_function_bodies && IsA(command, DropStmt) &&
		((const DropStmt *) command)->removeType == OBJECT_TRIGGER)
		return;
	foreach (cell, tables_that_lost_triggers())
		if (capture_settle_truncate(lfirst_oid(cell)))
			ereport(NOTICE,
					errmsg("trigger " TRUNCATE_TRIGGER " stays on table \"%s\", because a signed "
						   "stream needs it",
						   get_rel_name(lfirst_oid(cell))));
}

PG_FUNCTION_INFO_V1(dsqos_capture_ddl);
Datum
dsqos_capture_ddl(PG_FUNCTION_ARGS)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function can only be called as an event trigger"));

	const EventTriggerData *event = (EventTriggerData *) fcinfo->context;
	Node *command = event->parsetree;

	if (IsBinaryUpgrade)
		PG_RETURN_VOID();

	/* DETACH PARTITION CONCURRENTLY ends with no snapshot. */
	PushActiveSnapshot(GetTransactionSnapshot());
	if (strcmp(event->event, "ddl_command_start") == 0)
		before_drop(command);
	else if (strcmp(event->event, "sql_drop") == 0)
		after_drop(command);
	else if (IsA(command, AlterTableStmt))
		follow_alter((AlterTableStmt *) command);
	else if (IsA(command, AlterObjectSchemaStmt))
		follow_move((AlterObjectSchemaStmt *) command);
	else if (IsA(command, RenameStmt) && ((RenameStmt *) command)->renameType == OBJECT_TABLE)
		follow_table_rename((RenameStmt *) command);
	else if (IsA(command, RenameStmt))
		follow_rename((RenameStmt *) command);
	else if (IsA(command, CreateStmt))
		follow_create((CreateStmt *) command);
	else if (IsA(command, CreateSchemaStmt) && ((CreateSchemaStmt *) command)->schemaElts != NIL)
		settle_all();
	PopActiveSnapshot();
	CommandCounterIncrement();
	PG_RETURN_VOID();
}
