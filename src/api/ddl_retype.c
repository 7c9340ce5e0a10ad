/*
 * ddl_retype.c
 *		Carries queries through ALTER TABLE ... ALTER COLUMN ... TYPE.
 *
 * Before the command, the queries that use the column, and all downstream of those, are locked and
 * described, and their dependencies on it are removed so that the server agrees.  After it, each is
 * defined again.  An ALTER TABLE that another event trigger runs in between leaves that to the
 * outer one.
 *
 * The table is locked first, so that the worker goes on while the command waits for producers.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_event_trigger.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "commands/tablecmds.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "parser/parse_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "api/ddl_dependents.h"
#include "api/ddl_retype.h"
#include "api/retype_query.h"
#include "catalog/store.h"
#include "catalog/stream_catalog.h"
#include "query/definition.h"
#include "query/dependencies.h"
#include "query/retype_view.h"
#include "view/convert_value.h"

typedef struct Affected
{
	QueryBefore before;
	List *upstream; /* the Affected views that it reads */
	bool stale;     /* a column that it uses has changed */
	bool visited;
} Affected;

typedef struct Retyping
{
	const AlterTableStmt *command;
	MemoryContext context;
	MemoryContextCallback on_reset;
	List *affected;
	bool same_columns; /* no table has gained or lost one */
} Retyping;

static Retyping *current;

static void
forget(void *unused)
{
	current = NULL;
}

/* If the command fails, its transaction or subtransaction takes the context with it. */
static void
begin(const AlterTableStmt *alter)
{
	Datum enabled = GetSysCacheOid1(EVENTTRIGGERNAME, Anum_pg_event_trigger_evtenabled,
									CStringGetDatum("dsqos_on_alter"));

	if (DatumGetChar(enabled) != TRIGGER_FIRES_ALWAYS)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("queries cannot follow a change of type without event trigger dsqos_on_alter"),
			errhint("Run ALTER EVENT TRIGGER dsqos_on_alter ENABLE ALWAYS."));

	MemoryContext context =
		AllocSetContextCreate(CurTransactionContext, "dsqos retyping", ALLOCSET_DEFAULT_SIZES);

	current = MemoryContextAlloc(context, sizeof(Retyping));
	*current = (Retyping){alter, context, {.func = forget}, NIL, true};
	MemoryContextRegisterResetCallback(context, &current->on_reset);
}

static Affected *
find_affected(int32 id)
{
	ListCell *cell;

	foreach (cell, current->affected)
		if (((Affected *) lfirst(cell))->before.id == id)
			return lfirst(cell);
	return NULL;
}

static List *
queries_using(Oid relation, AttrNumber column)
{
	List *queries = NIL;
	ListCell *cell;

	foreach (cell, dependencies_on(&(ObjectAddress){RelationRelationId, relation, column}))
		if (((Dependency *) lfirst(cell))->query)
			queries = lappend(queries, ((Dependency *) lfirst(cell))->query);
	return queries;
}

static Affected *
add_affected(const QueryDef *def)
{
	Affected *affected = find_affected(def->id);
	List *readers = NIL;
	ListCell *cell;

	check_stack_depth();
	if (affected)
		return affected;
	affected = palloc(sizeof(Affected));
	*affected = (Affected){.before = retype_query_prepare(def->id)};
	current->affected = lappend(current->affected, affected);
	foreach (cell,
			 OidIsValid(def->view) ? lcons_oid(def->view, list_copy(def->change_streams)) : NIL)
		readers = list_concat(readers, queries_using(lfirst_oid(cell), 0));
	foreach (cell, readers)
	{
		Affected *reader = add_affected(lfirst(cell));

		reader->upstream = list_append_unique_ptr(reader->upstream, affected);
	}
	return affected;
}

static void
mark_stale(List *ids)
{
	ListCell *cell;

	foreach (cell, ids)
		find_affected(lfirst_int(cell))->stale = true;
}

/* Migration tools write USING column::type, which does what the server would do without it. */
static bool
only_casts(const AlterTableCmd *command)
{
	const ColumnDef *definition = castNode(ColumnDef, command->def);
	const Node *using = definition->raw_default;
	Oid types[2];
	int32 typmods[2];

	if (using && IsA(using, TypeCast))
	{
		typenameTypeIdAndMod(NULL, definition->typeName, &types[0], &typmods[0]);
		typenameTypeIdAndMod(NULL, ((TypeCast *) using)->typeName, &types[1], &typmods[1]);
		if (types[0] != types[1] || (typmods[1] >= 0 && typmods[0] != typmods[1]))
			return false;
		using = ((TypeCast *) using)->arg;
	}
	return using == NULL || (IsA(using, ColumnRef) && equal(llast(((ColumnRef *) using)->fields),
															makeString(command->name)));
}

static void
check_change(const ObjectAddress *column, const AlterTableCmd *command, const QueryDef *def)
{
	ColumnDef *definition = castNode(ColumnDef, command->def);
	Oid type = typenameTypeId(NULL, definition->typeName);
	const char *hint = RETYPE_HINT;
	const char *cause;
	Oid old_type;
	int32 old_typmod;
	Oid old_collation;

	get_atttypetypmodcoll(column->objectId, (AttrNumber) column->objectSubId, &old_type,
						  &old_typmod, &old_collation);
	if (!types_are_akin(old_type, type))
		cause = psprintf("What a query stores cannot follow a change from %s to %s.",
						 format_type_be(old_type), format_type_be(type));
	else if (!only_casts(command))
	{
		cause = "USING cannot be applied to what a query stores.";
		hint = "Leave USING out, or first drop the query.";
	}
	else if (GetColumnDefCollation(NULL, definition, type) != old_collation)
	{
		cause = "The column would get another collation.";
		hint = "Name the one that it has with COLLATE, or first drop the query.";
	}
	else
		return;
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot alter the type of %s in that way because %s %s depends on it",
				   getObjectDescription(column, false),
				   OidIsValid(def->view) ? "continuous view" : "action", query_display_name(def)),
			errdetail("%s", cause), errhint("%s", hint));
}

static List *
commands_of(const AlterTableStmt *alter, AlterTableType type)
{
	List *commands = NIL;
	ListCell *cell;

	foreach (cell, alter->objtype == OBJECT_TABLE ? alter->cmds : NIL)
		if (lfirst_node(AlterTableCmd, cell)->subtype == type)
			commands = lappend(commands, lfirst(cell));
	return commands;
}

static void
prepare_column(const AlterTableStmt *alter, const AlterTableCmd *command, Oid table)
{
	AttrNumber attno = get_attnum(table, command->name);
	ListCell *cell;

	if (attno <= 0 || queries_using(table, attno) == NIL)
		return;
	definition_lock_all();
	if (current == NULL)
		begin(alter);

	MemoryContext caller = MemoryContextSwitchTo(current->context);

	foreach (cell, queries_using(table, attno))
	{
		check_change(&(ObjectAddress){RelationRelationId, table, attno}, command, lfirst(cell));
		add_affected(lfirst(cell));
	}
	MemoryContextSwitchTo(caller);
	mark_stale(release_column(table, attno));
}

/* Only dsqos changes the store and change streams. */
static bool
is_users_table(Oid table)
{
	char kind = get_rel_relkind(table);

	if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
		return false;

	const StreamDef *stream = stream_catalog_get(table);

	return get_rel_namespace(table) != store_namespace() &&
		   !(stream && OidIsValid(stream->changes_of));
}

static void
prepare_columns(const AlterTableStmt *alter, List *commands)
{
	ListCell *command;
	ListCell *cell;

	/* The lock is the one that the command takes next. */
	Oid table = RangeVarGetRelidExtended(alter->relation, AccessExclusiveLock, RVR_MISSING_OK,
										 RangeVarCallbackOwnsRelation, NULL);

	foreach (cell, OidIsValid(table) ? find_all_inheritors(table, AccessExclusiveLock, NULL) : NIL)
		foreach (command, commands)
			prepare_column(alter, lfirst(command), lfirst_oid(cell));
}

void
retype_before(const AlterTableStmt *alter)
{
	List *commands = commands_of(alter, AT_AlterColumnType);

	if ((commands == NIL && current == NULL) || !is_users_table(owned_relation(alter->relation)))
		return;
	if (commands != NIL)
		prepare_columns(alter, commands);
	if (current && (commands_of(alter, AT_AddColumn) || commands_of(alter, AT_DropColumn)))
		current->same_columns = false;
}

void
retype_held_rows(const AlterTableStmt *alter, Oid stream)
{
	List *columns = NIL;
	ListCell *cell;

	foreach (cell, commands_of(alter, AT_AlterColumnType))
		if (only_casts(lfirst(cell)))
			columns = lappend(columns, lfirst_node(AlterTableCmd, cell)->name);
	foreach (cell, columns != NIL ? query_catalog_reading(stream) : NIL)
		retype_query_held(lfirst(cell), stream, columns);
}

static void
follow(Affected *affected)
{
	ListCell *cell;

	check_stack_depth();
	if (affected->visited)
		return;
	affected->visited = true;
	foreach (cell, affected->upstream)
		follow(lfirst(cell));
	if (!affected->stale)
		return;
	affected->stale = false;
	mark_stale(retype_query(&affected->before, current->same_columns));
}

void
retype_after(const AlterTableStmt *alter)
{
	ListCell *cell;

	if (current == NULL || current->command != alter)
		return;
	foreach (cell, current->affected)
		follow(lfirst(cell));
	foreach (cell, current->affected)
		if (((Affected *) lfirst(cell))->stale)
			ereport(
				ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg(
					"cannot change the column's type under query %s, which depends on itself",
					query_display_name(query_catalog_get(((Affected *) lfirst(cell))->before.id))),
				errhint(RETYPE_HINT));
	MemoryContextDelete(current->context);
}
