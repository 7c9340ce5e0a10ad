/*
 * change_streams.c
 *		dsqos.create_change_stream(), and the inputs of queries that read views.
 *
 * The view's batch locks are held until the transaction ends.  So what the creator then reads from
 * the view is exactly what the first change applies to.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "catalog/toasting.h"
#include "commands/tablecmds.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "api/args.h"
#include "api/change_streams.h"
#include "api/publications.h"
#include "api/stream_table.h"
#include "api/streams.h"
#include "base/values.h"
#include "catalog/store.h"
#include "query/chain.h"
#include "query/definition.h"
#include "query/view_readers.h"
#include "rewrite/reads.h"
#include "view/change_rules.h"
#include "view/table.h"

static List *
columns_of(Oid relation)
{
	TupleDesc desc = lookup_rowtype_tupdesc_copy(get_rel_type_id(relation), -1);
	List *columns = NIL;

	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, i);

		if (!column->attisdropped)
			columns = lappend(columns, makeColumnDef(NameStr(column->attname), column->atttypid,
													 column->atttypmod, column->attcollation));
	}
	return columns;
}

/* Only the holder of definition_lock_all() changes a view, but its worker may mark it failed. */
static QueryDef *
lock_view(const QueryDef *view)
{
	definition_lock(view);
	LockRelationOid(view->view, AccessShareLock);
	return query_catalog_get(view->id);
}

static void
set_field(CatalogRow *row, const char *name, Datum value)
{
	row->values[column_index(row->table, name)] = value;
	row->nulls[column_index(row->table, name)] = false;
}

/* Makes a table that has the view's columns a change stream of it.  kinds is NIL for all. */
static void
subscribe(CatalogRow *row, QueryDef *view, const ChangeRules *rules, List *kinds)
{
	Oid table = stream_row_relation(row);

	set_field(row, "changes_of", ObjectIdGetDatum(view->view));
	if (kinds != NIL)
		set_field(row, "changes", PointerGetDatum(text_list_to_array(kinds)));
	if (rules->time_column != 0)
	{
		set_field(row, "event_time",
				  CStringGetTextDatum(get_attname(table, rules->time_column, false)));
		set_field(row, "grace", PointerGetDatum(interval_from_us(0)));
		set_field(row, "time_zone", CStringGetTextDatum(rules->time_zone));
	}
	stream_catalog_store(row);
	view->change_streams = lappend_oid(view->change_streams, table);
	chain_check(view);
	query_catalog_update(view);
}

static List *
arg_kinds(FunctionCallInfo fcinfo, int n)
{
	List *kinds = PG_ARGISNULL(n) ? NIL : text_array_to_list(PG_GETARG_ARRAYTYPE_P(n));
	ListCell *cell;

	if (!PG_ARGISNULL(n) && kinds == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("changes must name at least one kind"), errhint("Leave it out for all."));
	foreach (cell, kinds)
	{
		const char *name = lfirst(cell) ? lfirst(cell) : "NULL";
		int kind = 0;

		while (kind < CHANGE_KINDS && strcmp(name, change_kind_names[kind]) != 0)
			kind++;
		if (kind == CHANGE_KINDS)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("invalid value for changes: \"%s\"", name),
					errhint("Choose from insert, update, delete and close."));
	}
	return kinds;
}

/* Rights come before the locks, so that a stranger takes none. */
static QueryDef *
arg_own_view(FunctionCallInfo fcinfo, int n)
{
	QueryDef *view = NULL;

	arg_require(fcinfo, n, "view");
	for (int pass = 0; pass < 2; pass++)
	{
		if (pass > 0)
			definition_lock_all();
		view = query_catalog_by_view(PG_GETARG_OID(n));
		if (view == NULL)
			ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
					errmsg("\"%s\" is not a continuous view", stream_name(PG_GETARG_OID(n))),
					errhint("Name a view that dsqos.create_view() has made."));
		definition_require_owner(view);
	}
	return lock_view(view);
}

static Oid
create_table(RangeVar *name, const QueryDef *view)
{
	CreateStmt *create = makeNode(CreateStmt);

	if (isAnyTempNamespace(RangeVarGetCreationNamespace(name)))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a stream cannot be temporary"),
				errhint("The worker cannot read a session's tables. Name another schema."));
	if (get_attnum(view->view, CHANGE_COLUMN) != 0 || get_attnum(view->view, PREVIOUS_COLUMN) != 0)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
				errmsg("view \"%s\" has a column named " CHANGE_COLUMN " or " PREVIOUS_COLUMN,
					   view->name),
				errhint("A change stream adds those. Rename the view's with ALTER VIEW."));
	create->relation = name;
	create->accessMethod = "heap";
	create->tableElts = list_concat(
		columns_of(view->view),
		list_make2(makeColumnDef(CHANGE_COLUMN, TEXTOID, -1, InvalidOid),
				   makeColumnDef(PREVIOUS_COLUMN, get_rel_type_id(view->view), -1, InvalidOid)));

	Oid table = DefineRelation(create, RELKIND_RELATION, view->owner, NULL, NULL).objectId;

	CommandCounterIncrement();
	NewRelationCreateToastTable(table, (Datum) 0);
	stream_table_equip(table);
	return table;
}

PG_FUNCTION_INFO_V1(dsqos_create_change_stream);
Datum
dsqos_create_change_stream(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("dsqos.create_change_stream()");

	RangeVar *name = arg_stream_name(fcinfo, 0);
	List *kinds = arg_kinds(fcinfo, 2);
	QueryDef *view = arg_own_view(fcinfo, 1);
	ChangeRules rules = change_rules_of(view);

	if (rules.obstacle)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("view \"%s\" cannot have a change stream", view->name),
				errdetail("%s", rules.obstacle),
				errhint("Take the changes of a view of plain rows or groups, and do the rest in a "
						"query on them."));
	if (!rules.closes && list_length(kinds) == 1 &&
		strcmp(linitial(kinds), change_kind_names[CHANGE_CLOSE]) == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("nothing in view \"%s\" ever closes", view->name),
				errhint("Give it close_column and close_after, or session_gap."));
	stream_admit(name->relname);

	Oid table = create_table(name, view);

	subscribe(stream_row_default(table), view, &rules, kinds);
	publications_warn();
	PG_RETURN_OID(table);
}

/* An input's rows are as urgent as those that they were made of. */
static int64
least_deadline_us(const QueryDef *view)
{
	int64 least = PG_INT64_MAX;
	ListCell *cell;

	foreach (cell, view->sources)
		least = Min(least, stream_catalog_get(lfirst_oid(cell))->qos.deadline_us);
	return least;
}

static Oid
create_input(const QueryDef *def, QueryDef *view, const ChangeRules *rules)
{
	int number = 1;

	while (OidIsValid(store_find(def->id, psprintf(INPUT_PREFIX "%d", number))))
		number++;
	stream_admit(view->name);

	Oid table = store_create_table(def, psprintf(INPUT_PREFIX "%d", number), columns_of(view->view),
								   true, NIL);
	CatalogRow *row = stream_row_default(table);
	Identity caller = identity_enter_catalog();

	stream_table_equip(table);
	identity_leave(caller);
	set_field(row, "deadline", PointerGetDatum(interval_from_us(least_deadline_us(view))));
	subscribe(row, view, rules, list_make1(pstrdup(change_kind_names[rules->final_kind])));
	return table;
}

/* A new statement keeps the input of the old one, with the rows that wait there. */
static Oid
find_input(const QueryDef *def, Oid view)
{
	ListCell *cell;

	foreach (cell, def->sources)
		if (stream_as_named(lfirst_oid(cell)) == view)
			return lfirst_oid(cell);
	return InvalidOid;
}

static Query *
attach_input(QueryDef *def, Query *query, const QueryDef *view, const ChangeRules *rules)
{
	Oid input = find_input(def, view->view);

	if (pg_class_aclcheck(view->view, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_VIEW, view->name);
	if (view->id == def->id)
		ereport(ERROR, errcode(ERRCODE_INVALID_RECURSION),
				errmsg("view \"%s\" cannot read itself", view->name),
				errhint("Name a stream, or another view."));
	if (def->id == 0)
		def->id = query_catalog_next_id();
	if (!OidIsValid(input))
		input = create_input(def, lock_view(view), rules);
	return statement_use_input(query, view->view, input);
}

static const char *
why_not_final(const ChangeRules *rules)
{
	return rules->obstacle ? rules->obstacle : "Its rows can change at any time.";
}

Query *
inputs_attach(QueryDef *def, Query *query)
{
	List *views = views_named(query);
	bool attached = false;
	ChangeRules rules = {0};
	ListCell *cell;

	if (views == NIL || reads_survey(reads_rewrite(copyObject(query)), NIL)->reads != NIL)
		return query;
	foreach (cell, views)
	{
		rules = change_rules_of(lfirst(cell));
		if (rules.has_final_rows)
			query = attach_input(def, query, lfirst(cell), &rules);
		attached |= rules.has_final_rows;
	}
	if (!attached)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
			errmsg("the query names no stream, and the rows of view \"%s\" are not final",
				   ((QueryDef *) llast(views))->name),
			errdetail("%s", why_not_final(&rules)),
			rules.obstacle
				? errhint(
					  "Read a view of plain rows, or of plain groups that close, and do the rest in this query. Or use CREATE VIEW.")
				: errhint(
					  "Read a view of rows, or one with close_column or session_gap. Or read its "
					  "changes, with dsqos.create_change_stream()."));
	return query;
}

void
inputs_drop_unused(const QueryDef *def)
{
	List *unused = list_difference_oid(store_list(def->id, INPUT_PREFIX), def->sources);
	ListCell *cell;

	foreach (cell, unused)
		stream_forget(lfirst_oid(cell));
	store_drop_relations(unused);
}

/* Its columns that are the view's.  In a user's stream, dsqos_change and dsqos_previous are not. */
static List *
view_columns_in(Oid stream)
{
	List *columns = columns_of(stream);
	ListCell *cell;

	foreach (cell, columns)
	{
		const char *name = lfirst_node(ColumnDef, cell)->colname;

		if (!stream_is_input(stream) && is_change_column(name))
			columns = foreach_delete_current(columns, cell);
	}
	return columns;
}

static const char *
why_unfit(const StreamDef *stream, const ChangeRules *rules, List *columns)
{
	if (rules->obstacle)
		return rules->obstacle;
	if (stream_is_input(stream->stream) &&
		!(rules->has_final_rows && change_stream_takes(stream, rules->final_kind)))
		return "Its rows would no longer become final as they do now.";
	if (stream->time.column &&
		(rules->time_column == 0 || rules->time_column > list_length(columns) ||
		 strcmp(list_nth_node(ColumnDef, columns, rules->time_column - 1)->colname,
				stream->time.column) != 0))
		return psprintf("Column \"%s\" would no longer be the time of its changes.",
						stream->time.column);
	if (stream->time.column && strcmp(stream->time.zone, rules->time_zone) != 0 &&
		getBaseType(list_nth_node(ColumnDef, columns, rules->time_column - 1)->typeName->typeOid) ==
			TIMESTAMPOID)
		return psprintf("Column \"%s\" would no longer be in time zone \"%s\".",
						stream->time.column, stream->time.zone);
	return NULL;
}

/*
 * The view's owner has no rights on another's input.  Adding a column runs nobody's code, unless
 * its type is a domain.
 */
static void
add_column(Oid stream, ColumnDef *column)
{
	AlterTableCmd *command = makeNode(AlterTableCmd);
	Identity caller = get_typtype(column->typeName->typeOid) == TYPTYPE_DOMAIN
						  ? identity_enter(GetUserId(), NULL)
						  : identity_enter_catalog();

	command->subtype = AT_AddColumn;
	command->def = (Node *) column;
	view_alter_relation(stream, list_make1(command));
	identity_leave(caller);
}

void
change_streams_follow_view(const QueryDef *def)
{
	ListCell *stream;
	ListCell *cell;

	foreach (stream, def->change_streams)
	{
		ChangeRules rules = change_rules_of(def);
		List *columns = view_columns_in(lfirst_oid(stream));
		const char *why = why_unfit(stream_catalog_get(lfirst_oid(stream)), &rules, columns);

		if (why)
			ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
					errmsg("cannot alter view %s in that way because %s depends on it",
						   query_display_name(def), change_stream_describe(lfirst_oid(stream))),
					errdetail("%s", why), errhint("Drop that first."));
		foreach (cell, list_copy_tail(columns_of(def->view), list_length(columns)))
			add_column(lfirst_oid(stream), lfirst(cell));
	}
}
