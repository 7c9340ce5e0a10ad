/*
 * retype_store.c
 *		Converts what a query stores, when its statement has been analysed again over other types.
 *
 * The SQL is the same, so the old and new columns go together by their places.  Only a cast that
 * comes or goes can make two expressions equal, or tell them apart.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_class.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/store.h"
#include "join/window.h"
#include "join/window_tables.h"
#include "query/dependencies.h"
#include "query/retype_store.h"
#include "query/retype_table.h"
#include "query/retype_window.h"
#include "query/running_state.h"
#include "query/running_tables.h"
#include "view/aggregate.h"
#include "view/convert_state.h"
#include "view/methods.h"
#include "view/set_table.h"
#include "view/shape.h"
#include "view/window_pack.h"
#include "view/write_query.h"

StoredState
stored_state_of(const QueryDef *def, const Query *statement)
{
	StoredState state = {.running =
							 running_state_exists(def) ? running_find(def, statement) : NULL};

	if (OidIsValid(def->view))
		state.shapes = view_shapes(def, copyObjectImpl(statement));
	if (window_exists(def))
		state.reads = window_reads(
			def, state.shapes ? view_write_query(def, linitial(state.shapes)) : statement,
			&state.streams);
	return state;
}

static void
require_alike(bool alike)
{
	if (!alike)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("it would store other columns than it does now"),
			errdetail(
				"A cast that comes or goes makes two of its expressions the same, or different."),
			errhint("Drop the query first, or give it other SQL with dsqos.alter_query()."));
}

static void
drop_index(const QueryDef *def, const char *suffix)
{
	if (OidIsValid(store_find(def->id, suffix)))
		store_drop_relations(list_make1_oid(store_find(def->id, suffix)));
}

/* The view's read side is replaced afterwards. */
static void
retype_beneath_view(const QueryDef *def, Oid table, List *changes)
{
	ListCell *cell;

	foreach (cell, dependencies_on(&(ObjectAddress){RelationRelationId, table, 0}))
	{
		Dependency *dependency = lfirst(cell);

		if (dependency->query && dependency->query->id == def->id)
			dependency_remove(dependency);
	}
	retype_table(table, changes);
}

static void
retype_set(const QueryDef *def, const ViewColumn *column, int set)
{
	Oid table = store_find(def->id, set_table_suffix(def, set));
	List *changes = changes_add_cast(NIL, table, SET_VALUE_COLUMN, column->value_type, -1);

	if (changes == NIL)
		return;
	drop_index(def, set_index_suffix(def, set));
	retype_beneath_view(def, table, changes);
}

static bool
layouts_are_alike(const ViewLayout *old, const ViewLayout *new)
{
	if (old->ncolumns != new->ncolumns || old->kind != new->kind || old->window != new->window)
		return false;
	for (int i = 0; i < new->ncolumns; i++)
		if (old->columns[i].role != new->columns[i].role ||
			old->columns[i].is_set != new->columns[i].is_set ||
			old->columns[i].is_count != new->columns[i].is_count)
			return false;
	return true;
}

static void
retype_results(const QueryDef *def, const ViewLayout *old, const ViewLayout *new)
{
	Oid table = store_find(def->id, part_suffix(def, RESULTS_TABLE));
	List *changes = NIL;

	require_alike(layouts_are_alike(old, new));
	for (int i = 0; i < new->ncolumns; i++)
	{
		const ViewColumn *column = &new->columns[i];
		const char *name = NameStr(column->name);

		if (column->is_set)
			retype_set(def, column, i);
		else if (column->role != COLUMN_STATE)
			changes = changes_add_cast(changes, table, name, column->type, column->typmod);
		else if (!column->is_count)
			changes = changes_add(changes, table, name, column->type, column->typmod,
								  state_converter(old->columns[i].aggregate, column->aggregate));
	}
	if (view_has_packs(new))
		changes =
			changes_add(changes, table, PACK_COLUMN, BYTEAOID, -1, pack_converter(def, old, new));
	if (changes == NIL)
		return;

	/* A key's type decides whether it is indexed as it is or by its hash. */
	drop_index(def, part_suffix(def, RESULTS_KEY_INDEX));
	for (int i = 0; i < new->ncolumns; i++)
		drop_index(def,
				   part_suffix(def, psprintf(RESULTS_TABLE "_%s", NameStr(new->columns[i].name))));
	retype_beneath_view(def, table, changes);
}

static void
retype_running(Oid table, List *old_contents, List *new_contents)
{
	List *changes = NIL;

	if (!OidIsValid(table))
		return;
	require_alike(list_length(old_contents) == list_length(new_contents));
	for (int i = 0; i < list_length(new_contents); i++)
	{
		const char *name = get_attname(table, (AttrNumber) (i + 1), false);
		Node *old = list_nth(old_contents, i);
		Node *new = list_nth(new_contents, i);

		require_alike((old == NULL) == (new == NULL) &&
					  (new == NULL || IsA(old, Aggref) == IsA(new, Aggref)));
		if (new &&IsA(new, Aggref))
			changes = changes_add(changes, table, name,
								  getBaseType(aggregate_stored_type((Aggref *) new)), -1,
								  state_converter((Aggref *) old, (Aggref *) new));
		else if (new)
			changes = changes_add_cast(changes, table, name, getBaseType(exprType(new)), -1);
	}
	retype_table(table, changes);
}

void
retype_store(const QueryDef *def, const StoredState *old, const StoredState *new)
{
	List *old_windows = old->running ? old->running->windows : NIL;
	List *new_windows = new->running ? new->running->windows : NIL;
	ListCell *from;
	ListCell *to;

	require_alike(list_length(old->shapes) == list_length(new->shapes) &&
				  list_length(old->reads) == list_length(new->reads) &&
				  list_length(old_windows) == list_length(new_windows));
	forboth (from, old->shapes, to, new->shapes)
		retype_results(view_part(def, list_cell_number(new->shapes, to)),
					   &((ViewShape *) lfirst(from))->layout, &((ViewShape *) lfirst(to))->layout);
	forboth (from, old->reads, to, new->reads)
		require_alike(retype_window(def, window_suffix_of(lfirst(to), new->streams), lfirst(from),
									lfirst(to)));
	forboth (from, old_windows, to, new_windows)
		for (int rows = 0; rows <= 1; rows++)
			retype_running(running_state_table(def, list_cell_number(new_windows, to), rows),
						   running_state_contents(lfirst(from), rows),
						   running_state_contents(lfirst(to), rows));
}
