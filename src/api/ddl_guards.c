/*
 * ddl_guards.c
 *		Refuses, by an event trigger, the DDL that would quietly break a stream or a query.
 *
 * It judges the command and not the state, so a fault that is already there blocks nothing.  It
 * runs before every user's commands: it looks up only the names in them, and locks no table.
 * What gets past it, in a race or a restore, dsqos.health() reports.
 */
#include "postgres.h"

#include "catalog/index.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "commands/event_trigger.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "api/ddl_dependents.h"
#include "api/ddl_retype.h"
#include "api/publications.h"
#include "api/stream_table.h"
#include "base/extension.h"
#include "catalog/store.h"
#include "catalog/stream_catalog.h"
#include "query/view_readers.h"
#include "rewrite/unseen.h"
#include "view/change_writer.h"

#define PART_HINT "Leave it in place, and exclude it from what a migration tool compares."

/* dsqos changes the store in restricted operations only. */
static void
guard_store_name(const char *schema, const char *name)
{
	if (schema != NULL && strcmp(schema, STORE_SCHEMA) == 0 && !InSecurityRestrictedOperation())
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot change %s.%s, which is part of a query", schema, name),
				errhint("Use dsqos.alter_query() or dsqos.drop_query()."));
}

static void
guard_store(Oid relation)
{
	if (OidIsValid(relation))
		guard_store_name(get_namespace_name(get_rel_namespace(relation)), get_rel_name(relation));
}

static void
guard_store_function(List *qualified_name)
{
	char *schema;
	char *name;

	DeconstructQualifiedName(qualified_name, &schema, &name);
	guard_store_name(schema, name);
}

static void
guard_view(Oid view)
{
	guard_store(view);
	if (OidIsValid(view) && query_catalog_by_view(view) != NULL)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot replace continuous view \"%s\"", get_rel_name(view)),
				errdetail("It would no longer show its query's results."),
				errhint("Give it new SQL with dsqos.alter_query()."));
}

/* CREATE OR REPLACE looks only in the schema in which it would create. */
static Oid
replaced_view(const RangeVar *name)
{
	RangeVar *qualified = copyObjectImpl(name);

	if (name->relpersistence == RELPERSISTENCE_TEMP)
		return InvalidOid;
	if (name->schemaname == NULL)
		qualified->schemaname = get_namespace_name(RangeVarGetCreationNamespace(name));
	return owned_relation(qualified);
}

/* created has the names of the tables that the same command makes, which may hide a stream's. */
static void
guard_foreign_keys(Node *element, List *created)
{
	ListCell *cell;

	if (IsA(element, ColumnDef))
		foreach (cell, ((ColumnDef *) element)->constraints)
			guard_foreign_keys(lfirst(cell), created);
	if (!IsA(element, Constraint) || ((Constraint *) element)->contype != CONSTR_FOREIGN)
		return;

	RangeVar *name = ((Constraint *) element)->pktable;

	if (name->schemaname == NULL && list_member(created, makeString(name->relname)))
		return;

	Oid table = RangeVarGetRelid(name, NoLock, true);

	foreach (cell, streams_in_tree(table))
		if (lfirst_oid(cell) == table || get_rel_relkind(table) == RELKIND_PARTITIONED_TABLE)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("a foreign key cannot refer to stream \"%s\"",
						   get_rel_name(lfirst_oid(cell))),
					errdetail("A stream's rows are deleted as they are processed."),
					errhint("Refer to a table that an action fills."));
}

static void
guard_parent(const RangeVar *name)
{
	Oid parent = owned_relation(name);

	guard_store(parent);
	if (OidIsValid(parent) && is_stream(parent))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a table cannot inherit from stream \"%s\"", get_rel_name(parent)),
				errdetail("Its rows would show in the stream, and never be processed."),
				errhint("Copy the columns with LIKE."));
}

static void
guard_new_child(Oid child, Oid parent)
{
	List *streams = OidIsValid(parent) ? streams_in_tree(child) : NIL;

	if (streams != NIL)
		stream_table_check_parent(linitial_oid(streams), parent);
}

static void
guard_new_tables(List *statements)
{
	List *created = NIL;
	ListCell *statement;
	ListCell *cell;

	foreach (statement, statements)
	{
		CreateStmt *create = lfirst(statement);

		if (!IsA(create, CreateStmt) && !IsA(create, CreateForeignTableStmt))
			continue;
		foreach (cell, create->inhRelations)
			if (lfirst_node(RangeVar, cell)->schemaname != NULL ||
				!list_member(created, makeString(lfirst_node(RangeVar, cell)->relname)))
				guard_parent(lfirst(cell));
		created = lappend(created, makeString(create->relation->relname));
		foreach (cell, create->tableElts)
			guard_foreign_keys(lfirst(cell), created);
	}
}

static void
guard_change_stream(Oid table)
{
	const StreamDef *stream = OidIsValid(table) ? stream_catalog_get(table) : NULL;

	if (stream && OidIsValid(stream->changes_of))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("change stream \"%s\" has the columns of view \"%s\"", get_rel_name(table),
					   get_rel_name(stream->changes_of)),
				errhint("Change the view's columns with dsqos.alter_query()."));
}

static void
guard_alteration(Oid table, const AlterTableCmd *command)
{
	switch (command->subtype)
	{
		case AT_AddColumn:
			guard_store(table);
			guard_change_stream(table);
			guard_foreign_keys(command->def, NIL);
			break;
		case AT_AddConstraint:
			guard_foreign_keys(command->def, NIL);
			break;
		case AT_DropColumn:
		case AT_AlterColumnType:
			guard_store(table);
			guard_change_stream(table);
			dependents_check_column(table, command);
			break;
		case AT_SetUnLogged:
		case AT_EnableRowSecurity:
			guard_store(table);
			break;
		case AT_AddInherit:
			guard_parent((RangeVar *) command->def);
			guard_new_child(table, owned_relation((RangeVar *) command->def));
			break;
		case AT_AttachPartition:
			guard_new_child(owned_relation(((PartitionCmd *) command->def)->name), table);
			break;
		default:
			break;
	}
}

static void
guard_trigger(const RangeVar *table_name, const char *trigger)
{
	Oid table = strcmp(trigger, STREAM_TRIGGER) == 0 ? owned_relation(table_name) : InvalidOid;

	if (OidIsValid(table) && is_stream(table))
		ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg("stream \"%s\" needs its trigger %s as it is", get_rel_name(table), trigger),
				errdetail("It tells the worker of updated and deleted rows."), errhint(PART_HINT));
}

static void
guard_indexes(List *names)
{
	List *doomed = NIL;
	ListCell *cell;

	foreach (cell, names)
		doomed = lappend_oid(doomed, owned_relation(makeRangeVarFromNameList(lfirst(cell))));
	foreach (cell, doomed)
	{
		Oid table = IndexGetRelation(lfirst_oid(cell), true);
		List *working = OidIsValid(table) && is_stream(table) ? stream_table_indexes(table) : NIL;

		guard_store(lfirst_oid(cell));
		if (list_member_oid(working, lfirst_oid(cell)) &&
			list_difference_oid(working, doomed) == NIL)
			ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
					errmsg("cannot drop index \"%s\" because stream \"%s\" needs it",
						   get_rel_name(lfirst_oid(cell)), get_rel_name(table)),
					errdetail("It tells the worker of new rows."), errhint(PART_HINT));
	}
}

static void
guard_views_with_readers(List *names)
{
	List *doomed = NIL;
	ListCell *cell;

	foreach (cell, names)
		doomed = lappend_oid(doomed, owned_relation(makeRangeVarFromNameList(lfirst(cell))));
	foreach (cell, doomed)
	{
		const QueryDef *def =
			OidIsValid(lfirst_oid(cell)) ? query_catalog_by_view(lfirst_oid(cell)) : NULL;

		if (def)
			view_refuse_drop_if_read(def, doomed);
	}
}

static void
guard_drop(const DropStmt *drop)
{
	ListCell *cell;

	if (drop->removeType == OBJECT_INDEX)
		guard_indexes(drop->objects);
	if (drop->removeType == OBJECT_VIEW && drop->behavior == DROP_RESTRICT)
		guard_views_with_readers(drop->objects);
	foreach (cell, drop->objects)
	{
		List *name = lfirst(cell);

		if (drop->removeType == OBJECT_TABLE)
			guard_store(owned_relation(makeRangeVarFromNameList(name)));
		else if (drop->removeType == OBJECT_TRIGGER)
			guard_trigger(
				makeRangeVarFromNameList(list_truncate(list_copy(name), list_length(name) - 1)),
				strVal(llast(name)));
	}
	dependents_check_drop(drop);
}

static void
guard_move(const RangeVar *relation, ObjectType type, Node *object)
{
	guard_store(owned_relation(relation));
	if (type == OBJECT_FUNCTION || type == OBJECT_ROUTINE)
		guard_store_function(castNode(ObjectWithArgs, object)->objname);
}

static void
guard(Node *command)
{
	ListCell *cell;

	if (IsA(command, DropStmt))
		guard_drop((DropStmt *) command);
	else if (IsA(command, CreateStmt) || IsA(command, CreateForeignTableStmt))
		guard_new_tables(list_make1(command));
	else if (IsA(command, CreateSchemaStmt))
		guard_new_tables(((CreateSchemaStmt *) command)->schemaElts);
	else if (IsA(command, AlterTableStmt))
	{
		Oid table = owned_relation(((AlterTableStmt *) command)->relation);

		foreach (cell, OidIsValid(table) ? ((AlterTableStmt *) command)->cmds : NIL)
			guard_alteration(table, lfirst(cell));
	}
	else if (IsA(command, ViewStmt) && ((ViewStmt *) command)->replace)
		guard_view(replaced_view(((ViewStmt *) command)->view));
	else if (IsA(command, RuleStmt) && ((RuleStmt *) command)->event == CMD_SELECT)
		guard_view(owned_relation(((RuleStmt *) command)->relation));
	else if (IsA(command, CreateTrigStmt) && ((CreateTrigStmt *) command)->replace)
		guard_trigger(((CreateTrigStmt *) command)->relation,
					  ((CreateTrigStmt *) command)->trigname);
	else if (IsA(command, CreateFunctionStmt))
		guard_store_function(((CreateFunctionStmt *) command)->funcname);
	else if (IsA(command, RenameStmt))
	{
		RenameStmt *rename = (RenameStmt *) command;

		guard_move(rename->relation, rename->renameType, rename->object);
		if (rename->renameType == OBJECT_COLUMN && is_change_column(rename->subname))
			guard_change_stream(owned_relation(rename->relation));
		if (rename->renameType == OBJECT_TRIGGER)
			guard_trigger(rename->relation, rename->subname);
	}
	else if (IsA(command, AlterObjectSchemaStmt))
	{
		AlterObjectSchemaStmt *move = (AlterObjectSchemaStmt *) command;

		guard_move(move->relation, move->objectType, move->object);
	}
}

/* Fires before most commands, and after those that change a publication. */
PG_FUNCTION_INFO_V1(dsqos_guard_ddl);
Datum
dsqos_guard_ddl(PG_FUNCTION_ARGS)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function can only be called as an event trigger"));

	EventTriggerData *event = (EventTriggerData *) fcinfo->context;

	if (IsBinaryUpgrade || !OidIsValid(extension_relation("stream")))
		PG_RETURN_VOID();
	if (IsA(event->parsetree, AlterTableStmt))
		retype_before((AlterTableStmt *) event->parsetree);

	/* Every dump and every extension's script turns check_function_bodies off. */
	if (!check_function_bodies)
		PG_RETURN_VOID();
	if (strcmp(event->event, "ddl_command_start") == 0)
		guard(event->parsetree);
	else
		publications_warn();
	PG_RETURN_VOID();
}
