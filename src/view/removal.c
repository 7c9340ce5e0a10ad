/*
 * removal.c
 *		Removes chosen rows and groups from one stored part of a view.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "base/table_walk.h"
#include "shmem/commit_note.h"
#include "shmem/slot.h"
#include "view/change_output.h"
#include "view/change_writer.h"
#include "view/changes.h"
#include "view/layout_cache.h"
#include "view/removal.h"
#include "view/value_set.h"

Removal
removal_begin(const QueryDef *def, bool conceal)
{
	const ViewLayout *layout = view_layout_get(def);
	Removal removal = {.results = results_open(def, layout)};

	if (removal.results == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the stored results of view \"%s\" lack an index", def->name),
				errhint("Let the restore finish, or call dsqos.alter_query() to rebuild it."));
	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].role == COLUMN_KEY)
			removal.keys = lappend_int(removal.keys, removal.results->columns[i]);
	changes_begin(removal.results);
	if (conceal && removal.results->changes)
		change_writer_conceal(removal.results->changes->writer);
	return removal;
}

static void
add_keys(Removal *removal, RowSet **set, TupleTableSlot *row)
{
	const ViewLayout *layout = removal->results->layout;

	if (*set == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(GetMemoryChunkContext(removal->results));

		*set = row_set_create();
		for (const ViewColumn *key = layout->columns; key < layout->columns + layout->ncolumns;
			 key++)
			if (key->role == COLUMN_KEY)
				row_set_add_column(*set, key->type, key->collation, key->comparison.eqop);
		MemoryContextSwitchTo(previous);
	}
	row_set_add(*set, row, removal->keys);
}

static void
remove_row(Removal *removal, TupleTableSlot *row)
{
	Allowance all = ALLOWANCE_UNLIMITED;

	value_sets_clear(removal->results, row, NULL, &all);
	results_delete(removal->results, row);
	if (row_part(removal->results, row) == PART_RESULT)
		changes_note_delete(removal->results, row);
	removal->removed++;
}

void
removal_add_row(Removal *removal, TupleTableSlot *row)
{
	slot_getallattrs(row);
	if (row_part(removal->results, row) == PART_DISTINCT && removal->results->changes)
		add_keys(removal, &removal->changed, row);
	remove_row(removal, row);
}

void
removal_add_group(Removal *removal, TupleTableSlot *row)
{
	add_keys(removal, &removal->doomed, row);
}

static void
visit_groups(Removal *removal)
{
	Results *results = removal->results;
	TableWalk walk = walk_begin(results->table, NULL);

	while (walk_next(&walk))
	{
		RowPart part = row_part(results, walk.row);

		if (part != PART_POSITION && removal->doomed &&
			row_set_find(removal->doomed, walk.row, removal->keys))
			remove_row(removal, walk.row);
		else if (part == PART_RESULT && removal->changed &&
				 row_set_find(removal->changed, walk.row, removal->keys))
			changes_note_update(results, walk.row, walk.row);
	}
	walk_end(&walk);
}

/* Closing and expiry remember places in the table, which the worker must now forget. */
void
removal_end(Removal *removal)
{
	const QueryDef *def = removal->results->def;
	ListCell *cell;

	if (removal->doomed || removal->changed)
		visit_groups(removal);
	changes_end(removal->results);
	results_close(removal->results);
	foreach (cell, removal->removed > 0 ? def->sources : NIL)
		commit_note_add(lfirst_oid(cell), NOTE_CHANGED | NOTE_START);
}
