/*
 * capture_columns.c
 *		Gives a capture's stream the columns and the owner of its source, and keeps them so.
 *
 * The stream is changed by ordinary ALTER TABLE, so its options and queries follow or object.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parser.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"
#include "utils/typcache.h"

#include "api/capture_columns.h"
#include "base/identity.h"
#include "base/subtransaction.h"
#include "compat.h"

/* The stream on which run_alter() is at work. */
static Oid following = InvalidOid;

typedef struct Alteration
{
	Oid stream;
	char *action;
	Node *conversion; /* the raw USING of a change of type, or NULL */
} Alteration;

static void
explain_alter(void *stream)
{
	errposition(0);
	errcontext("making the same change to stream \"%s\", which captures the table",
			   (const char *) stream);
}

static void
run_alter(void *argument)
{
	const Alteration *alteration = argument;
	char *name = get_rel_name(alteration->stream);
	char *schema = get_namespace_name(get_rel_namespace(alteration->stream));
	char *sql =
		psprintf("ALTER TABLE %s %s", quote_qualified_identifier(schema, name), alteration->action);
	ErrorContextCallback context = {error_context_stack, explain_alter, name};
	PlannedStmt *plan = makeNode(PlannedStmt);
	Oid outer = following;

	plan->commandType = CMD_UTILITY;
	plan->utilityStmt = linitial_node(RawStmt, raw_parser(sql, RAW_PARSE_DEFAULT))->stmt;
	if (alteration->conversion)
	{
		AlterTableCmd *command = linitial(castNode(AlterTableStmt, plan->utilityStmt)->cmds);

		castNode(ColumnDef, command->def)->raw_default = copyObject(alteration->conversion);
	}
	error_context_stack = &context;
	following = alteration->stream;
	PG_TRY();
	{
		ProcessUtility(plan, sql, false, PROCESS_UTILITY_QUERY, NULL, NULL, None_Receiver, NULL);
	}
	PG_FINALLY();
	{
		following = outer;
	}
	PG_END_TRY();
	error_context_stack = context.previous;
	CommandCounterIncrement();
}

static void
alter_stream(Oid stream, char *action)
{
	run_alter(&(Alteration){stream, action, NULL});
}

static char *
type_in_stream(Oid source, const char *column)
{
	Oid type;
	int32 typmod;
	Oid collation;

	get_atttypetypmodcoll(source, get_attnum(source, column), &type, &typmod, &collation);
	type = getBaseTypeAndTypmod(type, &typmod);

	char *name = format_type_with_typemod(type, typmod);

	return collation == get_typcollation(type)
			   ? name
			   : psprintf("%s COLLATE %s", name, generate_collation_name(collation));
}

static List *
column_names(Oid source, bool is_signed)
{
	TupleDesc desc = lookup_rowtype_tupdesc_copy(get_rel_type_id(source), -1);
	List *names = NIL;

	if (is_signed && get_attnum(source, SIGN_COLUMN) != InvalidAttrNumber)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
				errmsg("table \"%s\" cannot have both a signed capture and a column " SIGN_COLUMN,
					   get_rel_name(source)),
				errhint("The stream adds that column. Give the table's another name."));
	for (int i = 0; i < desc->natts; i++)
		if (!TupleDescAttr(desc, i)->attisdropped)
			names = lappend(names, NameStr(TupleDescAttr(desc, i)->attname));
	return names;
}

static char *
definition_of(Oid source, const char *column)
{
	return psprintf("%s %s", quote_identifier(column), type_in_stream(source, column));
}

char *
capture_columns(Oid source, bool is_signed)
{
	StringInfo columns = makeStringInfo();
	ListCell *cell;

	foreach (cell, column_names(source, is_signed))
		appendStringInfo(columns, "%s%s", columns->len > 0 ? ", " : "",
						 definition_of(source, lfirst(cell)));
	if (columns->len == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
				errmsg("table \"%s\" has no columns to capture", get_rel_name(source)));
	if (is_signed)
		appendStringInfoString(columns, ", " SIGN_COLUMN " integer");
	return columns->data;
}

static Oid
owner_of(Oid relid)
{
	Relation table = table_open(relid, AccessShareLock);
	Oid owner = table->rd_rel->relowner;

	table_close(table, NoLock);
	return owner;
}

void
capture_follow_owner(Oid source, Oid stream)
{
	if (owner_of(source) != owner_of(stream))
		alter_stream(
			stream,
			psprintf("OWNER TO %s", quote_identifier(GetUserNameFromId(owner_of(source), false))));
}

void
capture_check_reach(const Capture *capture, int level)
{
	Oid owner = owner_of(capture->table);
	Oid schema = get_rel_namespace(capture->stream);
	bool owns = compat_owns_relation(capture->stream, owner);

	if (owns &&
		DatumGetBool(DirectFunctionCall3(has_schema_privilege_id_id, ObjectIdGetDatum(owner),
										 ObjectIdGetDatum(schema), CStringGetTextDatum("USAGE"))))
		return;
	ereport(
		level, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
		errmsg(
			"role \"%s\" could not alter its table \"%s\", because it may not alter stream \"%s\"",
			GetUserNameFromId(owner, false), get_rel_name(capture->table),
			get_rel_name(capture->stream)),
		owns ? errhint("Grant it USAGE on schema \"%s\".", get_namespace_name(schema))
			 : errhint("Give the table and the stream one owner."));
}

/* Whether a raw USING is absent, the column, or a cast of the column. */
static bool
only_casts(const Node *conversion, const char *column)
{
	if (conversion && IsA(conversion, TypeCast))
		conversion = ((const TypeCast *) conversion)->arg;
	return conversion == NULL ||
		   (IsA(conversion, ColumnRef) &&
			equal(llast(((const ColumnRef *) conversion)->fields), makeString(pstrdup(column))));
}

/* Whether anything, such as a query's statement, depends on the column. */
static bool
is_used(Oid stream, const char *column)
{
	Oid types[] = {OIDOID, INT4OID};
	Datum values[] = {ObjectIdGetDatum(stream), Int32GetDatum(get_attnum(stream, column))};
	Identity caller = identity_enter_catalog();

	SPI_connect();
	SPI_execute_with_args("SELECT FROM pg_depend WHERE refclassid = 'pg_class'::regclass "
						  "AND refobjid = $1 AND refobjsubid = $2 AND deptype = 'n'",
						  2, types, values, NULL, false, 1);

	bool used = SPI_processed > 0;

	SPI_finish();
	identity_leave(caller);
	return used;
}

/* ALTER TABLE fires no row trigger. */
static void
refuse_new_values(const Capture *capture, const char *column)
{
	if (capture->is_signed)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg(
				"cannot give column \"%s\" new values, because the queries of stream \"%s\" would keep the old ones",
				column, get_rel_name(capture->stream)),
			errhint("Change the values with UPDATE, or drop the queries first."));
}

/* A waiting row may hold a value that the table has since lost, and that does not convert. */
static void
follow_type(const Capture *capture, const char *column, Node *conversion)
{
	Alteration change = {capture->stream,
						 psprintf("ALTER COLUMN %s TYPE %s", quote_identifier(column),
								  type_in_stream(capture->table, column)),
						 conversion};

	if (is_used(capture->stream, column))
	{
		if (!only_casts(conversion, column))
			refuse_new_values(capture, column);
		run_alter(&change);
		return;
	}

	ErrorData *error = subtransaction_try(run_alter, &change);

	if (error == NULL)
		return;
	alter_stream(capture->stream, psprintf("%s USING NULL", change.action));
	ereport(WARNING,
			errmsg("column \"%s\" is now NULL in the rows that wait in stream \"%s\"", column,
				   get_rel_name(capture->stream)),
			errdetail("No query reads it, and it could not be converted: %s.", error->message));
}

static bool
has_column(Oid table, const char *column)
{
	return get_attnum(table, column) > 0;
}

static bool
came_from_source(const Capture *capture, const char *column)
{
	return has_column(capture->stream, column) &&
		   !(capture->is_signed && strcmp(column, SIGN_COLUMN) == 0);
}

static void
drop_column(const Capture *capture, const char *column, DropBehavior behavior)
{
	bool used = is_used(capture->stream, column);

	alter_stream(capture->stream, psprintf("DROP COLUMN %s%s", quote_identifier(column),
										   behavior == DROP_CASCADE ? " CASCADE" : ""));
	if (used)
		ereport(
			WARNING,
			errmsg("what used column \"%s\" of stream \"%s\" is dropped with it", column,
				   get_rel_name(capture->stream)),
			errhint("If the stream has no query left, give it one or drop it. Otherwise it fills "
					"up, and then stops the writers of table \"%s\".",
					get_rel_name(capture->table)));
}

void
capture_follow_alter(const Capture *capture, const AlterTableStmt *alter)
{
	ListCell *cell;

	/* A partition has the columns of the source, but may have expressions of its own. */
	foreach (cell, alter->cmds)
		if (compat_sets_expression(lfirst_node(AlterTableCmd, cell)) &&
			is_used(capture->stream, lfirst_node(AlterTableCmd, cell)->name))
			refuse_new_values(capture, lfirst_node(AlterTableCmd, cell)->name);
	if (capture->is_clone)
		return;
	foreach (cell, alter->cmds)
	{
		const AlterTableCmd *command = lfirst(cell);

		if (command->subtype == AT_ChangeOwner)
			capture_follow_owner(capture->table, capture->stream);
		else if (command->subtype == AT_AlterColumnType &&
				 came_from_source(capture, command->name) &&
				 has_column(capture->table, command->name))
			follow_type(capture, command->name, castNode(ColumnDef, command->def)->raw_default);
		else if (command->subtype == AT_DropColumn && came_from_source(capture, command->name))
			drop_column(capture, command->name, command->behavior);
	}
	foreach (cell, column_names(capture->table, capture->is_signed))
		if (!has_column(capture->stream, lfirst(cell)))
			alter_stream(capture->stream,
						 psprintf("ADD COLUMN %s", definition_of(capture->table, lfirst(cell))));
}

/* Whoever drops a domain or a function need not own the tables that lose a column by it. */
void
capture_follow_cascade(const Capture *capture, const char *column)
{
	if (!came_from_source(capture, column))
		return;

	Identity caller = identity_enter(owner_of(capture->stream), NULL);

	drop_column(capture, column, DROP_CASCADE);
	identity_leave(caller);
}

void
capture_follow_rename(const Capture *capture, const RenameStmt *rename)
{
	if (came_from_source(capture, rename->subname))
		alter_stream(capture->stream,
					 psprintf("RENAME COLUMN %s TO %s", quote_identifier(rename->subname),
							  quote_identifier(rename->newname)));
}

static bool
changes_columns(const Node *command)
{
	ListCell *cell;

	if (IsA(command, RenameStmt))
		return true;
	foreach (cell, ((const AlterTableStmt *) command)->cmds)
	{
		AlterTableType type = lfirst_node(AlterTableCmd, cell)->subtype;

		if (type == AT_AddColumn || type == AT_DropColumn || type == AT_AlterColumnType ||
			type == AT_AddConstraint || type == AT_SetNotNull)
			return true;
	}
	return false;
}

void
capture_guard_stream(Oid table, const Node *command)
{
	const Capture *capture =
		table != following && changes_columns(command) ? capture_into(table) : NULL;

	if (capture)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("stream \"%s\" has the columns of table \"%s\", and no constraints",
					   get_rel_name(table), get_rel_name(capture->table)),
				errhint("Alter the table, and the stream follows."));
}
