/*
 * retype_window.c
 *		Converts the rows of a join's window to other types.
 *
 * A column that is cast to be compared is stored both ways, so the window's width may change.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "catalog/store.h"
#include "join/gap_table.h"
#include "join/unbundle.h"
#include "join/window.h"
#include "join/window_tables.h"
#include "query/retype_table.h"
#include "query/retype_window.h"

/* The stream's column that a stored value is, apart from casts that lose nothing; else NULL. */
static const Var *
plain_column(Node *value)
{
	for (value = strip_implicit_coercions(value); IsA(value, RelabelType);)
		value = strip_implicit_coercions((Node *) ((RelabelType *) value)->arg);
	return IsA(value, Var) ? (Var *) value : NULL;
}

/* The places, among the read's columns, of those that are computed. */
static List *
computed_columns(const Read *read)
{
	List *places = NIL;
	ListCell *cell;

	foreach (cell, read->columns)
		if (plain_column(lfirst(cell)) == NULL)
			places = lappend_int(places, foreach_current_index(cell));
	return places;
}

/* The old column that has a new one's values, or -1.  One that is not cast is best. */
static int
find_source(const Read *old, const Read *new, int column)
{
	const Var *wanted = plain_column(list_nth(new->columns, column));
	List *old_computed = computed_columns(old);
	List *new_computed = computed_columns(new);
	int source = -1;
	ListCell *cell;

	foreach (cell, new_computed)
		if (lfirst_int(cell) == column && list_length(old_computed) == list_length(new_computed))
			return list_nth_int(old_computed, foreach_current_index(cell));
	foreach (cell, wanted ? old->columns : NIL)
	{
		const Var *stored = plain_column(lfirst(cell));

		if (stored && stored->varattno == wanted->varattno &&
			(source < 0 || IsA(lfirst(cell), Var)))
			source = foreach_current_index(cell);
	}
	return source;
}

static List *
add_column(List *changes, int source, Oid type, const Converter *converter)
{
	ColumnChange *change = palloc(sizeof(ColumnChange));

	*change = (ColumnChange){.source = (AttrNumber) source, .type = type, .converter = converter};
	return lappend(changes, change);
}

/* The gap that a failed or erased row leaves knows the row's key only by its hash. */
static void
check_gaps(const QueryDef *def, const Read *old, const Read *new)
{
	bool alike = list_length(old->keys) == list_length(new->keys);
	ListCell *cell;

	for (int i = 0; i < list_length(new->columns); i++)
		alike &= types_hash_alike(window_column(old, find_source(old, new, i))->vartype,
								  window_column(new, i)->vartype);
	foreach (cell, !alike && window_serves_pattern(def) ? gap_table_load(def) : NIL)
		if (((Gap *) lfirst(cell))->key_columns != 0)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("its window lacks rows that failed, or were shed or erased, and would "
						   "forget their keys"));
}

bool
retype_window(const QueryDef *def, const char *suffix, const Read *old, const Read *new)
{
	Oid table = store_find(def->id, suffix);
	List *changes = NIL;

	if (!OidIsValid(table) || !window_table_fits(table, old) || window_table_fits(table, new))
		return true;
	for (int attno = 1; attno <= WINDOW_OWN_COLUMNS; attno++)
		changes = add_column(changes, attno, get_atttype(table, (AttrNumber) attno), NULL);
	for (int i = 0; i < list_length(new->columns); i++)
	{
		int source = find_source(old, new, i);

		if (source < 0)
			return false;

		const Var *from = window_column(old, source);
		const Var *to = window_column(new, i);

		changes =
			add_column(changes, from->varattno, to->vartype,
					   value_converter(from->vartype, from->vartypmod, to->vartype, to->vartypmod));
	}
	if (new->timed)
		changes = add_column(changes, window_width(old), TIMESTAMPTZOID, NULL);
	check_gaps(def, old, new);

	bool had_arrays = window_table_has_arrays(table);

	/* Any arrays are then null, as rows_put() leaves them. */
	unbundle_window(table, old, NULL, NULL);

	ConvertedRows *rows = rows_convert(table, changes);

	store_drop_relations(list_make1_oid(table));
	rows_put(window_create_table(def, new, suffix, had_arrays), rows);
	return true;
}
