/*
 * stream_table.c
 *		Makes, checks, equips and drops a stream's table, with the caller's rights.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/access.h"
#include "catalog/catalog.h"
#include "catalog/heap.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "commands/defrem.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "parser/parser.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "api/stream_table.h"
#include "catalog/query_catalog.h"
#include "stream/arrivals.h"

#define TRIGGER_NAME "dsqos_rows_changed"

static void
explain_columns(void *columns)
{
	/* A position would point into text that the user never wrote. */
	errposition(0);
	errcontext("the stream's columns: %s", (const char *) columns);
	if (geterrcode() == ERRCODE_SYNTAX_ERROR)
		errhint("Write the columns as in CREATE TABLE, such as 'page text, at timestamptz'.");
}

/* The server's grammar reads the list, and anything that got past its bracket is refused. */
static CreateStmt *
parse_columns(const char *statement)
{
	List *parsed = raw_parser(statement, RAW_PARSE_DEFAULT);
	Node *first = linitial_node(RawStmt, parsed)->stmt;
	CreateStmt *create = IsA(first, CreateStmt) ? (CreateStmt *) first : NULL;

	if (list_length(parsed) != 1 || create == NULL || create->tableElts == NIL ||
		create->inhRelations || create->partspec || create->options || create->tablespacename ||
		create->accessMethod || create->oncommit != ONCOMMIT_NOOP)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("columns must be a list of columns and constraints, and nothing else"));
	return create;
}

Oid
stream_table_create(RangeVar *name, const char *columns, bool logged)
{
	char *statement = psprintf("CREATE TABLE stream (%s\n)", columns);
	ErrorContextCallback context = {error_context_stack, explain_columns, (void *) columns};
	Oid schema = RangeVarGetCreationNamespace(name);
	PlannedStmt *plan = makeNode(PlannedStmt);
	CreateStmt *create;

	if (isAnyTempNamespace(schema))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a stream cannot be temporary"),
				errhint("The worker cannot read a session's tables. Name another schema."));
	error_context_stack = &context;
	create = parse_columns(statement);
	create->relation = copyObject(name);
	create->relation->relpersistence = logged ? RELPERSISTENCE_PERMANENT : RELPERSISTENCE_UNLOGGED;
	create->accessMethod = "heap";

	plan->commandType = CMD_UTILITY;
	plan->utilityStmt = (Node *) create;
	ProcessUtility(plan, statement, false, PROCESS_UTILITY_QUERY, NULL, NULL, None_Receiver, NULL);
	error_context_stack = context.previous;
	CommandCounterIncrement();
	return get_relname_relid(name->relname, schema);
}

static bool
has_rows(Relation table)
{
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	TableScanDesc scan = table_beginscan(table, snapshot, 0, NULL);
	TupleTableSlot *row = table_slot_create(table, NULL);
	bool any = table_scan_getnextslot(scan, ForwardScanDirection, row);

	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	UnregisterSnapshot(snapshot);
	return any;
}

static void
refuse(Oid table, int code, const char *why, const char *hint)
{
	ereport(ERROR, errcode(code), errmsg("\"%s\" cannot be a stream: %s", get_rel_name(table), why),
			errhint("%s", hint));
}

void
stream_table_check(Oid relid)
{
	char *schema = get_namespace_name(get_rel_namespace(relid));
	Relation table;

	if (get_rel_relkind(relid) != RELKIND_RELATION)
		refuse(relid, ERRCODE_WRONG_OBJECT_TYPE, "it is not an ordinary table",
			   "Name an ordinary table. Of a partitioned table, attach each partition.");
	table = table_open(relid, NoLock);
	if (IsCatalogRelation(table) || strcmp(schema, "dsqos") == 0 ||
		strcmp(schema, STORE_SCHEMA) == 0)
		refuse(relid, ERRCODE_WRONG_OBJECT_TYPE, "it belongs to the server or to dsqos",
			   "Name a table of your own.");
	if (RelationUsesLocalBuffers(table))
		refuse(relid, ERRCODE_FEATURE_NOT_SUPPORTED, "it is temporary",
			   "The worker cannot read a session's tables. Use an unlogged one.");
	if (find_inheritance_children(relid, NoLock) != NIL)
		refuse(relid, ERRCODE_FEATURE_NOT_SUPPORTED, "other tables inherit from it",
			   "Attach each of those tables instead.");
	if (heap_truncate_find_FKs(list_make1_oid(relid)) != NIL)
		refuse(relid, ERRCODE_FEATURE_NOT_SUPPORTED, "a foreign key refers to it",
			   "A stream's rows are deleted as they are processed. Drop the foreign key.");
	if (has_rows(table))
		refuse(relid, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, "it is not empty",
			   "A stream's rows are deleted as they are processed. Create a new stream, and feed "
			   "these rows to its queries with dsqos.backfill().");
	table_close(table, NoLock);
}

static char *
qualified_name(Oid table)
{
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(table)),
									  get_rel_name(table));
}

static void
execute(const char *statement)
{
	SPI_connect();
	SPI_execute(statement, false, 0);
	SPI_finish();
}

void
stream_table_equip(Oid relid)
{
	Relation table = table_open(relid, NoLock);
	char *name = qualified_name(relid);
	int ours;
	int others;

	arrival_count_indexes(table, &ours, &others);
	table_close(table, NoLock);
	if (ours == 0)
		execute(psprintf("CREATE INDEX %s ON %s USING " ARRIVAL_METHOD " ((true))",
						 quote_identifier(ChooseRelationName(get_rel_name(relid), NULL, "dsqos",
															 get_rel_namespace(relid), false)),
						 name));
	if (!OidIsValid(get_trigger_oid(relid, TRIGGER_NAME, true)))
		execute(psprintf("CREATE TRIGGER " TRIGGER_NAME " AFTER UPDATE OR DELETE ON %s "
						 "EXECUTE FUNCTION dsqos.rows_changed(); "
						 "ALTER TABLE %s ENABLE ALWAYS TRIGGER " TRIGGER_NAME,
						 name, name));
}

void
stream_table_drop(Oid table, bool cascade)
{
	execute(psprintf("DROP TABLE %s%s", qualified_name(table), cascade ? " CASCADE" : ""));
}
