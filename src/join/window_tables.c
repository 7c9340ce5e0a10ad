/*
 * window_tables.c
 *		Creates, fits and drops the tables of a join's windows.
 *
 * A window's keys are indexed by their hash, which has a fixed size whatever the values.  The
 * hash is an expression of the index, not a column, because that of an enum changes with a
 * restore.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/store.h"
#include "join/bundle_paths.h"
#include "join/gap_table.h"
#include "join/gaps.h"
#include "join/held_rows.h"
#include "join/join.h"
#include "join/timeline.h"
#include "join/unbundle.h"
#include "join/window.h"
#include "join/window_tables.h"

/* A pattern that forgot a row's match, and not the row, would report it again or as unmatched. */
static bool
is_logged(const QueryDef *def, Oid stream)
{
	ListCell *cell;

	foreach (cell, window_serves_pattern(def) ? def->sources : list_make1_oid(stream))
		if (get_rel_persistence(lfirst_oid(cell)) == RELPERSISTENCE_PERMANENT)
			return true;
	return false;
}

static List *
first_columns(void)
{
	return list_make2(makeColumnDef("position", INT8OID, -1, InvalidOid),
					  makeColumnDef("arrival_time", TIMESTAMPTZOID, -1, InvalidOid));
}

static Oid
create_for_stream(const QueryDef *def, Oid stream, const char *suffix, List *columns)
{
	List *options = list_make1(makeDefElem("vacuum_truncate", (Node *) makeString("off"), -1));

	return store_create_table(def, suffix, columns, is_logged(def, stream), options);
}

/* An array for each column, or NIL if they cannot all have one. */
static List *
array_columns(List *columns)
{
	List *arrays = NIL;
	ListCell *cell;

	foreach (cell, list_length(columns) <= BUNDLE_MAX_WIDTH ? columns : NIL)
	{
		const ColumnDef *column = lfirst(cell);
		Oid type = get_array_type(column->typeName->typeOid);

		if (!OidIsValid(type))
			return NIL;
		arrays = lappend(arrays, makeColumnDef(psprintf("each_%s", column->colname), type,
											   column->typeName->typemod, column->collOid));
	}
	return arrays;
}

Oid
window_create_table(const QueryDef *def, const Read *read, const char *suffix, bool for_bundles)
{
	List *columns = lappend(first_columns(), makeColumnDef("weight", FLOAT8OID, -1, InvalidOid));

	for (int i = 0; i < list_length(read->columns); i++)
	{
		Var *var = window_column(read, i);

		columns = lappend(columns, makeColumnDef(psprintf("value_%d", i + 1), var->vartype,
												 var->vartypmod, var->varcollid));
	}
	if (read->timed)
		columns = lappend(columns, makeColumnDef("event_time", TIMESTAMPTZOID, -1, InvalidOid));

	List *arrays = for_bundles ? array_columns(columns) : NIL;
	Oid table = create_for_stream(def, read->stream, suffix, list_concat(columns, arrays));

	store_forbid_statistics(table, WINDOW_OWN_COLUMNS + 1,
							WINDOW_OWN_COLUMNS + list_length(read->columns));
	if (arrays != NIL)
		store_forbid_statistics(table, window_width(read) + 1, 2 * window_width(read));
	return table;
}

static void
create_key_index(const QueryDef *def, Oid table, const char *suffix, Expr *hash, List *order)
{
	IndexStmt *create = makeNode(IndexStmt);
	IndexElem *key = makeNode(IndexElem);
	ListCell *cell;

	key->expr = (Node *) hash;
	key->indexcolname = "key_hash";
	create->indexParams = list_make1(key);
	foreach (cell, order)
	{
		IndexElem *column = makeNode(IndexElem);

		column->name = lfirst(cell);
		create->indexParams = lappend(create->indexParams, column);
	}
	store_define_index(def, table, suffix, create);
}

static void
drop_indexes(Oid table)
{
	Relation window = table_open(table, AccessExclusiveLock);
	List *old_indexes = RelationGetIndexList(window);

	table_close(window, NoLock);
	store_drop_relations(old_indexes);
}

static void
create_position_index(const QueryDef *def, Oid table, const char *suffix, bool bundled)
{
	store_create_index(def, table, psprintf("%s_%s", suffix, bundled ? "bundles" : "position"),
					   list_make1("position"));
}

static void
create_indexes(const QueryDef *def, const Read *read, Oid table, const char *suffix, bool as_of)
{
	List *order = list_make1(read->timed          ? "event_time"
							 : def->window_us > 0 ? "arrival_time"
												  : "position");
	List *hashes = NIL;
	ListCell *cell;

	if (as_of)
		order = lappend(order, "position");
	if (window_follows_watermark(def))
		store_create_index(def, table, psprintf("%s_%s", suffix, as_of ? "as_of" : "time"), order);
	else if (read->keys == NIL && def->window_us > 0)
		store_create_index(def, table, psprintf("%s_arrival", suffix), order);
	foreach (cell, read->keys)
		hashes = list_append_unique(hashes, window_key_hash(read, lfirst(cell)));
	foreach (cell, hashes)
		create_key_index(def, table, psprintf("%s_key_%d", suffix, foreach_current_index(cell)),
						 lfirst(cell), order);
}

/* Bundles were formed for the old keys and the old window, so none is kept. */
static void
rebuild_window(const QueryDef *def, const Read *read, const char *suffix, PatternKind kind,
			   bool may_bundle)
{
	Oid table = store_find(def->id, suffix);
	bool for_bundles = may_bundle && kind == PATTERN_INNER && read->keys != NIL;

	if (!OidIsValid(table))
		table = window_create_table(def, read, suffix, for_bundles);
	drop_indexes(table);
	unbundle_window(table, read, NULL, NULL);
	create_position_index(def, table, suffix, for_bundles && window_table_has_arrays(table));
	create_indexes(def, read, table, suffix, kind == PATTERN_AS_OF);
}

static bool
statement_suits_bundles(const QueryDef *def, const Query *query)
{
	return def->layout >= QUERY_LAYOUT_SECOND &&
		   bundle_paths_suit(reads_rewrite((Query *) copyObjectImpl(query)));
}

/* The reads of a join, or NIL for another statement. */
static List *
joined_reads(const QueryDef *def, const Query *query, List **streams, JoinSides *sides)
{
	Reads *reads = reads_find(reads_rewrite((Query *) copyObjectImpl(query)), NIL);

	*streams = reads->streams;
	*sides = (JoinSides){0};
	if (!reads_are_joined(reads))
		return NIL;
	*sides = join_analyse(def, reads)->sides;
	return reads->reads;
}

List *
window_reads(const QueryDef *def, const Query *query, List **streams)
{
	JoinSides sides;

	return joined_reads(def, query, streams, &sides);
}

/* A timeline is kept along with any window of its stream, since they share their positions. */
static void
rebuild_timeline(const QueryDef *def, int source_index, Oid stream, List *kept_reads)
{
	char *suffix = window_timeline_suffix(source_index);
	Oid table = store_find(def->id, suffix);
	List *windows = NIL;
	ListCell *cell;

	if (OidIsValid(table))
		kept_reads = NIL;
	else
		table = create_for_stream(def, stream, suffix, first_columns());
	drop_indexes(table);
	create_position_index(def, table, suffix, false);
	store_create_index(def, table, psprintf("%s_arrival", suffix),
					   list_make2("arrival_time", "position"));

	/* These were windows of time until now. */
	foreach (cell, kept_reads)
	{
		Read *read = lfirst(cell);

		if (read->stream == stream)
			windows =
				lappend(windows, window_describe(def, window_suffix(read->index, source_index),
												 read->index, stream));
	}
	timeline_recover(window_find_timeline(def, source_index, stream), windows);
}

/* A window that is new, or was trimmed for a shorter reach, lacks rows that a held one may need. */
static void
note_forgotten(const QueryDef *def, List *reads, List *kept_reads)
{
	const QueryDef *old = query_catalog_get(def->id);
	ListCell *cell;

	foreach (cell, reads)
	{
		const Read *read = lfirst(cell);

		if (!list_member_ptr(kept_reads, read) || old->window_us < def->window_us ||
			!old->holds_rows)
			gaps_note_forgotten(def, read->index);
	}
}

void
window_rebuild(const QueryDef *def, const Query *query, bool keep_rows)
{
	List *streams;
	JoinSides sides;
	List *reads = joined_reads(def, query, &streams, &sides);
	List *unwanted = store_list(def->id, "window");
	List *kept_reads = NIL;
	ListCell *cell;

	if (sides.kind != PATTERN_INNER || window_serves_pattern(def))
		held_rebuild(def, sides_held_streams(&sides), keep_rows);
	unwanted = list_difference_oid(unwanted, gaps_tables(def));
	foreach (cell, reads)
	{
		Read *read = lfirst(cell);
		Oid table = store_find(def->id, window_suffix_of(read, streams));
		char *timeline = window_timeline_suffix(read_source_index(read, streams));

		if (!keep_rows || !OidIsValid(table) || !window_table_fits(table, read))
			continue;
		kept_reads = lappend(kept_reads, read);
		unwanted = list_delete_oid(unwanted, table);
		if (def->window_rows > 0)
			unwanted = list_delete_oid(unwanted, store_find(def->id, timeline));
	}
	store_drop_relations(unwanted);
	gaps_rebuild(def, sides.kind != PATTERN_INNER, keep_rows);

	foreach (cell, reads)
		rebuild_window(def, lfirst(cell), window_suffix_of(lfirst(cell), streams), sides.kind,
					   statement_suits_bundles(def, query));
	foreach (cell, reads != NIL && def->window_rows > 0 ? streams : NIL)
		rebuild_timeline(def, foreach_current_index(cell), lfirst_oid(cell), kept_reads);
	if (keep_rows && sides_hold_rows(&sides))
		note_forgotten(def, reads, kept_reads);
	foreach (cell, keep_rows ? sides_held_streams(&sides) : NIL)
		held_reschedule(def, lfirst_oid(cell), sides_delay_us(&sides, def->window_us));
	if (keep_rows)
		window_follow_persistence(def);
}

static void
follow_stream(const QueryDef *def, Oid table, Oid stream)
{
	char wanted = is_logged(def, stream) ? RELPERSISTENCE_PERMANENT : RELPERSISTENCE_UNLOGGED;

	if (!OidIsValid(table) || get_rel_persistence(table) == wanted)
		return;

	store_execute(psprintf("ALTER TABLE %s SET %s",
						   quote_qualified_identifier(STORE_SCHEMA, get_rel_name(table)),
						   wanted == RELPERSISTENCE_PERMANENT ? "LOGGED" : "UNLOGGED"));
}

void
window_follow_persistence(const QueryDef *def)
{
	ListCell *cell;

	foreach (cell, window_exists(def) ? def->sources : NIL)
	{
		int source = foreach_current_index(cell);

		follow_stream(def, store_find(def->id, window_timeline_suffix(source)), lfirst_oid(cell));
		for (int read = 0; read < MAX_JOIN_READS; read++)
			follow_stream(def, store_find(def->id, window_suffix(read, source)), lfirst_oid(cell));
	}
}

void
window_drop_unfit(const QueryDef *def, const Query *before, const Query *after)
{
	List *old_streams;
	List *new_streams;
	JoinSides old_sides;
	JoinSides new_sides;
	List *old_reads = joined_reads(def, before, &old_streams, &old_sides);
	List *new_reads = joined_reads(def, after, &new_streams, &new_sides);
	ListCell *old_cell;
	ListCell *new_cell;

	/* These have come with their matches already, and would come again. */
	if (old_sides.kind == PATTERN_OUTER && new_sides.kind == PATTERN_AS_OF)
		held_rebuild(def, NIL, false);
	forboth (old_cell, old_reads, new_cell, new_reads)
	{
		Read *old = lfirst(old_cell);
		Read *new = lfirst(new_cell);
		char *suffix = window_suffix_of(old, old_streams);
		Oid table = store_find(def->id, suffix);

		/* A pattern would take a row that was left out for one that never came. */
		bool complete = new_sides.kind == PATTERN_INNER ||
						(list_difference(old->filters, new->filters) == NIL &&
						 (old_sides.kind != PATTERN_AS_OF || new_sides.kind == PATTERN_AS_OF) &&
						 (sides_fill_window(&old_sides, old->index) ||
						  !sides_fill_window(&new_sides, new->index)));

		if (!OidIsValid(table) ||
			(complete && old->stream == new->stream &&equal(old->columns, new->columns) &&
			 strcmp(suffix, window_suffix_of(new, new_streams)) == 0))
			continue;
		store_drop_relations(list_make1_oid(table));
		ereport(NOTICE,
				errmsg("the window on stream \"%s\" starts empty", get_rel_name(new->stream)),
				errdetail("It held other columns or rows than the new statement uses."));
	}
}
