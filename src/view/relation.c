/*
 * relation.c
 *		The relation that users read: an ordinary view, made from an analysed query.
 *
 * To replace one, the caller holds AccessExclusiveLock on it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/reloptions.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/pg_attribute.h"
#include "commands/comment.h"
#include "commands/tablecmds.h"
#include "commands/view.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "view/delete_triggers.h"
#include "view/relation.h"
#include "view/table.h"

/* What users have attached to the view, or to one of its columns. */
typedef struct Attachments
{
	const char *column; /* NULL for the view */
	Acl *grants;
	char *comment;
} Attachments;

static List *
output_columns(const Query *read)
{
	List *columns = NIL;
	ListCell *cell;

	foreach (cell, read->targetList)
	{
		const TargetEntry *target = lfirst(cell);
		const Node *value = (const Node *) target->expr;

		if (!target->resjunk)
			columns = lappend(columns, makeColumnDef(target->resname, exprType(value),
													 exprTypmod(value), exprCollation(value)));
	}
	return columns;
}

static void
define_view(QueryDef *def, Query *read, List *options)
{
	CreateStmt *statement = makeNode(CreateStmt);

	statement->relation = makeRangeVar(def->schema, def->name, -1);
	statement->tableElts = output_columns(read);
	statement->options = options;
	def->view = DefineRelation(statement, RELKIND_VIEW, def->owner, NULL, NULL).objectId;
	CommandCounterIncrement();
	StoreViewQuery(def->view, read, false);
	CommandCounterIncrement();
}

void
view_relation_create(QueryDef *def, Query *read)
{
	define_view(def, read, NIL);
	view_add_delete_triggers(def->view);
}

static TupleDesc
describe(Oid view)
{
	Relation relation = table_open(view, AccessShareLock);
	TupleDesc desc = CreateTupleDescCopy(RelationGetDescr(relation));

	table_close(relation, NoLock);
	return desc;
}

void
view_relation_copy_names(const QueryDef *def, Query *read)
{
	TupleDesc desc = describe(def->view);
	ListCell *cell;

	foreach (cell, read->targetList)
	{
		TargetEntry *target = lfirst(cell);

		if (!target->resjunk && target->resno <= desc->natts)
			target->resname = NameStr(TupleDescAttr(desc, target->resno - 1)->attname);
	}
}

static bool
start_alike(TupleDesc desc, List *columns)
{
	for (int i = 0; i < Min(desc->natts, list_length(columns)); i++)
	{
		Form_pg_attribute old = TupleDescAttr(desc, i);
		const ColumnDef *column = list_nth(columns, i);

		if (strcmp(NameStr(old->attname), column->colname) != 0 ||
			old->atttypid != column->typeName->typeOid ||
			old->atttypmod != column->typeName->typemod || old->attcollation != column->collOid)
			return false;
	}
	return true;
}

bool
view_relation_only_shrinks(const QueryDef *def, const Query *read)
{
	TupleDesc desc = describe(def->view);
	List *columns = output_columns(read);

	return list_length(columns) < desc->natts && start_alike(desc, columns);
}

static void
grow_view(Oid view, List *columns, Query *read)
{
	List *commands = NIL;
	ListCell *cell;

	foreach (cell, columns)
	{
		AlterTableCmd *command = makeNode(AlterTableCmd);

		command->subtype = AT_AddColumnToView;
		command->def = lfirst(cell);
		commands = lappend(commands, command);
	}
	view_alter_relation(view, commands);
	StoreViewQuery(view, read, true);
	CommandCounterIncrement();
}

/* A copy of the catalog row that holds the grants on the view, or on one of its columns. */
static HeapTuple
catalog_row(Oid view, AttrNumber column)
{
	HeapTuple row = column == 0 ? SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(view))
								: SearchSysCacheCopyAttNum(view, column);

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for column %d of view %u", column, view);
	return row;
}

static Attachments *
read_attachments(Oid view, AttrNumber column)
{
	Attachments *attached = palloc(sizeof(Attachments));
	bool is_null;
	Datum grants =
		SysCacheGetAttr(column == 0 ? RELOID : ATTNUM, catalog_row(view, column),
						column == 0 ? Anum_pg_class_relacl : Anum_pg_attribute_attacl, &is_null);

	attached->column = column == 0 ? NULL : get_attname(view, column, false);
	attached->grants = is_null ? NULL : DatumGetAclPCopy(grants);
	attached->comment = GetComment(view, RelationRelationId, column);
	return attached;
}

/* GRANT could not say who granted, so the lists are copied as they are. */
static void
set_grants(const QueryDef *def, AttrNumber column, Acl *grants)
{
	Relation catalog =
		table_open(column == 0 ? RelationRelationId : AttributeRelationId, RowExclusiveLock);
	int position = column == 0 ? Anum_pg_class_relacl : Anum_pg_attribute_attacl;
	Datum value = PointerGetDatum(grants);
	bool is_null = grants == NULL;
	Oid *old_roles;
	Oid *new_roles;
	int nold = aclmembers(read_attachments(def->view, column)->grants, &old_roles);
	int nnew = aclmembers(grants, &new_roles);
	HeapTuple row = heap_modify_tuple_by_cols(
		catalog_row(def->view, column), RelationGetDescr(catalog), 1, &position, &value, &is_null);

	CatalogTupleUpdate(catalog, &row->t_self, row);
	updateAclDependencies(RelationRelationId, def->view, column, def->owner, nold, old_roles, nnew,
						  new_roles);
	table_close(catalog, RowExclusiveLock);
}

static void
recreate_view(QueryDef *def, int ncolumns, Query *read)
{
	ObjectAddress old = {RelationRelationId, def->view, 0};
	bool is_null;
	Datum stored =
		SysCacheGetAttr(RELOID, catalog_row(def->view, 0), Anum_pg_class_reloptions, &is_null);
	List *options = is_null ? NIL : untransformRelOptions(stored);
	List *attachments = NIL;
	ListCell *cell;

	for (int column = 0; column <= ncolumns; column++)
		attachments = lappend(attachments, read_attachments(def->view, (AttrNumber) column));

	/* An internal deletion fires no event trigger, which would drop the whole query. */
	performDeletion(&old, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
	define_view(def, read, options);

	foreach (cell, attachments)
	{
		const Attachments *attached = lfirst(cell);
		AttrNumber column = attached->column ? get_attnum(def->view, attached->column) : 0;

		if (attached->column && column == InvalidAttrNumber)
			continue;
		set_grants(def, column, attached->grants);
		CreateComments(def->view, RelationRelationId, column, attached->comment);
	}
	CommandCounterIncrement();
}

void
view_relation_replace(QueryDef *def, Query *read)
{
	TupleDesc desc = describe(def->view);
	List *columns = output_columns(read);
	Relation view = table_open(def->view, NoLock);

	CheckTableNotInUse(view, "dsqos.alter_query");
	table_close(view, NoLock);
	if (list_length(columns) >= desc->natts && start_alike(desc, columns))
		grow_view(def->view, list_copy_tail(columns, desc->natts), read);
	else if (def->change_streams != NIL)
		ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg("cannot change the columns of view \"%s\" while its changes are read",
					   def->name),
				errdetail("A change stream or a query depends on them."),
				errhint("Add or drop columns at the end, or first drop what reads the view."));
	else
		recreate_view(def, desc->natts, read);
	view_add_delete_triggers(def->view);
}
