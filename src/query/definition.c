/*
 * definition.c
 *		Analyses, checks, stores and loads the statement of a query of either kind.
 *
 * Whoever changes queries takes definition_lock_all() before any batch lock.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_language.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/tablecmds.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/analyze.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "storage/lmgr.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "base/extension.h"
#include "base/limits.h"
#include "base/locks.h"
#include "catalog/query_cache.h"
#include "catalog/query_function.h"
#include "catalog/schema_copy.h"
#include "catalog/store.h"
#include "catalog/stream_catalog.h"
#include "compat.h"
#include "join/join.h"
#include "join/window.h"
#include "join/window_tables.h"
#include "query/chain.h"
#include "query/definition.h"
#include "rewrite/carry.h"
#include "rewrite/expression.h"
#include "rewrite/unseen.h"
#include "view/settings.h"

/* The sub-ID keeps this lock apart from the one that the server takes on the schema itself. */
void
definition_lock_all(void)
{
	LockDatabaseObject(NamespaceRelationId, store_namespace(), 1, ExclusiveLock);
}

void
definition_lock_deletes(const QueryDef *def)
{
	if (OidIsValid(def->view))
		LockRelationOid(def->view, ShareRowExclusiveLock);
}

void
definition_lock(const QueryDef *def)
{
	lock_batches_of(def->sources);
}

/* Rights come before each lock, so that a stranger takes none. */
static QueryDef *
lock_own(const char *name, Oid view, QueryPurpose purpose)
{
	List *locked = NIL;

	for (;;)
	{
		QueryDef *def = name ? query_catalog_lookup(name, false) : query_catalog_by_view(view);

		if (def == NULL)
			return NULL;

		/* The query may have been given other streams, or another owner, during the wait. */
		definition_require_owner(def);
		if (equal(def->sources, locked))
			return def;
		if (purpose == QUERY_TO_CHANGE)
		{
			definition_lock_all();
			definition_lock_deletes(def);
		}
		definition_lock(def);
		locked = def->sources;
	}
}

QueryDef *
definition_lock_own(const char *name, QueryPurpose purpose)
{
	return lock_own(name, InvalidOid, purpose);
}

QueryDef *
definition_lock_own_view(Oid view)
{
	return lock_own(NULL, view, QUERY_TO_CHANGE);
}

/* An error's position is in the query's SQL, not in the call that passed it. */
static void
point_into_sql(void *sql)
{
	int position = geterrposition();

	if (position <= 0)
		return;
	errposition(0);
	internalerrposition(position);
	internalerrquery(sql);
}

static RawStmt *
only_statement(const char *sql)
{
	List *statements = pg_parse_query(sql);

	if (list_length(statements) != 1)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("a query must be one statement, not %d", list_length(statements)),
				errhint("Create a query for each statement, or combine them with WITH."));

	RawStmt *raw = linitial(statements);
	Node *statement = raw->stmt;

	if (!IsA(statement, SelectStmt) && !IsA(statement, InsertStmt) && !IsA(statement, UpdateStmt) &&
		!IsA(statement, DeleteStmt) && !IsA(statement, MergeStmt))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a query cannot be a %s statement", CreateCommandName(statement)),
				errhint("Use SELECT, INSERT, UPDATE, DELETE or MERGE."));
	return raw;
}

Query *
definition_parse(const char *sql)
{
	ErrorContextCallback context = {
		.previous = error_context_stack, .callback = point_into_sql, .arg = pstrdup(sql)};

	error_context_stack = &context;

	Query *query = parse_analyze_fixedparams(only_statement(sql), sql, NULL, 0, NULL);

	error_context_stack = context.previous;
	if (query->commandType == CMD_UTILITY)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a query cannot be a SELECT INTO statement"),
				errhint("Create the table first, and use INSERT."));
	return query;
}

static Reads *
find_reads(const Query *query)
{
	return reads_find(reads_rewrite((Query *) copyObjectImpl(query)), NIL);
}

int
definition_count_reads(const Query *query)
{
	return find_reads(query)->top->degree;
}

void
definition_choose_time(QueryDef *def, const Query *query)
{
	ListCell *cell;

	foreach (cell, reads_survey(reads_rewrite((Query *) copyObjectImpl(query)), NIL)->streams)
		def->by_event_time |= stream_has_own_time(stream_catalog_get(lfirst_oid(cell)));
}

/* Checked early, so that a stranger to a stream learns nothing of it and locks nothing. */
static void
check_may_read(const Read *read)
{
	Oid reader = rte_rights(read->item->level->query, read->item->rte)->checkAsUser;

	if (!OidIsValid(reader))
		reader = GetUserId();
	if (pg_class_aclcheck(read->stream, reader, ACL_SELECT) != ACLCHECK_OK &&
		pg_attribute_aclcheck_all(read->stream, reader, ACL_SELECT, ACLMASK_ANY) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, get_rel_name(read->stream));
}

static void
check_room(const QueryDef *def, Oid stream)
{
	int others = 0;
	ListCell *cell;

	foreach (cell, query_catalog_reading(stream))
		others += ((QueryDef *) lfirst(cell))->id != def->id;
	if (others >= MAX_QUERIES_PER_STREAM)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("stream \"%s\" already has %d queries", get_rel_name(stream), others),
				errhint("Drop one, or copy its rows into a second stream and read that."));
}

/* While one stream's batch runs the others are empty, which only a UNION takes in its stride. */
static void
check_streams_apart(const Reads *reads)
{
	ListCell *cell;

	foreach (cell, reads->levels)
		if (list_length(reads->streams) > 1 && ((Level *) lfirst(cell))->sublink_degree > 0)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("a query of several streams cannot read one in a subquery expression"),
					errhint("Join them in FROM with a window, or create a query for each."));
}

static void
check_join(QueryDef *def, const Reads *reads)
{
	const JoinSides *sides = &join_analyse(def, reads)->sides;

	if (sides->kind != PATTERN_INNER && !OidIsValid(extension_relation("query_time")))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("the installed version of dsqos has only inner joins of streams"),
				errhint("Run ALTER EXTENSION dsqos UPDATE."));
	if (sides->kind != PATTERN_INNER && def->window_us == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("an outer, semi, anti or as-of join of streams needs window_time"),
				errdetail("It says how long a row can wait for its match."),
				errhint("Give window_time."));
	if (def->window_us == 0 && def->window_rows == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("a join of streams needs a window"),
				errdetail("Without one, every row would have to be kept for ever."),
				errhint("Give window_time or window_rows."));
	def->holds_rows = sides_hold_rows(sides);
}

void
definition_check(QueryDef *def, const Query *query)
{
	Reads *reads = find_reads(query);
	ListCell *cell;

	if (reads->reads == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("the query reads no stream"),
				errhint("Name a stream in FROM or USING. dsqos.create_stream() makes one."));
	foreach (cell, reads->reads)
		check_may_read(lfirst(cell));
	unseen_check(query, reads);
	if (reads_are_joined(reads))
		check_join(def, reads);
	else
		check_streams_apart(reads);
	carry_row_calls(reads);

	def->sources = reads->streams;
	def->targets = reads->targets;
	definition_lock_all();
	foreach (cell, def->sources)
		check_room(def, lfirst_oid(cell));
	chain_check(def);
}

void
definition_check_action_window(const QueryDef *def, const Query *query)
{
	if ((def->window_us > 0 || def->window_rows > 0) && !def->holds_rows &&
		definition_count_reads(query) < 2)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
			errmsg("an action can have a window only if it joins streams"),
			errdetail("Action \"%s\" joins none.", def->name),
			def->id == 0
				? errhint("Leave the window out, or use dsqos.create_view() for a sliding result.")
				: errhint(
					  "Leave the window out, or remove it with reset => '{window_time,window_rows}'."));
}

bool
definition_has_unused_window(const QueryDef *def)
{
	return !OidIsValid(def->view) && (def->window_us > 0 || def->window_rows > 0) &&
		   !def->holds_rows && !window_exists(def);
}

static void
refuse_temporary_objects(Oid function)
{
	Relation dependencies = table_open(DependRelationId, AccessShareLock);
	ScanKeyData keys[2];
	HeapTuple tuple;

	ScanKeyInit(&keys[0], Anum_pg_depend_classid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(ProcedureRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_objid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(function));

	SysScanDesc scan = systable_beginscan(dependencies, DependDependerIndexId, true, NULL, 2, keys);

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_depend dependency = (Form_pg_depend) GETSTRUCT(tuple);
		ObjectAddress used;

		ObjectAddressSet(used, dependency->refclassid, dependency->refobjid);
		if (is_objectclass_supported(used.classId) &&
			isAnyTempNamespace(get_object_namespace(&used)))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("a query cannot use temporary %s", getObjectDescription(&used, false)),
					errdetail("It runs in another process, and outlives this session."),
					errhint("Use a permanent or unlogged one."));
	}
	systable_endscan(scan);
	table_close(dependencies, AccessShareLock);
}

static Query *
select_columns(Oid relation, const Bitmapset *columns)
{
	RangeTblEntry *rte = relation_entry(relation, AccessShareLock);
	Query *query = select_from(rte);

	(void) rte_new_rights(query, rte);
	for (int member = -1; (member = bms_next_member(columns, member)) >= 0;)
	{
		AttrNumber attno = (AttrNumber) (member + FirstLowInvalidHeapAttributeNumber);
		Var *column = plain_var(1, attno, InvalidOid);

		get_atttypetypmodcoll(relation, attno, &column->vartype, &column->vartypmod,
							  &column->varcollid);
		query_add_output(query, (Expr *) column);
	}
	return query;
}

/*
 * The server notes no dependency on the columns that MERGE or ON CONFLICT assigns.  It does on
 * those of a SELECT, which unlike a row added to pg_depend comes through a dump and pg_upgrade.
 */
static bool
select_assigned_columns(Node *node, void *statements)
{
	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, select_assigned_columns, statements);

	Query *query = (Query *) node;

	if (query->commandType == CMD_MERGE || query->onConflict != NULL)
	{
		RangeTblEntry *target = rt_fetch(query->resultRelation, query->rtable);
		Bitmapset *assigned = bms_union(rte_rights(query, target)->insertedCols,
										rte_rights(query, target)->updatedCols);
		List **list = statements;

		*list = lappend(*list, select_columns(target->relid, assigned));
	}
	return query_tree_walker(query, select_assigned_columns, statements, 0);
}

/* As CREATE FUNCTION query_<id>() RETURNS void BEGIN ATOMIC query; END, without its checks. */
static Oid
create_function(int32 id, bool replace, Oid owner, const Query *query)
{
	List *statements = list_make1(copyObjectImpl(query));

	select_assigned_columns(linitial(statements), &statements);

	Node *body = (Node *) list_make1(statements);
	ObjectAddress function =
		ProcedureCreate(psprintf("query_%d", id), store_namespace(), replace, false, VOIDOID, owner,
						SQLlanguageId, InvalidOid, "", NULL, body, PROKIND_FUNCTION, false, false,
						false, PROVOLATILE_VOLATILE, PROPARALLEL_UNSAFE, buildoidvector(NULL, 0), 0,
						0, 0, NIL, NO_TRANSFORMS, 0, InvalidOid, 100, 0);

	return function.objectId;
}

void
definition_store(QueryDef *def, const Query *query)
{
	bool replace = OidIsValid(def->function);
	Oid owner = def->owner;

	/* IDs are never reused, so a small one proves that there is room. */
	if (!replace && def->id > MAX_QUERIES && list_length(query_catalog_all()) >= MAX_QUERIES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a database can have at most %d queries", MAX_QUERIES),
				errhint("Drop some, or use another database."));
	if (replace)
		owner = ((Form_pg_proc) GETSTRUCT(query_function_tuple(def)))->proowner;
	if (replace && store_list(def->id, "window") != NIL)
		window_drop_unfit(def, query_function_load(def), query);

	List *copy = schema_copy_in_function(def->function);

	def->function = create_function(def->id, replace, owner, query);
	CommandCounterIncrement();
	schema_copy_to_function(def->function, copy);
	refuse_temporary_objects(def->function);
	query_forget(def->id);
}

void
definition_require_owner(const QueryDef *def)
{
	if (!has_privs_of_role(GetUserId(), def->owner))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of query %s", query_display_name(def)),
				errhint("dsqos_queries shows its owner."));
}

/* ALTER FUNCTION would want the new owner to have rights on the schema. */
static void
set_function_owner(HeapTuple tuple, Oid owner)
{
	Relation functions = table_open(ProcedureRelationId, RowExclusiveLock);
	int columns[] = {Anum_pg_proc_proowner, Anum_pg_proc_proacl};
	Oid function = ((Form_pg_proc) GETSTRUCT(tuple))->oid;
	Oid old_owner = ((Form_pg_proc) GETSTRUCT(tuple))->proowner;
	Datum values[] = {ObjectIdGetDatum(owner), 0};
	bool nulls[] = {false, false};

	values[1] = heap_getattr(tuple, Anum_pg_proc_proacl, RelationGetDescr(functions), &nulls[1]);
	if (!nulls[1])
		values[1] = PointerGetDatum(aclnewowner(DatumGetAclP(values[1]), old_owner, owner));
	tuple = heap_modify_tuple_by_cols(tuple, RelationGetDescr(functions), lengthof(columns),
									  columns, values, nulls);
	CatalogTupleUpdate(functions, &tuple->t_self, tuple);
	changeDependencyOnOwner(ProcedureRelationId, function, owner);
	table_close(functions, RowExclusiveLock);
}

void
definition_set_owner(QueryDef *def, Oid owner)
{
	ListCell *cell;

	require_can_become(GetUserId(), owner);
	set_function_owner(query_function_tuple(def), owner);
	foreach (cell, view_settings_functions(def->id))
		set_function_owner(SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(lfirst_oid(cell))), owner);
	foreach (cell, store_list(def->id, ""))
		ATExecChangeOwner(lfirst_oid(cell), owner, true, AccessExclusiveLock);
	CommandCounterIncrement();
	def->owner = owner;
	query_forget(def->id);
}
