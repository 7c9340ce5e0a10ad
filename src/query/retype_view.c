/*
 * retype_view.c
 *		Gives a continuous view's columns other types, and its change streams' too.
 *
 * No command changes the type of a view's column, so pg_attribute is updated here.  The view
 * thereby keeps its OID, and with that its grants, comments and triggers, and whatever reads its
 * other columns.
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
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "catalog/store.h"
#include "catalog/stream_catalog.h"
#include "query/dependencies.h"
#include "query/retype_table.h"
#include "query/retype_view.h"
#include "view/change_writer.h"
#include "view/read_query.h"
#include "view/shape.h"

List *
release_column(Oid relation, AttrNumber column)
{
	List *queries = NIL;
	ListCell *cell;

	foreach (cell, dependencies_on(&(ObjectAddress){RelationRelationId, relation, column}))
	{
		Dependency *dependency = lfirst(cell);

		if (dependency->query == NULL)
			continue;
		queries = list_append_unique_int(queries, dependency->query->id);
		dependency_remove(dependency);
	}
	return queries;
}

static void
refuse_for(const Dependency *dependency, const char *what)
{
	ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
			errmsg("%s depends on %s, whose type would change",
				   getObjectDescription(&dependency->dependent, false), what),
			errhint("Drop that first, and create it again afterwards."));
}

static void
set_type(Oid view, AttrNumber attno, const Node *value)
{
	Relation attributes = table_open(AttributeRelationId, RowExclusiveLock);
	HeapTuple tuple = SearchSysCacheCopyAttNum(view, attno);
	Form_pg_attribute column = (Form_pg_attribute) GETSTRUCT(tuple);

	/* The server notes no dependency on a type of its own, and so none needs to change. */
	if (column->atttypid != exprType(value) &&
		(Max(column->atttypid, exprType(value)) >= FirstGenbkiObjectId ||
		 column->attcollation != exprCollation(value)))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("its column \"%s\" would become another kind of value",
					   NameStr(column->attname)));
	column->atttypid = exprType(value);
	column->atttypmod = exprTypmod(value);
	column->attstorage = get_typstorage(column->atttypid);
	get_typlenbyvalalign(column->atttypid, &column->attlen, &column->attbyval, &column->attalign);
	CatalogTupleUpdate(attributes, &tuple->t_self, tuple);
	table_close(attributes, RowExclusiveLock);
	CommandCounterIncrement();
}

/* Such as a change stream's dsqos_previous. */
static void
convert_whole_rows(const QueryDef *def, Oid type, const Converter *converter)
{
	ListCell *cell;

	foreach (cell, dependencies_on(&(ObjectAddress){TypeRelationId, type, 0}))
	{
		const Dependency *dependency = lfirst(cell);
		Oid table = dependency->dependent.objectId;
		AttrNumber column = (AttrNumber) dependency->dependent.objectSubId;

		if (dependency->query || (dependency->dependent.classId == RelationRelationId &&
								  get_rel_relkind(table) == RELKIND_VIEW))
			continue;
		if (dependency->dependent.classId != RelationRelationId ||
			get_rel_relkind(table) != RELKIND_RELATION ||
			!(list_member_oid(def->change_streams, table) ||
			  get_rel_namespace(table) == store_namespace()))
			refuse_for(dependency, "its rows");
		retype_table(
			table, changes_add(NIL, table, get_attname(table, column, false), type, -1, converter));
	}
}

/* The view's columns come in order, around a change stream's own two. */
static List *
retype_change_stream(Oid stream, TupleDesc new)
{
	TupleDesc desc = lock_and_describe(stream, "ALTER TABLE");
	List *changes = NIL;
	List *queries = NIL;

	for (int i = 0, place = 0; i < desc->natts && place < new->natts; i++)
	{
		const char *name = NameStr(TupleDescAttr(desc, i)->attname);

		if (TupleDescAttr(desc, i)->attisdropped ||
			(!stream_is_input(stream) && is_change_column(name)))
			continue;

		Form_pg_attribute column = TupleDescAttr(new, place++);
		int before = list_length(changes);

		changes = changes_add_cast(changes, stream, name, column->atttypid, column->atttypmod);
		if (list_length(changes) > before)
			queries = list_concat(queries, release_column(stream, (AttrNumber) (i + 1)));
	}
	retype_table(stream, changes);
	return queries;
}

static Query *
read_side(const QueryDef *def, const Query *statement)
{
	List *shapes = view_shapes(def, copyObjectImpl(statement));
	List *tables = NIL;

	for (int part = 0; part < list_length(shapes); part++)
		tables = lappend_oid(tables,
							 store_find(def->id, part_suffix(view_part(def, part), RESULTS_TABLE)));
	return view_read_query(def, shapes, tables);
}

List *
retype_view(const QueryDef *def, const Query *statement)
{
	TupleDesc old = lock_and_describe(def->view, "ALTER TABLE");
	List *outputs = read_side(def, statement)->targetList;
	List *queries = NIL;
	bool changed = false;
	ListCell *cell;

	for (int i = 0; i < old->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(old, i);
		const Node *value = (Node *) list_nth_node(TargetEntry, outputs, i)->expr;

		if (column->atttypid == exprType(value) && column->atttypmod == exprTypmod(value))
			continue;
		queries = list_concat(queries, release_column(def->view, column->attnum));
		foreach (cell,
				 dependencies_on(&(ObjectAddress){RelationRelationId, def->view, column->attnum}))
			refuse_for(lfirst(cell), psprintf("its column \"%s\"", NameStr(column->attname)));
		set_type(def->view, column->attnum, value);
		changed = true;
	}
	if (!changed)
		return NIL;

	TupleDesc new = lock_and_describe(def->view, "ALTER TABLE");
	const Converter *rows = row_converter(old, new);

	if (rows)
	{
		convert_whole_rows(def, new->tdtypeid, rows);
		foreach (cell, dependencies_on(
						   &(ObjectAddress){TypeRelationId, get_array_type(new->tdtypeid), 0}))
			refuse_for(lfirst(cell), "arrays of its rows");
	}
	foreach (cell, def->change_streams)
		queries = list_concat(queries, retype_change_stream(lfirst_oid(cell), new));
	return queries;
}
