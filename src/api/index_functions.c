/*
 * index_functions.c
 *		dsqos.create_index() and dsqos.drop_index().
 *
 * An index's name belongs to the schema of its view.  The batch locks come before any lock on the
 * view's tables, as they do in the worker.
 */
#include "postgres.h"

#include "catalog/index.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parser.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "api/args.h"
#include "catalog/store.h"
#include "query/definition.h"
#include "view/indexes.h"

#define COLUMNS_HINT "List the view's columns by name, as in 'region, total DESC NULLS LAST'."

static RangeVar *
name_argument(FunctionCallInfo fcinfo)
{
	return makeRangeVarFromNameList(
		textToQualifiedNameList(cstring_to_text(arg_text(fcinfo, 0, "name"))));
}

/* The position would be in a statement that the user never wrote. */
static void
explain_syntax_error(void *unused)
{
	errposition(0);
	errhint(COLUMNS_HINT);
}

static void
refuse_columns(const char *columns)
{
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			errmsg("invalid list of columns for an index: \"%s\"", columns), errhint(COLUMNS_HINT));
}

/* The text is parsed as an ORDER BY, and never run.  Only names and directions are taken from it.
 */
static List *
parse_order(const char *columns)
{
	ErrorContextCallback context = {.previous = error_context_stack,
									.callback = explain_syntax_error};

	error_context_stack = &context;

	List *statements = raw_parser(psprintf("SELECT ORDER BY %s", columns), RAW_PARSE_DEFAULT);

	error_context_stack = context.previous;

	SelectStmt *select = castNode(SelectStmt, linitial_node(RawStmt, statements)->stmt);
	List *order = select->sortClause;

	select->sortClause = NIL;
	if (list_length(statements) != 1 ||
		!equal(select, linitial_node(RawStmt, raw_parser("SELECT", RAW_PARSE_DEFAULT))->stmt))
		refuse_columns(columns);
	return order;
}

static List *
parse_columns(const char *columns)
{
	List *elements = NIL;
	ListCell *cell;

	foreach (cell, parse_order(columns))
	{
		const SortBy *item = lfirst(cell);
		List *fields = IsA(item->node, ColumnRef) ? ((ColumnRef *) item->node)->fields : NIL;
		IndexElem *element = makeNode(IndexElem);

		if (list_length(fields) != 1 || !IsA(linitial(fields), String) || item->useOp != NIL)
			refuse_columns(columns);
		element->name = strVal(linitial(fields));
		element->ordering = item->sortby_dir;
		element->nulls_ordering = item->sortby_nulls;
		elements = lappend(elements, element);
	}
	return elements;
}

static QueryDef *
lock_own_view(Oid view)
{
	QueryDef *def = definition_lock_own_view(view);
	const char *name = get_rel_name(view);

	if (def == NULL)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a continuous view", name ? name : psprintf("%u", view)),
				errhint("dsqos_queries lists the views. For a table, use CREATE INDEX."));
	return def;
}

/* There are several only if a view has been moved into the schema. */
static List *
views_with_index(const char *schema, const char *name)
{
	List *views = NIL;
	ListCell *cell;

	foreach (cell, query_catalog_all())
	{
		QueryDef *def = lfirst(cell);

		if (OidIsValid(def->view) && strcmp(def->schema, schema) == 0 &&
			OidIsValid(view_index_find(def, name)))
			views = lappend(views, def);
	}
	return views;
}

PG_FUNCTION_INFO_V1(dsqos_create_index);
Datum
dsqos_create_index(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("dsqos.create_index()");
	arg_require(fcinfo, 1, "view");

	const RangeVar *name = name_argument(fcinfo);
	ViewIndex index = {name->relname, parse_columns(arg_text(fcinfo, 2, "columns"))};

	if (strlen(index.name) > MAX_INDEX_NAME_BYTES)
		ereport(ERROR, errcode(ERRCODE_NAME_TOO_LONG),
				errmsg("the name of index \"%s\" is too long", index.name),
				errhint("Choose one of at most %d bytes.", MAX_INDEX_NAME_BYTES));

	const QueryDef *def = lock_own_view(PG_GETARG_OID(1));

	if (name->schemaname && strcmp(name->schemaname, def->schema) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("index \"%s\" must be in the schema of view \"%s\"", index.name, def->name),
				errhint("Leave the schema out of its name."));
	if (views_with_index(def->schema, index.name) != NIL)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("index \"%s\" already exists", index.name),
				errhint("Drop it with dsqos.drop_index(), or choose another name."));
	view_index_create(def, &index);
	PG_RETURN_VOID();
}

static const QueryDef *
view_of_index(const RangeVar *name)
{
	List *schemas = name->schemaname
						? list_make1_oid(LookupExplicitNamespace(name->schemaname, false))
						: fetch_search_path(false);
	ListCell *cell;

	foreach (cell, schemas)
	{
		List *views = views_with_index(get_namespace_name(lfirst_oid(cell)), name->relname);

		if (list_length(views) > 1)
			ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_ALIAS),
					errmsg("views \"%s\" and \"%s\" both have an index \"%s\"",
						   ((QueryDef *) linitial(views))->name,
						   ((QueryDef *) lsecond(views))->name, name->relname),
					errhint("Move one of them with ALTER VIEW ... SET SCHEMA."));
		if (views != NIL)
			return linitial(views);
	}
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("index \"%s\" does not exist", name->relname),
			errhint("dsqos.explain() lists a view's indexes."));
}

PG_FUNCTION_INFO_V1(dsqos_drop_index);
Datum
dsqos_drop_index(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("dsqos.drop_index()");

	const RangeVar *name = name_argument(fcinfo);

	definition_require_owner(view_of_index(name));
	definition_lock_all();

	const QueryDef *def = lock_own_view(view_of_index(name)->view);
	Oid index = view_index_find(def, name->relname);

	/* Readers lock the table before its indexes. */
	LockRelationOid(IndexGetRelation(index, false), AccessExclusiveLock);
	store_drop_relations(list_make1_oid(index));
	PG_RETURN_VOID();
}
