/*
 * narrow_view.c
 *		Takes the last columns from a view whose changes are read, and from its change streams.
 *
 * The view must keep its OID and its row type, and cannot have dropped columns.  An input's
 * columns must have the view's numbers.  So both lose theirs in pg_attribute, which is safe only
 * if no stored tree or value still has them.  pg_depend does not know of a JOIN's list of
 * columns, nor of those in a whole row, so both of these are refused.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "commands/tablecmds.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "catalog/letter_catalog.h"
#include "catalog/query_function.h"
#include "catalog/stream_catalog.h"
#include "compat.h"
#include "query/dependencies.h"
#include "query/narrow_view.h"
#include "query/retype_table.h"
#include "query/view_readers.h"
#include "view/change_writer.h"

static void
refuse(const QueryDef *def, const char *reason, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
			errmsg("cannot drop columns of view \"%s\"", def->name), errdetail("%s", reason),
			errhint("%s", hint));
}

static void
refuse_for_query(const QueryDef *def, const QueryDef *reader, const char *what)
{
	refuse(def, psprintf("Query %s uses %s.", query_display_name(reader), what),
		   "Change or drop that query first.");
}

static void
refuse_for(const QueryDef *def, const Dependency *dependency, const char *what)
{
	if (dependency->query)
		refuse_for_query(def, dependency->query, what);
	refuse(def,
		   psprintf("There is a dependency of %s on %s.",
					getObjectDescription(&dependency->dependent, false), what),
		   "Drop that first, and create it again afterwards.");
}

static bool
is_own(const QueryDef *def, const Dependency *dependency)
{
	return dependency->query && dependency->query->id == def->id;
}

static void
check_column(const QueryDef *def, Oid relation, AttrNumber column)
{
	ListCell *cell;

	foreach (cell, dependencies_on(&(ObjectAddress){RelationRelationId, relation, column}))
		if (!is_own(def, lfirst(cell)))
			refuse_for(def, lfirst(cell),
					   psprintf("column \"%s\"", get_attname(relation, column, false)));
}

/* Only the dsqos_previous of a change stream may have the relation's row type. */
static void
check_row_type(const QueryDef *def, Oid relation)
{
	Oid type = get_rel_type_id(relation);
	ListCell *cell;

	foreach (cell, list_concat(
					   dependencies_on(&(ObjectAddress){TypeRelationId, type, 0}),
					   dependencies_on(&(ObjectAddress){TypeRelationId, get_array_type(type), 0})))
	{
		const ObjectAddress *user = &((Dependency *) lfirst(cell))->dependent;

		if (user->classId != RelationRelationId ||
			!list_member_oid(def->change_streams, user->objectId) ||
			user->objectSubId != get_attnum(user->objectId, PREVIOUS_COLUMN))
			refuse_for(def, lfirst(cell), psprintf("whole rows of \"%s\"", stream_name(relation)));
	}
}

/* A query may depend on the view through a field of dsqos_previous. */
static void
check_view(const QueryDef *def, int ncolumns, int nold)
{
	ListCell *cell;

	for (int column = ncolumns + 1; column <= nold; column++)
		check_column(def, def->view, (AttrNumber) column);
	check_row_type(def, def->view);
	foreach (cell, dependencies_on(&(ObjectAddress){RelationRelationId, def->view, 0}))
	{
		const Dependency *dependency = lfirst(cell);

		if (!is_own(def, dependency) &&
			(dependency->query == NULL ||
			 statement_names(query_function_load(dependency->query), def->view)))
			refuse_for(def, dependency, "the view as a table");
	}
}

static bool
has_join(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_join, NULL, 0);
	return IsA(node, JoinExpr) || expression_tree_walker(node, has_join, NULL);
}

/* types are the row types of the view and of the change stream. */
static bool
has_whole_row(Node *node, List *types)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_whole_row, types, QTW_IGNORE_JOINALIASES);
	if (IsA(node, FieldSelect) && IsA(((FieldSelect *) node)->arg, Var))
		return false;
	if (IsA(node, Var))
		return list_member_oid(types, ((Var *) node)->vartype);
	return expression_tree_walker(node, has_whole_row, types);
}

static void
check_readers(const QueryDef *def, Oid stream)
{
	List *types = list_make2_oid(get_rel_type_id(def->view), get_rel_type_id(stream));
	bool is_input = stream_is_input(stream);
	ListCell *cell;

	check_row_type(def, stream);
	foreach (cell, query_catalog_reading(stream))
	{
		const QueryDef *reader = lfirst(cell);
		Node *statement = (Node *) query_function_load(reader);

		if (is_input && has_join(statement, NULL))
			refuse_for_query(def, reader, "the view and a JOIN");
		if (has_whole_row(statement, types))
			refuse_for_query(def, reader, "whole rows of the view");

		/* A letter has dsqos_previous as text, with every field. */
		if (!is_input && list_member_oid(letter_catalog_streams(reader->id), stream))
			refuse(def, psprintf("Query %s has dead letters.", query_display_name(reader)),
				   "Retry or discard them first.");
	}
}

/* The columns after the first ncolumns have been dropped, and no stored value of theirs may stay.
 */
static void
forget_columns(Oid relid, int ncolumns, int nold)
{
	Relation attributes = table_open(AttributeRelationId, RowExclusiveLock);
	Relation classes = table_open(RelationRelationId, RowExclusiveLock);
	HeapTuple class = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));

	for (int column = ncolumns + 1; column <= nold; column++)
	{
		HeapTuple tuple =
			SearchSysCacheCopy2(ATTNUM, ObjectIdGetDatum(relid), Int16GetDatum((int16) column));

		CatalogTupleDelete(attributes, &tuple->t_self);
	}
	((Form_pg_class) GETSTRUCT(class))->relnatts = (int16) ncolumns;
	CatalogTupleUpdate(classes, &class->t_self, class);
	table_close(classes, RowExclusiveLock);
	table_close(attributes, RowExclusiveLock);
	CommandCounterIncrement();
}

static void
narrow_stream(const QueryDef *def, Oid stream, TupleDesc view, int ncolumns)
{
	TupleDesc desc = lock_and_describe(stream, "dsqos.alter_query");
	bool is_input = stream_is_input(stream);
	const char *time_column = stream_catalog_get(stream)->time.column;
	List *commands = NIL;
	int place = 0;

	for (int i = 0; i < desc->natts && place < view->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, i);

		if (column->attisdropped || (!is_input && is_change_column(NameStr(column->attname))) ||
			place++ < ncolumns)
			continue;
		if (time_column && strcmp(time_column, NameStr(column->attname)) == 0)
			refuse(def,
				   psprintf("Column \"%s\" is the time of %s.", time_column,
							change_stream_describe(stream)),
				   "Drop that first.");
		check_column(def, stream, column->attnum);
		commands =
			lappend(commands, psprintf("DROP %s", quote_identifier(NameStr(column->attname))));
	}
	check_readers(def, stream);
	alter_written_table(stream, commands);
	if (!is_input)
		return;
	rewrite_table(stream, NIL);
	forget_columns(stream, ncolumns, desc->natts);
}

void
narrow_view(const QueryDef *def, int ncolumns)
{
	TupleDesc view = lock_and_describe(def->view, "dsqos.alter_query");
	ListCell *cell;

	check_view(def, ncolumns, view->natts);
	foreach (cell, def->change_streams)
		narrow_stream(def, lfirst_oid(cell), view, ncolumns);

	/* This takes their comments and grants. */
	for (int column = ncolumns + 1; column <= view->natts; column++)
		performDeletion(&(ObjectAddress){RelationRelationId, def->view, column}, DROP_RESTRICT,
						PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
	forget_columns(def->view, ncolumns, view->natts);

	const Converter *rows = row_converter(view, lock_and_describe(def->view, "dsqos.alter_query"));

	foreach (cell, def->change_streams)
		if (!stream_is_input(lfirst_oid(cell)))
			rewrite_table(lfirst_oid(cell), changes_add(NIL, lfirst_oid(cell), PREVIOUS_COLUMN,
														view->tdtypeid, -1, rows));
}
