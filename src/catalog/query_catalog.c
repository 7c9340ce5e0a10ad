/*
 * query_catalog.c
 *		Reads and writes dsqos.query.
 *
 * The worker writes a query's row too, to mark it failed, so a writer first takes
 * the query's lock and only then looks the row up.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"
#include "utils/varlena.h"

#include "base/locks.h"
#include "base/values.h"
#include "catalog/access.h"
#include "catalog/query_catalog.h"
#include "shmem/blob.h"
#include "shmem/commit_note.h"

enum
{
	QUERY_ID,
	QUERY_VIEW,
	QUERY_SCHEMA,
	QUERY_NAME,
	QUERY_SQL,
	QUERY_SETTINGS,
	QUERY_SOURCES,
	QUERY_TARGETS,
	QUERY_WINDOW_TIME,
	QUERY_WINDOW_ROWS,
	QUERY_RETAIN,
	QUERY_RETAIN_COLUMN,
	QUERY_FAILURE_STATE,
	QUERY_FAILURE,
	QUERY_COLUMNS
};

typedef struct QueryRow
{
	Datum values[QUERY_COLUMNS];
	bool nulls[QUERY_COLUMNS];
} QueryRow;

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
decode(const QueryRow *row)
{
	QueryDef *def = palloc0(sizeof(QueryDef));

	def->id = DatumGetInt32(row->values[QUERY_ID]);
	if (row->nulls[QUERY_VIEW])
	{
		def->schema = pstrdup(NameStr(*DatumGetName(row->values[QUERY_SCHEMA])));
		def->name = pstrdup(NameStr(*DatumGetName(row->values[QUERY_NAME])));
	}
	else
	{
		def->view = DatumGetObjectId(row->values[QUERY_VIEW]);
		def->schema = get_namespace_name(get_rel_namespace(def->view));
		def->name = get_rel_name(def->view);
		if (def->name == NULL || def->schema == NULL)
		{
			/* The view is being dropped. */
			def->schema = pstrdup(STORE_SCHEMA);
			def->name = psprintf("query_%d", def->id);
		}
	}
	def->sql = catalog_text(row->values, row->nulls, QUERY_SQL);
	def->settings = DatumGetArrayTypePCopy(row->values[QUERY_SETTINGS]);
	def->sources = regclass_array_to_list(DatumGetArrayTypeP(row->values[QUERY_SOURCES]));
	def->targets = regclass_array_to_list(DatumGetArrayTypeP(row->values[QUERY_TARGETS]));
	def->window_us = catalog_us(row->values, row->nulls, QUERY_WINDOW_TIME);
	if (!row->nulls[QUERY_WINDOW_ROWS])
		def->window_rows = DatumGetInt64(row->values[QUERY_WINDOW_ROWS]);
	def->retain_us = catalog_us(row->values, row->nulls, QUERY_RETAIN);
	def->retain_column = catalog_text(row->values, row->nulls, QUERY_RETAIN_COLUMN);
	def->failure_state = catalog_text(row->values, row->nulls, QUERY_FAILURE_STATE);
	def->failure = catalog_text(row->values, row->nulls, QUERY_FAILURE);
	def->layout = QUERY_LAYOUT_FIRST;
	find_function(def);
	return def;
}

static Datum
regclass_array(List *oids)
{
	Datum *elements = palloc(sizeof(Datum) * list_length(oids));
	ListCell *cell;

	foreach (cell, oids)
		elements[foreach_current_index(cell)] = ObjectIdGetDatum(lfirst_oid(cell));
	return PointerGetDatum(
		construct_array(elements, list_length(oids), REGCLASSOID, sizeof(Oid), true, TYPALIGN_INT));
}

static Datum
name_datum(const char *string)
{
	return DirectFunctionCall1(namein, CStringGetDatum(string));
}

static void
set_text(QueryRow *row, int column, const char *string)
{
	row->nulls[column] = string == NULL;
	if (string)
		row->values[column] = CStringGetTextDatum(string);
}

static void
set_interval(QueryRow *row, int column, int64 us)
{
	row->nulls[column] = us == 0;
	row->values[column] = IntervalPGetDatum(interval_from_us(us));
}

static QueryRow
encode(const QueryDef *def)
{
	QueryRow row = {0};
	bool is_view = OidIsValid(def->view);

	row.values[QUERY_ID] = Int32GetDatum(def->id);
	row.values[QUERY_VIEW] = ObjectIdGetDatum(def->view);
	row.nulls[QUERY_VIEW] = !is_view;
	row.nulls[QUERY_SCHEMA] = row.nulls[QUERY_NAME] = is_view;
	if (!is_view)
	{
		row.values[QUERY_SCHEMA] = name_datum(def->schema);
		row.values[QUERY_NAME] = name_datum(def->name);
	}
	set_text(&row, QUERY_SQL, def->sql);
	row.values[QUERY_SETTINGS] = PointerGetDatum(def->settings);
	row.values[QUERY_SOURCES] = regclass_array(def->sources);
	row.values[QUERY_TARGETS] = regclass_array(def->targets);
	set_interval(&row, QUERY_WINDOW_TIME, def->window_us);
	row.values[QUERY_WINDOW_ROWS] = Int64GetDatum(def->window_rows);
	row.nulls[QUERY_WINDOW_ROWS] = def->window_rows == 0;
	set_interval(&row, QUERY_RETAIN, def->retain_us);
	set_text(&row, QUERY_RETAIN_COLUMN, def->retain_column);
	set_text(&row, QUERY_FAILURE_STATE, def->failure_state);
	set_text(&row, QUERY_FAILURE, def->failure);
	return row;
}

static List *
read_queries(const char *index, int nkeys, ScanKey keys)
{
	CatalogScan scan = catalog_scan("query", index, AccessShareLock, nkeys, keys);
	List *defs = NIL;
	QueryRow row;

	while (catalog_next(&scan, row.values, row.nulls))
		defs = lappend(defs, decode(&row));
	catalog_end(&scan);
	return defs;
}

static QueryDef *
read_query(const char *index, int nkeys, ScanKey keys)
{
	List *defs = read_queries(index, nkeys, keys);

	return defs ? linitial(defs) : NULL;
}

QueryDef *
query_catalog_get(int32 id)
{
	ScanKeyData key = int4_key(QUERY_ID + 1, id);

	return read_query("query_pkey", 1, &key);
}

QueryDef *
query_catalog_by_view(Oid view)
{
	ScanKeyData key = oid_key(QUERY_VIEW + 1, view);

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
	ScanKeyData key = oid_key(1, stream);
	CatalogScan scan = catalog_scan("query_source", "query_source_pkey", AccessShareLock, 1, &key);
	List *defs = NIL;
	Datum values[2];
	bool nulls[2];

	while (catalog_next(&scan, values, nulls))
	{
		QueryDef *def = query_catalog_get(DatumGetInt32(values[1]));

		if (def)
			defs = lappend(defs, def);
	}
	catalog_end(&scan);
	return defs;
}

QueryDef *
query_catalog_in_schema(Oid schema, const char *name)
{
	ScanKeyData keys[2];
	char *schema_name = get_namespace_name(schema);
	QueryDef *def;

	if (schema_name == NULL)
		return NULL;
	ScanKeyInit(&keys[0], QUERY_SCHEMA + 1, BTEqualStrategyNumber, F_NAMEEQ,
				name_datum(schema_name));
	ScanKeyInit(&keys[1], QUERY_NAME + 1, BTEqualStrategyNumber, F_NAMEEQ, name_datum(name));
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

/* A restore of the schema alone brings the queries' functions, but not the sequence's value. */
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
link_sources(const QueryDef *def)
{
	ListCell *cell;

	foreach (cell, def->sources)
	{
		Datum values[] = {ObjectIdGetDatum(lfirst_oid(cell)), Int32GetDatum(def->id)};
		bool nulls[] = {false, false};

		catalog_insert("query_source", values, nulls);
		commit_note_add(lfirst_oid(cell), NOTE_CHANGED | NOTE_START);
	}
	CommandCounterIncrement();
}

static void
delete_by_source(const char *table, const char *index, const QueryDef *def)
{
	ListCell *cell;

	foreach (cell, def->sources)
	{
		ScanKeyData keys[] = {oid_key(1, lfirst_oid(cell)), int4_key(2, def->id)};

		catalog_delete(table, index, 2, keys);
		commit_note_add(lfirst_oid(cell), NOTE_CHANGED);
	}
}

void
query_catalog_insert(const QueryDef *def)
{
	QueryRow row = encode(def);

	catalog_insert("query", row.values, row.nulls);
	link_sources(def);

	/* Ids start again when the extension is created again. */
	blob_forget_query(def->id);
}

void
query_catalog_update(const QueryDef *def)
{
	ScanKeyData key = int4_key(QUERY_ID + 1, def->id);
	QueryRow row = encode(def);
	QueryRow old;
	CatalogScan scan;

	lock_query(def->id);
	scan = catalog_scan("query", "query_pkey", RowExclusiveLock, 1, &key);
	if (!catalog_next(&scan, old.values, old.nulls))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("query \"%s\" was dropped by another transaction", def->name));
	delete_by_source("query_source", "query_source_pkey", decode(&old));
	catalog_replace(&scan, row.values, row.nulls);
	catalog_end(&scan);
	link_sources(def);
}

void
query_catalog_delete(const QueryDef *def)
{
	ScanKeyData key = int4_key(QUERY_ID + 1, def->id);

	lock_query(def->id);
	catalog_delete("query", "query_pkey", 1, &key);
	delete_by_source("query_source", "query_source_pkey", def);
	delete_by_source("dead_letter", "dead_letter_pkey", def);
}
