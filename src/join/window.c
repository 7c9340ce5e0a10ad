/*
 * window.c
 *		Finds the tables of a join's windows, and describes their columns.
 *
 * README.md in this folder lists the tables.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/store.h"
#include "join/join.h"
#include "join/window.h"
#include "rewrite/expression.h"

/* A wider span bundles more rows, but keeps them longer, and makes a search read more in vain. */
#define BUNDLE_SPANS_PER_WINDOW 8

char *
window_suffix(int read_index, int source_index)
{
	return psprintf("window_%d_%d", read_index, source_index);
}

char *
window_timeline_suffix(int source_index)
{
	return psprintf("window_order_%d", source_index);
}

char *
window_suffix_of(const Read *read, List *sources)
{
	return window_suffix(read->index, read_source_index(read, sources));
}

bool
window_exists(const QueryDef *def)
{
	return (def->window_us > 0 || def->window_rows > 0) &&
		   OidIsValid(store_find(def->id, window_suffix(0, 0)));
}

bool
window_serves_pattern(const QueryDef *def)
{
	return OidIsValid(store_find(def->id, WINDOW_GAPS_SUFFIX));
}

/* An as-of join's index by time also orders ties, and has a name of its own. */
static bool
serves_as_of(const QueryDef *def)
{
	return OidIsValid(store_find(def->id, psprintf("%s_as_of", window_suffix(0, 0))));
}

int64
window_result_delay_us(const QueryDef *def)
{
	return def->holds_rows && window_serves_pattern(def) && !serves_as_of(def) ? def->window_us : 0;
}

/* A restore makes the indexes last.  This SQLSTATE tells the worker to come back. */
static Oid
find_index(const QueryDef *def, const char *suffix, const char *column)
{
	Oid index = store_find(def->id, psprintf("%s_%s", suffix, column));

	if (!OidIsValid(index))
		ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
				errmsg("the window of query %s has no index yet", query_display_name(def)),
				errhint("Let the restore finish, or rebuild it with dsqos.alter_query()."));
	return index;
}

static BundleRules
bundle_rules_of(const QueryDef *def, Oid table)
{
	if (def->window_us == 0)
		return (BundleRules){WINDOW_POSITION_ATTNO - 1, def->window_rows / BUNDLE_SPANS_PER_WINDOW};

	Relation window = table_open(table, AccessShareLock);
	int attno = def->by_event_time ? bundle_width(RelationGetDescr(window)) : WINDOW_ARRIVAL_ATTNO;

	table_close(window, NoLock);
	return (BundleRules){attno - 1, def->window_us / BUNDLE_SPANS_PER_WINDOW};
}

Window *
window_describe(const QueryDef *def, const char *suffix, int number, Oid stream)
{
	Window *window = palloc0(sizeof(Window));

	window->number = number;
	window->stream = stream;
	window->table = store_find(def->id, suffix);

	/* The name of this index says whether there may be bundles. */
	window->bundled = OidIsValid(store_find(def->id, psprintf("%s_bundles", suffix)));
	window->position_index = find_index(def, suffix, window->bundled ? "bundles" : "position");
	if (window->bundled)
		window->bundle_rules = bundle_rules_of(def, window->table);
	return window;
}

List *
window_key_indexes(const Window *window)
{
	char *table = get_rel_name(window->table);
	Oid schema = get_rel_namespace(window->table);
	List *indexes = NIL;

	for (;;)
	{
		Oid index = get_relname_relid(psprintf("%s_key_%d", table, list_length(indexes)), schema);

		if (!OidIsValid(index))
			return indexes;
		indexes = lappend_oid(indexes, index);
	}
}

static Window *
find_window(const QueryDef *def, int read_index)
{
	ListCell *cell;

	foreach (cell, def->sources)
	{
		char *suffix = window_suffix(read_index, foreach_current_index(cell));

		if (!OidIsValid(store_find(def->id, suffix)))
			continue;

		Window *window = window_describe(def, suffix, read_index, lfirst_oid(cell));

		if (window_follows_watermark(def))
			window->time_index = find_index(def, suffix, serves_as_of(def) ? "as_of" : "time");
		return window;
	}
	return NULL;
}

Window *
window_find_timeline(const QueryDef *def, int source_index, Oid stream)
{
	char *suffix = window_timeline_suffix(source_index);
	Window *timeline = window_describe(def, suffix, MAX_JOIN_READS + source_index, stream);

	timeline->arrival_index = find_index(def, suffix, "arrival");
	return timeline;
}

List *
window_timelines(const QueryDef *def)
{
	List *timelines = NIL;
	ListCell *cell;

	foreach (cell, def->window_rows > 0 ? def->sources : NIL)
		timelines = lappend(
			timelines, window_find_timeline(def, foreach_current_index(cell), lfirst_oid(cell)));
	return timelines;
}

List *
window_list(const QueryDef *def)
{
	List *windows = NIL;
	Window *window;

	while ((window = find_window(def, list_length(windows))) != NULL)
		windows = lappend(windows, window);
	return windows;
}

/* A domain is stored as its base type, so that a new constraint does not check past rows. */
Var *
window_column(const Read *read, int column)
{
	Node *value = list_nth(read->columns, column);
	int32 typmod = exprTypmod(value);
	Oid type = getBaseTypeAndTypmod(exprType(value), &typmod);

	return makeVar(1, (AttrNumber) (WINDOW_OWN_COLUMNS + column + 1), type, typmod,
				   exprCollation(value), 0);
}

Expr *
window_key_hash(const Read *read, const JoinKey *key)
{
	List *values = NIL;
	ListCell *cell;

	foreach (cell, key->columns)
		values = lappend(values, window_column(read, lfirst_int(cell)));
	return key_hash_call(values);
}

Var *
window_time_column(const Read *read)
{
	return plain_var(
		1, read->timed ? WINDOW_OWN_COLUMNS + list_length(read->columns) + 1 : WINDOW_ARRIVAL_ATTNO,
		TIMESTAMPTZOID);
}

int
window_width(const Read *read)
{
	return WINDOW_OWN_COLUMNS + list_length(read->columns) + read->timed;
}

bool
window_table_has_arrays(Oid table)
{
	return get_attnum(table, "each_position") != InvalidAttrNumber;
}

bool
window_table_fits(Oid table, const Read *read)
{
	Relation window = table_open(table, AccessShareLock);
	TupleDesc desc = RelationGetDescr(window);
	bool fits = desc->natts == window_width(read) * (window_table_has_arrays(table) ? 2 : 1);

	for (int i = 0; fits && i < list_length(read->columns); i++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, WINDOW_OWN_COLUMNS + i);
		Var *wanted = window_column(read, i);

		fits = column->atttypid == wanted->vartype && column->atttypmod == wanted->vartypmod &&
			   column->attcollation == wanted->varcollid;
	}
	table_close(window, NoLock);
	return fits;
}
