/*
 * query_catalog.c
 *		Describes a query's options, and reads and writes dsqos.query.
 *
 * The worker writes a query's row too, to mark it failed, so a writer first takes
 * the query's lock and only then looks the row up.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "common/hashfn.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"
#include "utils/varlena.h"

#include "base/locks.h"
#include "catalog/access.h"
#include "catalog/query_catalog.h"
#include "catalog/schema_copy.h"
#include "catalog/time_catalog.h"
#include "shmem/blob.h"
#include "shmem/commit_note.h"
#include "catalog/letter_catalog.h"
#include "catalog/options.h"
#include "base/arguments.h"

#define OPTION(name, type, field, initial)                                                         \
	name, type, FIELD(QueryDef, field), initial, .option = true
#define UP_TO_100_YEARS                                                                            \
	RANGE(1, 100 * DAYS_PER_YEAR * USECS_PER_DAY, "above zero and at most 100 years")

/* An option names a column as the stored SELECT does, so ALTER VIEW ... RENAME leaves it be. */
static const CatalogColumn columns[] = {
	{"id", FIELD_INT4, FIELD(QueryDef, id), .not_copied = true},
	{"view", FIELD_REGCLASS, FIELD(QueryDef, view), .nullable = true},
	{"schema_name", FIELD_NAME, FIELD(QueryDef, schema), .nullable = true},
	{"query_name", FIELD_NAME, FIELD(QueryDef, name), .nullable = true},
	{"sql", FIELD_TEXT, FIELD(QueryDef, sql)},
	{"settings", FIELD_TEXT_ARRAY, FIELD(QueryDef, settings)},
	{"sources", FIELD_REGCLASS_LIST, FIELD(QueryDef, sources)},
	{"targets", FIELD_REGCLASS_LIST, FIELD(QueryDef, targets)},
	{OPTION("window_time", FIELD_INTERVAL, window_us, NULL), UP_TO_100_YEARS,
	 .replaces = "window_rows"},
	{OPTION("window_rows", FIELD_INT8, window_rows, NULL),
	 RANGE(1, 1e12, "from 1 to 1000000000000"), .replaces = "window_time"},
	{OPTION("retain", FIELD_INTERVAL, retain_us, NULL), UP_TO_100_YEARS, .views_only = true},
	{OPTION("retain_column", FIELD_TEXT, retain_column, NULL), .names = NAMES_ANY_COLUMN,
	 .needs = "retain", .views_only = true},
	{OPTION("close_column", FIELD_TEXT, close_column, NULL), .names = NAMES_ANY_COLUMN,
	 .views_only = true, .needs = "close_after"},
	{OPTION("close_after", FIELD_CALENDAR_INTERVAL, close_after, NULL),
	 RANGE(0, 100 * DAYS_PER_YEAR * USECS_PER_DAY, "from zero to 100 years"),
	 .needs = "close_column", .views_only = true},
	{OPTION("session_gap", FIELD_INTERVAL, session_gap_us, NULL), UP_TO_100_YEARS,
	 .views_only = true},
	{"by_event_time", FIELD_BOOL, FIELD(QueryDef, by_event_time), "false"},
	{"holds_rows", FIELD_BOOL, FIELD(QueryDef, holds_rows), "false"},
	{"change_streams", FIELD_REGCLASS_LIST, FIELD(QueryDef, change_streams), .nullable = true},
	{"failure_state", FIELD_TEXT, FIELD(QueryDef, failure_state), .nullable = true,
	 .not_copied = true},
	{"failure", FIELD_TEXT, FIELD(QueryDef, failure), .nullable = true, .not_copied = true},
	{"layout", FIELD_INT4, FIELD(QueryDef, layout), CppAsString2(QUERY_LAYOUT_FIRST)},
};

static const CatalogTable query_table = {"query", columns, lengthof(columns)};

typedef struct SourceRow
{
	Oid stream;
	int32 query_id;
} SourceRow;

static const CatalogColumn source_columns[] = {
	{"stream", FIELD_REGCLASS, FIELD(SourceRow, stream)},
	{"query_id", FIELD_INT4, FIELD(SourceRow, query_id)},
};

static const CatalogTable source_table = {"query_source", source_columns, lengthof(source_columns)};

int32
query_newest_layout(void)
{
	return catalog_has_column(&query_table, "layout") ? QUERY_LAYOUT_NEWEST : QUERY_LAYOUT_FIRST;
}

void
query_set_defaults(QueryDef *def)
{
	CatalogRow row = row_encode(&query_table, def);

	options_set_defaults(&row);
	row_decode(&row, def);
	def->layout = query_newest_layout();
}

void
query_apply_options(QueryDef *def, FunctionCallInfo fcinfo, bool is_view)
{
	CatalogRow row = row_encode(&query_table, def);

	options_apply(&row, fcinfo);
	for (int i = 0; !is_view && i < query_table.ncolumns; i++)
		if (columns[i].views_only &&
			!argument_named(fcinfo, columns[i].name, column_sql_type(&columns[i])).isnull)
			ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
					errmsg("query %s is an action, and only a view can have %s",
						   query_display_name(def), columns[i].name),
					errhint("An action stores no results. Manage the table that it writes."));
	options_check(&row);
	row_decode(&row, def);
}

static void
find_function(QueryDef *def)
{
	HeapTuple tuple =
		SearchSysCache3(PROCNAMEARGSNSP, CStringGetDatum(psprintf("query_%d", def->id)),
						PointerGetDatum(buildoidvector(NULL, 0)),
						ObjectIdGetDatum(get_namespace_oid(STORE_SCHEMA, false)));

	if (HeapTupleIsValid(tuple))
	{
		def->function = ((Form_pg_proc) GETSTRUCT(tuple))->oid;
		def->owner = ((Form_pg_proc) GETSTRUCT(tuple))->proowner;
		ReleaseSysCache(tuple);
	}
}

static QueryDef *
decode(const CatalogRow *row)
{
	QueryDef *def = palloc0(sizeof(QueryDef));

	row_decode(row, def);
	if (OidIsValid(def->view))
	{
		def->schema = get_namespace_name(get_rel_namespace(def->view));
		def->name = get_rel_name(def->view);
	}
	if (def->name == NULL || def->schema == NULL)
	{
		/* The view is being dropped, or the query is an orphan. */
		def->schema = pstrdup(STORE_SCHEMA);
		def->name = psprintf("query_%d", def->id);
	}
	find_function(def);
	return def;
}

static CatalogKey
name_key(const char *column, const char *value)
{
	return (CatalogKey){.column = column,
						.value = DirectFunctionCall1(namein, CStringGetDatum(value))};
}

/* A view's name is in pg_class alone, where ALTER VIEW changes it. */
static CatalogRow
encode(const QueryDef *def)
{
	QueryDef stored = *def;

	Assert(def->layout >= QUERY_LAYOUT_FIRST);
	if (OidIsValid(def->view))
		stored.schema = stored.name = NULL;
	return row_encode(&query_table, &stored);
}

static List *
read_queries(const char *index, int nkeys, const CatalogKey *keys)
{
	CatalogScan scan = catalog_scan(&query_table, index, AccessShareLock, nkeys, keys);
	List *defs = NIL;
	CatalogRow row;

	while (catalog_next(&scan, &row))
		defs = lappend(defs, decode(&row));
	catalog_end(&scan);
	return defs;
}

static QueryDef *
read_query(const char *index, int nkeys, const CatalogKey *keys)
{
	List *defs = read_queries(index, nkeys, keys);

	return defs ? linitial(defs) : NULL;
}

QueryDef *
query_catalog_get(int32 id)
{
	CatalogKey key = int4_key("id", id);

	return read_query("query_pkey", 1, &key);
}

QueryDef *
query_catalog_by_view(Oid view)
{
	CatalogKey key = oid_key("view", view);

	return read_query("query_view_key", 1, &key);
}

List *
query_catalog_all(void)
{
	return read_queries("query_pkey", 0, NULL);
}

List *
query_catalog_reading(Oid stream)
{
	CatalogKey key = oid_key("stream", stream);
	CatalogScan scan = catalog_scan(&source_table, "query_source_pkey", AccessShareLock, 1, &key);
	List *defs = NIL;
	CatalogRow row;

	while (catalog_next(&scan, &row))
	{
		SourceRow source;
		QueryDef *def;

		row_decode(&row, &source);
		def = query_catalog_get(source.query_id);
		if (def)
			defs = lappend(defs, def);
	}
	catalog_end(&scan);
	return defs;
}

QueryDef *
query_catalog_in_schema(Oid schema, const char *name)
{
	CatalogKey keys[2];
	char *schema_name = get_namespace_name(schema);
	QueryDef *def;

	if (schema_name == NULL)
		return NULL;
	keys[0] = name_key("schema_name", schema_name);
	keys[1] = name_key("query_name", name);
	def = read_query("query_name_key", 2, keys);
	return def ? def : query_catalog_by_view(get_relname_relid(name, schema));
}

static QueryDef *
search_schemas(List *schemas, const char *name)
{
	ListCell *cell;

	foreach (cell, schemas)
	{
		QueryDef *def = query_catalog_in_schema(lfirst_oid(cell), name);

		if (def)
			return def;
	}
	return NULL;
}

QueryDef *
query_catalog_lookup(const char *qualified_name, bool missing_ok)
{
	RangeVar *name =
		makeRangeVarFromNameList(textToQualifiedNameList(cstring_to_text(qualified_name)));
	List *schemas = name->schemaname
						? list_make1_oid(LookupExplicitNamespace(name->schemaname, true))
						: fetch_search_path(false);
	QueryDef *def = search_schemas(schemas, name->relname);

	if (def == NULL && !missing_ok)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("query \"%s\" does not exist", qualified_name),
				errhint("The view dsqos_queries lists the queries."));
	return def;
}

char *
query_display_name(const QueryDef *def)
{
	QueryDef *found = search_schemas(fetch_search_path(false), def->name);

	return quote_qualified_identifier(found && found->id == def->id ? NULL : def->schema,
									  def->name);
}

/* A dump of 0.1.0's schema brings the queries' functions, but not the sequence's value. */
int32
query_catalog_next_id(void)
{
	QueryDef unused;

	do
	{
		unused = (QueryDef){.id = (int32) catalog_nextval("query_id")};
		find_function(&unused);
	} while (OidIsValid(unused.function));
	return unused.id;
}

uint32
query_version(const QueryDef *def)
{
	int64 window[] = {def->window_us, def->window_rows};
	uint32 version =
		hash_combine(hash_bytes((const unsigned char *) def->sql, (int) strlen(def->sql)),
					 hash_bytes((const unsigned char *) window, sizeof(window)));
	ListCell *cell;

	foreach (cell, def->sources)
		version = hash_combine(version, lfirst_oid(cell));
	return version;
}

uint32
queries_version(List *defs)
{
	uint32 version = 0;
	ListCell *cell;

	foreach (cell, defs)
		if (OidIsValid(((QueryDef *) lfirst(cell))->function))
			version = hash_combine(version, query_version(lfirst(cell)));
	return version;
}

static void
link_sources(const QueryDef *def, int notes)
{
	ListCell *cell;

	foreach (cell, def->sources)
	{
		catalog_insert_fields(&source_table, &(SourceRow){lfirst_oid(cell), def->id});
		commit_note_add(lfirst_oid(cell), NOTE_CHANGED | notes);
	}
	CommandCounterIncrement();
}

static void
unlink_sources(const QueryDef *def)
{
	ListCell *cell;

	foreach (cell, def->sources)
	{
		CatalogKey keys[] = {oid_key("stream", lfirst_oid(cell)), int4_key("query_id", def->id)};

		catalog_delete(&source_table, "query_source_pkey", 2, keys);
		commit_note_add(lfirst_oid(cell), NOTE_CHANGED);
	}
}

static void
insert(const QueryDef *def, int notes)
{
	CatalogRow row = encode(def);

	catalog_insert(&row);
	link_sources(def, notes);
	schema_copy_to_function(def->function, schema_copy_encode(&row));

	/* Ids start again when the extension is created again. */
	blob_forget_query(def->id);
}

void
query_catalog_insert(const QueryDef *def)
{
	insert(def, NOTE_START);
}

void
query_catalog_update(const QueryDef *def)
{
	CatalogKey key = int4_key("id", def->id);
	CatalogRow row = encode(def);
	CatalogRow old;
	CatalogScan scan;

	lock_query(def->id);
	scan = catalog_scan(&query_table, "query_pkey", RowExclusiveLock, 1, &key);
	if (!catalog_next(&scan, &old))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("query \"%s\" was dropped by another transaction", def->name));
	unlink_sources(decode(&old));
	catalog_replace(&scan, &row);
	catalog_end(&scan);
	link_sources(def, NOTE_START);
	schema_copy_to_function(def->function, schema_copy_encode(&row));
}

void
query_catalog_delete(const QueryDef *def)
{
	CatalogKey key = int4_key("id", def->id);
	ListCell *cell;

	lock_query(def->id);
	catalog_delete(&query_table, "query_pkey", 1, &key);
	unlink_sources(def);
	query_time_forget(def->id);
	foreach (cell, letter_catalog_streams(def->id))
	{
		letter_catalog_delete(lfirst_oid(cell), def->id);
		commit_note_add(lfirst_oid(cell), NOTE_CHANGED);
	}
}

static List *
copy_of(const QueryDef *def)
{
	CatalogRow row = encode(def);

	return schema_copy_encode(&row);
}

void
query_catalog_copy(int32 id)
{
	const QueryDef *def = query_catalog_get(id);

	if (def == NULL || !OidIsValid(def->function) ||
		equal(copy_of(def), schema_copy_in_function(def->function)))
		return;
	lock_query(id);
	def = query_catalog_get(id);
	if (def != NULL)
		schema_copy_to_function(def->function, copy_of(def));
}

QueryDef *
query_catalog_from_copy(int32 id)
{
	QueryDef bare = {.id = id, .layout = QUERY_LAYOUT_FIRST};
	CatalogRow row = row_encode(&query_table, &bare);

	find_function(&bare);

	List *copy = schema_copy_in_function(bare.function);

	return copy != NIL && schema_copy_decode(copy, &row) ? decode(&row) : NULL;
}

bool
query_catalog_restore(int32 id)
{
	const QueryDef *def = query_catalog_from_copy(id);

	if (def == NULL)
		return false;

	/* A parallel restore may have loaded dsqos.query_source already. */
	unlink_sources(def);
	insert(def, 0);
	return true;
}

int32
query_id_in_name(const char *name)
{
	const char *number = strchr(name, '_');
	int32 id = number ? (int32) strtol(number + 1, NULL, 10) : 0;
	char expected[NAMEDATALEN];

	snprintf(expected, sizeof(expected), "query_%d", id);
	return id > 0 && strcmp(name, expected) == 0 ? id : 0;
}

static Bitmapset *
ids_of_functions(void)
{
	Relation functions = table_open(ProcedureRelationId, AccessShareLock);
	Oid schema = get_namespace_oid(STORE_SCHEMA, false);
	Bitmapset *ids = NULL;
	ScanKeyData keys[2];
	HeapTuple tuple;

	/* Names sort bytewise, and ':' follows the digits. */
	ScanKeyInit(&keys[0], Anum_pg_proc_proname, BTGreaterStrategyNumber, F_NAMEGT,
				DirectFunctionCall1(namein, CStringGetDatum("query_")));
	ScanKeyInit(&keys[1], Anum_pg_proc_proname, BTLessStrategyNumber, F_NAMELT,
				DirectFunctionCall1(namein, CStringGetDatum("query_:")));

	SysScanDesc scan =
		systable_beginscan(functions, ProcedureNameArgsNspIndexId, true, NULL, 2, keys);

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_proc function = (Form_pg_proc) GETSTRUCT(tuple);

		if (function->pronamespace == schema)
			ids = bms_add_member(ids, query_id_in_name(NameStr(function->proname)));
	}
	systable_endscan(scan);
	table_close(functions, AccessShareLock);
	return bms_del_member(ids, 0);
}

List *
query_catalog_orphans(void)
{
	Bitmapset *ids = ids_of_functions();
	CatalogScan scan = catalog_scan(&query_table, NULL, AccessShareLock, 0, NULL);
	int id_column = column_index(&query_table, "id");
	List *orphans = NIL;
	CatalogRow row;

	while (catalog_next(&scan, &row))
		ids = bms_del_member(ids, Max(DatumGetInt32(row.values[id_column]), 0));
	catalog_end(&scan);
	for (int id = -1; (id = bms_next_member(ids, id)) >= 0;)
	{
		row = row_encode(&query_table, &(QueryDef){.id = id});

		QueryDef *orphan = decode(&row);

		if (OidIsValid(orphan->function))
			orphans = lappend(orphans, orphan);
	}
	return orphans;
}
