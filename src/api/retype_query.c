/*
 * retype_query.c
 *		Defines a query again, after columns that it uses have changed their types.
 *
 * Its SQL is analysed afresh, as its owner, and what it stores is converted.  From then on the
 * stored statement and the new one are the same, so the steps of alter_query() keep everything.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"

#include "api/change_streams.h"
#include "api/retype_query.h"
#include "catalog/query_cache.h"
#include "catalog/query_function.h"
#include "catalog/store.h"
#include "join/held_rows.h"
#include "join/window_tables.h"
#include "query/authors.h"
#include "query/current_sql.h"
#include "query/definition.h"
#include "query/query.h"
#include "query/retype_table.h"
#include "query/retype_view.h"
#include "query/running.h"
#include "query/view_definition.h"
#include "query/view_readers.h"
#include "query/whole_keys.h"
#include "view/indexes.h"

#define STORED_HINT                                                                                \
	"Choose a type that holds what is stored. Or first empty the query, with dsqos.alter_query(name, results => 'reset'), or drop it."

/* In SQL these would become explicit, and would narrow a widened column again. */
static Node *
strip_casts(Node *node, void *unused)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, strip_casts, NULL,
										   QTW_IGNORE_JOINALIASES);
	return expression_tree_mutator(strip_implicit_coercions(node), strip_casts, NULL);
}

static char *
deparse(const QueryDef *def)
{
	Node *statement = strip_casts((Node *) statement_name_views(query_function_load(def)), NULL);
	Identity caller = identity_enter(def->owner, NULL);
	char *sql = pg_get_querydef((Query *) statement, false);

	identity_leave(caller);
	return sql;
}

static bool
count_integer_divisions(Node *node, int *count)
{
	static const Oid divisions[] = {F_INT2DIV,  F_INT4DIV,  F_INT8DIV,  F_INT24DIV, F_INT42DIV,
									F_INT28DIV, F_INT82DIV, F_INT48DIV, F_INT84DIV};

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, count_integer_divisions, count, 0);
	for (size_t i = 0; IsA(node, OpExpr) && i < lengthof(divisions); i++)
		*count += get_opcode(((OpExpr *) node)->opno) == divisions[i];
	return expression_tree_walker(node, count_integer_divisions, count);
}

static QueryDef *
lock_definition(int32 id)
{
	const QueryDef *def = query_catalog_get(id);

	if (def == NULL)
		return NULL;
	definition_lock_deletes(def);
	definition_lock(def);
	if (OidIsValid(def->view))
		LockRelationOid(def->view, AccessExclusiveLock);

	/* The worker may have marked it failed during the wait. */
	return query_catalog_get(id);
}

/* As the owner.  Analysis can run code, so the role must have no say in what the names mean. */
static char *
text_to_analyse(const QueryDef *def, Oid role)
{
	ListCell *cell;

	foreach (cell, has_privs_of_role(role, def->owner) ? NIL : fetch_search_path(false))
		if (DatumGetBool(DirectFunctionCall3(has_schema_privilege_id_id, ObjectIdGetDatum(role),
											 ObjectIdGetDatum(lfirst_oid(cell)),
											 CStringGetTextDatum("CREATE"))))
			return NULL;
	return query_current_sql(def) == def->sql ? def->sql : NULL;
}

QueryBefore
retype_query_prepare(int32 id)
{
	const QueryDef *def = lock_definition(id);
	Identity caller = query_become_owner(def);
	Query *statement = query_function_load(def);
	QueryBefore before = {.id = id,
						  .text = text_to_analyse(def, caller.user),
						  .deparsed = deparse(def),
						  .authors = authors_of(statement),
						  .state = stored_state_of(def, statement),
						  .indexes = view_indexes(def)};

	count_integer_divisions((Node *) statement, &before.integer_divisions);
	identity_leave(caller);
	return before;
}

/* definition_store() would compare it with the old statement, and empty the windows. */
static void
overwrite_statement(const QueryDef *def, Query *statement)
{
	Relation functions = table_open(ProcedureRelationId, RowExclusiveLock);
	int column = Anum_pg_proc_prosqlbody;
	Datum body = CStringGetTextDatum(nodeToString(list_make1(list_make1(statement))));
	HeapTuple tuple = heap_modify_tuple_by_cols(
		query_function_tuple(def), RelationGetDescr(functions), 1, &column, &body, &(bool){false});

	CatalogTupleUpdate(functions, &tuple->t_self, tuple);
	table_close(functions, RowExclusiveLock);
	CommandCounterIncrement();
	query_forget(def->id);
}

/* Their expressions may call the old aggregates. */
static void
drop_indexes(const QueryDef *def, List *indexes)
{
	ListCell *cell;

	foreach (cell, indexes)
		store_drop_relations(
			list_make1_oid(view_index_find(def, ((ViewIndex *) lfirst(cell))->name)));
}

static const char *
kind_of(const QueryDef *def)
{
	return OidIsValid(def->view) ? "continuous view" : "action";
}

static void
warn_of_divisions(const QueryDef *def, const char *name, int before, Query *statement)
{
	int after = 0;

	count_integer_divisions((Node *) statement, &after);
	if (after != before)
		ereport(WARNING,
				errmsg("a division in %s %s now %s its fraction", kind_of(def), name,
					   after < before ? "keeps" : "drops"),
				errdetail("What is already stored was computed with the old type."),
				errhint("Say what you mean with div() or a cast, by dsqos.alter_query()."));
}

/* The user's text is best, since analysis drops a cast to the type that a column already has. */
static List *
redefine(const QueryDef *old, const QueryBefore *before, bool same_columns, const char *name)
{
	QueryDef def = *old;
	const char *sql = same_columns && before->text ? before->text : before->deparsed;
	Query *parsed = definition_parse(sql);

	authors_require_trusted(parsed, before->authors);

	Query *statement = inputs_attach(&def, parsed);
	StoredState state = stored_state_of(&def, statement);
	List *readers = NIL;

	warn_of_divisions(&def, name, before->integer_divisions, statement);
	drop_indexes(&def, before->indexes);
	retype_store(&def, &before->state, &state);
	overwrite_statement(&def, statement);
	definition_store(&def, statement);
	if (OidIsValid(def.view))
	{
		readers = retype_view(&def, statement);
		view_redefine(&def, old, NULL, true);
	}
	else
	{
		definition_check(&def, statement);
		window_rebuild(&def, statement, true);
		running_build(&def);
	}
	query_catalog_update(&def);
	query_forget(def.id);
	view_indexes_restore(&def, before->indexes);
	change_streams_follow_view(&def);
	whole_keys_check(&def);
	if (def.failure == NULL)
		query_try(&def);
	return readers;
}

/* In PG_CATCH().  The user wrote ALTER TABLE, and must learn which query the error is about. */
static void
rethrow_for(const QueryDef *def, const char *name)
{
	int category = ERRCODE_TO_CATEGORY(geterrcode());

	if (category != ERRCODE_DATA_EXCEPTION && category != ERRCODE_FEATURE_NOT_SUPPORTED &&
		category != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION &&
		category != ERRCODE_DEPENDENT_PRIVILEGE_DESCRIPTORS_STILL_EXIST)
		PG_RE_THROW();

	ErrorData *cause = CopyErrorData();
	const char *hint = cause->hint ? cause->hint : STORED_HINT;

	if (category == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION)
		hint = RETYPE_HINT;
	FlushErrorState();
	ereport(ERROR, errcode(cause->sqlerrcode),
			errmsg("cannot change the column's type under %s %s: %s", kind_of(def), name,
				   cause->message),
			cause->detail ? errdetail("%s", cause->detail) : 0, errhint("%s", hint));
}

List *
retype_query(const QueryBefore *before, bool same_columns)
{
	const QueryDef *def = lock_definition(before->id);
	MemoryContext context = CurrentMemoryContext;
	List *volatile readers = NIL;

	/* The same command may have dropped it, with another column. */
	if (def == NULL)
		return NIL;

	const char *name = query_display_name(def);
	Identity caller = query_become_owner(def);

	PG_TRY();
	{
		readers = redefine(def, before, same_columns, name);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		rethrow_for(def, name);
	}
	PG_END_TRY();
	identity_leave(caller);
	return readers;
}

static void
convert_held(Oid held, Oid stream, List *columns)
{
	List *changes = NIL;
	ListCell *cell;

	foreach (cell, columns)
	{
		AttrNumber stored = get_attnum(held, lfirst(cell));
		AttrNumber column = get_attnum(stream, lfirst(cell));
		Oid type;
		int32 typmod;
		Oid collation;

		if (stored <= 0 || column <= 0)
			continue;
		get_atttypetypmodcoll(stream, column, &type, &typmod, &collation);
		if (types_are_akin(get_atttype(held, stored), type))
			changes = changes_add_cast(changes, held, lfirst(cell), type, typmod);
	}
	retype_table(held, changes);
}

void
retype_query_held(const QueryDef *def, Oid stream, List *columns)
{
	MemoryContext context = CurrentMemoryContext;
	const char *name = query_display_name(def);

	if (!OidIsValid(held_table(def, stream)))
		return;
	definition_lock(def);
	PG_TRY();
	{
		convert_held(held_table(def, stream), stream, columns);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		rethrow_for(def, name);
	}
	PG_END_TRY();
}
