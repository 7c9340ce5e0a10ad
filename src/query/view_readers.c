/*
 * view_readers.c
 *		Ties a view to its change streams, and to the queries that read it in a stream's place.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_class.h"
#include "commands/tablecmds.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "catalog/captures.h"
#include "catalog/stream_catalog.h"
#include "compat.h"
#include "query/definition.h"
#include "query/view_readers.h"

/* A relation that a statement reads. */
typedef struct Named
{
	Query *level;
	RangeTblEntry *entry;
} Named;

static bool
find_named(Node *node, List **found)
{
	ListCell *cell;

	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, find_named, found);

	Query *query = (Query *) node;

	foreach (cell, query->rtable)
	{
		Named named = {query, lfirst(cell)};

		if (named.entry->rtekind == RTE_RELATION && named.entry->inFromCl &&
			foreach_current_index(cell) + 1 != query->resultRelation)
			*found = lappend(*found, memcpy(palloc(sizeof(Named)), &named, sizeof(Named)));
	}
	return query_tree_walker(query, find_named, found, 0);
}

static List *
relations_named(Query *query)
{
	List *found = NIL;

	find_named((Node *) query, &found);
	return found;
}

List *
views_named(Query *query)
{
	List *seen = NIL;
	List *views = NIL;
	ListCell *cell;

	foreach (cell, relations_named(query))
		seen = list_append_unique_oid(seen, ((Named *) lfirst(cell))->entry->relid);
	foreach (cell, seen)
	{
		QueryDef *view = query_catalog_by_view(lfirst_oid(cell));

		if (view)
			views = lappend(views, view);
	}
	return views;
}

bool
statement_names(Query *query, Oid relation)
{
	ListCell *cell;

	foreach (cell, relations_named(query))
		if (((Named *) lfirst(cell))->entry->relid == relation)
			return true;
	return false;
}

static void
redirect(const Named *named, Oid relation)
{
	rte_rights(named->level, named->entry)->relid = relation;
	named->entry->relid = relation;
	named->entry->relkind = get_rel_relkind(relation);
}

/* A whole row of the input would have another type than the functions that take it. */
static Node *
spell_out_rows(Node *node, TupleDesc view)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, spell_out_rows, view, 0);
	if (!IsA(node, Var) || ((Var *) node)->varattno != 0 ||
		((Var *) node)->vartype != view->tdtypeid)
		return expression_tree_mutator(node, spell_out_rows, view);

	RowExpr *row = makeNode(RowExpr);

	row->row_typeid = view->tdtypeid;
	row->row_format = COERCE_EXPLICIT_CAST;
	row->location = -1;
	for (int i = 0; i < view->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(view, i);
		Var *field = copyObject((Var *) node);

		field->varattno = field->varattnosyn = column->attnum;
		field->vartype = column->atttypid;
		field->vartypmod = column->atttypmod;
		field->varcollid = column->attcollation;
		row->args = lappend(row->args, field);
	}
	return (Node *) row;
}

Query *
statement_use_input(Query *query, Oid view, Oid input)
{
	ListCell *cell;

	LockRelationOid(input, AccessShareLock);
	foreach (cell, relations_named(query))
		if (((Named *) lfirst(cell))->entry->relid == view)
			redirect(lfirst(cell), input);
	return (Query *) spell_out_rows((Node *) query,
									lookup_rowtype_tupdesc_copy(get_rel_type_id(view), -1));
}

Query *
statement_name_views(Query *query)
{
	ListCell *cell;

	foreach (cell, relations_named(query))
	{
		const Named *named = lfirst(cell);

		if (stream_is_input(named->entry->relid))
			redirect(named, stream_as_named(named->entry->relid));
	}
	return query;
}

void
inputs_check_rights(const QueryDef *def)
{
	ListCell *cell;

	foreach (cell, def->sources)
	{
		Oid view = stream_as_named(lfirst_oid(cell));

		if (view != lfirst_oid(cell) &&
			pg_class_aclcheck(view, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
			aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_VIEW, get_rel_name(view));
	}
}

static const QueryDef *
reader_of_input(Oid stream)
{
	List *readers = stream_is_input(stream) ? query_catalog_reading(stream) : NIL;

	return readers ? linitial(readers) : NULL;
}

char *
change_stream_describe(Oid stream)
{
	const QueryDef *reader = reader_of_input(stream);

	if (reader == NULL)
		return psprintf("change stream %s", quote_identifier(stream_name(stream)));
	return psprintf("%s %s", OidIsValid(reader->view) ? "continuous view" : "action",
					query_display_name(reader));
}

void
view_refuse_drop_if_read(const QueryDef *def, List *dropped_views)
{
	ListCell *cell;

	foreach (cell, def->change_streams)
	{
		const QueryDef *reader = reader_of_input(lfirst_oid(cell));

		if (reader == NULL || !OidIsValid(reader->view) ||
			!list_member_oid(dropped_views, reader->view))
			ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
					errmsg("cannot drop view %s because %s depends on it", query_display_name(def),
						   change_stream_describe(lfirst_oid(cell))),
					errhint("Drop that first, or use DROP VIEW ... CASCADE."));
	}
}

void
stream_forget(Oid stream)
{
	const StreamDef *def = stream_catalog_get(stream);

	if (def && OidIsValid(def->changes_of))
	{
		definition_lock_all();

		QueryDef *view = query_catalog_by_view(def->changes_of);

		/* The worker may mark the view failed until it is locked. */
		if (view)
		{
			definition_lock(view);
			view = query_catalog_get(view->id);
			view->change_streams = list_delete_oid(view->change_streams, stream);
			query_catalog_update(view);
		}
	}
	capture_stop(stream);
	stream_catalog_delete(stream);
}

/* Their constraints and indexes run as the view's owner, and their rows are the view's. */
void
change_streams_follow_owner(const QueryDef *def)
{
	ListCell *cell;

	foreach (cell, def->change_streams)
		if (!stream_is_input(lfirst_oid(cell)))
			ATExecChangeOwner(lfirst_oid(cell), def->owner, true, AccessExclusiveLock);
	CommandCounterIncrement();
}
