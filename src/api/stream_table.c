/*
 * stream_table.c
 *		Makes, checks, equips and drops a stream's table, with the caller's rights.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/access.h"
#include "catalog/catalog.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/defrem.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "parser/parser.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "api/stream_table.h"
#include "catalog/query_catalog.h"
#include "catalog/query_function.h"
#include "rewrite/unseen.h"
#include "stream/arrivals.h"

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

/* The rows of a catalog whose index starts with an OID column that holds relid, as copies. */
static List *
rows_about(Oid relid, Oid catalog, Oid index, AttrNumber column)
{
	Relation table = table_open(catalog, AccessShareLock);
	List *rows = NIL;
	ScanKeyData key;
	HeapTuple tuple;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(relid));

	SysScanDesc scan = systable_beginscan(table, index, true, NULL, 1, &key);

	while ((tuple = systable_getnext(scan)) != NULL)
		rows = lappend(rows, heap_copytuple(tuple));
	systable_endscan(scan);
	table_close(table, AccessShareLock);
	return rows;
}

bool
stream_table_is_referenced(Oid relid)
{
	ListCell *cell;

	foreach (cell,
			 rows_about(relid, TriggerRelationId, TriggerRelidNameIndexId, Anum_pg_trigger_tgrelid))
	{
		Form_pg_trigger trigger = (Form_pg_trigger) GETSTRUCT((HeapTuple) lfirst(cell));

		if (RI_FKey_trigger_type(trigger->tgfoid) == RI_TRIGGER_PK)
			return true;
	}
	return false;
}

void
stream_table_check_unreferenced(Oid relid)
{
	if (stream_table_is_referenced(relid))
		refuse(relid, ERRCODE_FEATURE_NOT_SUPPORTED, "a foreign key refers to it",
			   "A stream's rows are deleted as they are processed. Drop the foreign key.");
}

static void
check_parents_of(Oid table, Oid stream)
{
	ListCell *cell;

	foreach (cell, rows_about(table, InheritsRelationId, InheritsRelidSeqnoIndexId,
							  Anum_pg_inherits_inhrelid))
		stream_table_check_parent(
			stream, ((Form_pg_inherits) GETSTRUCT((HeapTuple) lfirst(cell)))->inhparent);
}

void
stream_table_check_parent(Oid stream, Oid parent)
{
	ListCell *cell;

	if (get_rel_relkind(parent) == RELKIND_PARTITIONED_TABLE && stream_table_is_referenced(parent))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg(
				"\"%s\" cannot be both a stream and part of \"%s\", to which a foreign key refers",
				get_rel_name(stream), get_rel_name(parent)),
			errhint("A stream's rows are deleted as they are processed. Drop the foreign key."));
	foreach (cell, query_catalog_all())
	{
		QueryDef *def = lfirst(cell);

		if (OidIsValid(def->function) &&
			list_member_oid(parents_read(query_function_load(def)), parent))
			ereport(
				ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("\"%s\" cannot be both a stream and part of \"%s\", which query %s reads",
					   get_rel_name(stream), get_rel_name(parent), query_display_name(def)),
				errhint(
					"The query would miss the stream's rows. Change it with dsqos.alter_query()."));
	}
	check_parents_of(parent, stream);
}

List *
stream_table_indexes(Oid relid)
{
	Oid method = get_index_am_oid(ARRIVAL_METHOD, false);
	List *indexes = NIL;
	ListCell *cell;

	foreach (cell, rows_about(relid, IndexRelationId, IndexIndrelidIndexId, Anum_pg_index_indrelid))
	{
		HeapTuple row = lfirst(cell);
		Form_pg_index index = (Form_pg_index) GETSTRUCT(row);
		HeapTuple class = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(index->indexrelid));

		if (HeapTupleIsValid(class) && ((Form_pg_class) GETSTRUCT(class))->relam == method &&
			index->indisvalid && heap_attisnull(row, Anum_pg_index_indpred, NULL))
			indexes = lappend_oid(indexes, index->indexrelid);
	}
	return indexes;
}

/* pg_trigger.tgenabled, or 0 if the trigger is missing. */
static char
trigger_state(Oid relid)
{
	ListCell *cell;

	foreach (cell,
			 rows_about(relid, TriggerRelationId, TriggerRelidNameIndexId, Anum_pg_trigger_tgrelid))
	{
		Form_pg_trigger trigger = (Form_pg_trigger) GETSTRUCT((HeapTuple) lfirst(cell));

		if (strcmp(NameStr(trigger->tgname), STREAM_TRIGGER) == 0)
			return trigger->tgenabled;
	}
	return 0;
}

bool
stream_table_has_trigger(Oid relid)
{
	return trigger_state(relid) == TRIGGER_FIRES_ALWAYS;
}

void
stream_table_check_kind(Oid relid)
{
	if (get_rel_relkind(relid) != RELKIND_RELATION)
		refuse(relid, ERRCODE_WRONG_OBJECT_TYPE, "it is not an ordinary table",
			   "Name an ordinary table. Of a partitioned table, attach each partition.");
	if (get_rel_persistence(relid) == RELPERSISTENCE_TEMP)
		refuse(relid, ERRCODE_FEATURE_NOT_SUPPORTED, "it is temporary",
			   "The worker cannot read a session's tables. Use an unlogged one.");
}

void
stream_table_check(Oid relid)
{
	char *schema = get_namespace_name(get_rel_namespace(relid));
	Relation table;

	stream_table_check_kind(relid);
	table = table_open(relid, NoLock);
	if (IsCatalogRelation(table) || strcmp(schema, "dsqos") == 0 ||
		strcmp(schema, STORE_SCHEMA) == 0)
		refuse(relid, ERRCODE_WRONG_OBJECT_TYPE, "it belongs to the server or to dsqos",
			   "Name a table of your own.");
	if (find_inheritance_children(relid, NoLock) != NIL)
		refuse(relid, ERRCODE_FEATURE_NOT_SUPPORTED, "other tables inherit from it",
			   "Attach each of those tables instead.");
	stream_table_check_unreferenced(relid);
	check_parents_of(relid, relid);

	/* The rows of a stream that has only lost its definition were meant to be processed. */
	if (!has_stream_trigger(relid) && has_rows(table))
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
stream_table_enable_trigger(Oid relid)
{
	char state = trigger_state(relid);

	if (state == TRIGGER_DISABLED)
		ereport(NOTICE,
				errmsg("trigger " STREAM_TRIGGER " stays enabled, because stream \"%s\" needs it",
					   get_rel_name(relid)));
	if (state != 0 && state != TRIGGER_FIRES_ALWAYS)
		execute(psprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER " STREAM_TRIGGER,
						 qualified_name(relid)));
}

void
stream_table_equip(Oid relid)
{
	char *name = qualified_name(relid);

	if (stream_table_indexes(relid) == NIL)
		execute(psprintf("CREATE INDEX %s ON %s USING " ARRIVAL_METHOD " ((true))",
						 quote_identifier(ChooseRelationName(get_rel_name(relid), NULL, "dsqos",
															 get_rel_namespace(relid), false)),
						 name));
	if (trigger_state(relid) == 0)
		execute(psprintf("CREATE TRIGGER " STREAM_TRIGGER " AFTER UPDATE OR DELETE ON %s "
						 "EXECUTE FUNCTION dsqos.rows_changed()",
						 name));
	stream_table_enable_trigger(relid);
}

void
stream_table_drop(Oid table, bool cascade)
{
	execute(psprintf("DROP TABLE %s%s", qualified_name(table), cascade ? " CASCADE" : ""));
}
