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
#include "executor/spi.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/identity.h"
#include "catalog/store.h"
#include "join/join.h"
#include "join/timeline.h"
#include "join/window.h"
#include "join/window_tables.h"

static Oid
create_for_stream(const QueryDef *def, Oid stream, const char *suffix, List *more_columns)
{
	List *columns = list_make2(makeColumnDef("position", INT8OID, -1, InvalidOid),
							   makeColumnDef("arrival_time", TIMESTAMPTZOID, -1, InvalidOid));
	bool logged = get_rel_persistence(stream) == RELPERSISTENCE_PERMANENT;
	List *options = list_make1(makeDefElem("vacuum_truncate", (Node *) makeString("off"), -1));

	return store_create_table(def, suffix, list_concat(columns, more_columns), logged, options);
}

static Oid
create_table(const QueryDef *def, const Read *read, const char *suffix)
{
	List *columns = list_make1(makeColumnDef("weight", FLOAT8OID, -1, InvalidOid));

	for (int i = 0; i < list_length(read->columns); i++)
	{
		Var *var = window_column(read, i);

		columns = lappend(columns, makeColumnDef(psprintf("value_%d", i + 1), var->vartype,
												 var->vartypmod, var->varcollid));
	}

	Oid table = create_for_stream(def, read->stream, suffix, columns);

	store_forbid_statistics(table, WINDOW_OWN_COLUMNS + 1,
							WINDOW_OWN_COLUMNS + list_length(read->columns));
	return table;
}

static void
create_key_index(const QueryDef *def, Oid table, const char *suffix, Expr *hash)
{
	IndexStmt *create = makeNode(IndexStmt);
	IndexElem *key = makeNode(IndexElem);
	IndexElem *order = makeNode(IndexElem);

	key->expr = (Node *) hash;
	key->indexcolname = "key_hash";
	order->name = def->window_us > 0 ? "arrival_time" : "position";
	create->indexParams = list_make2(key, order);
	store_define_index(def, table, suffix, create);
}

static void
reset_indexes(const QueryDef *def, Oid table, const char *suffix)
{
	Relation window = table_open(table, AccessExclusiveLock);
	List *old_indexes = RelationGetIndexList(window);

	table_close(window, NoLock);
	store_drop_relations(old_indexes);
	store_create_index(def, table, psprintf("%s_position", suffix), list_make1("position"), false);
}

static void
replace_indexes(const QueryDef *def, const Read *read, Oid table, const char *suffix)
{
	List *hashes = NIL;
	ListCell *cell;

	reset_indexes(def, table, suffix);
	if (read->keys == NIL && def->window_us > 0)
		store_create_index(def, table, psprintf("%s_arrival", suffix), list_make1("arrival_time"),
						   false);
	foreach (cell, read->keys)
		hashes = list_append_unique(hashes, window_key_hash(read, lfirst(cell)));
	foreach (cell, hashes)
		create_key_index(def, table, psprintf("%s_key_%d", suffix, foreach_current_index(cell)),
						 lfirst(cell));
}

/* The reads of a join, or NIL for another statement. */
static List *
joined_reads(const Query *query, List **streams)
{
	Reads *reads = reads_find(reads_rewrite((Query *) copyObjectImpl(query)), NIL);

	*streams = reads->streams;
	if (!reads_are_joined(reads))
		return NIL;
	join_analyse(reads);
	return reads->reads;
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
		table = create_for_stream(def, stream, suffix, NIL);
	reset_indexes(def, table, suffix);
	store_create_index(def, table, psprintf("%s_arrival", suffix),
					   list_make2("arrival_time", "position"), false);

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

void
window_rebuild(const QueryDef *def, const Query *query, bool keep_rows)
{
	List *streams;
	List *reads = joined_reads(query, &streams);
	List *unwanted = store_list(def->id, "window");
	List *kept_reads = NIL;
	ListCell *cell;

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

	foreach (cell, reads)
	{
		char *suffix = window_suffix_of(lfirst(cell), streams);
		Oid table = store_find(def->id, suffix);

		if (!OidIsValid(table))
			table = create_table(def, lfirst(cell), suffix);
		replace_indexes(def, lfirst(cell), table, suffix);
	}
	foreach (cell, reads != NIL && def->window_rows > 0 ? streams : NIL)
		rebuild_timeline(def, foreach_current_index(cell), lfirst_oid(cell), kept_reads);
}

static void
follow_stream(Oid table, Oid stream)
{
	char wanted = get_rel_persistence(stream);

	if (!OidIsValid(table) || get_rel_persistence(table) == wanted)
		return;

	Identity caller = identity_enter_catalog();

	SPI_connect();
	SPI_execute(psprintf("ALTER TABLE %s SET %s",
						 quote_qualified_identifier(STORE_SCHEMA, get_rel_name(table)),
						 wanted == RELPERSISTENCE_PERMANENT ? "LOGGED" : "UNLOGGED"),
				false, 0);
	SPI_finish();
	identity_leave(caller);
}

void
window_follow_persistence(const QueryDef *def)
{
	ListCell *cell;

	foreach (cell, window_exists(def) ? def->sources : NIL)
	{
		int source = foreach_current_index(cell);

		follow_stream(store_find(def->id, window_timeline_suffix(source)), lfirst_oid(cell));
		for (int read = 0; read < MAX_JOIN_READS; read++)
			follow_stream(store_find(def->id, window_suffix(read, source)), lfirst_oid(cell));
	}
}

void
window_drop_unfit(const QueryDef *def, const Query *before, const Query *after)
{
	List *old_streams;
	List *new_streams;
	List *old_reads = joined_reads(before, &old_streams);
	List *new_reads = joined_reads(after, &new_streams);
	ListCell *old_cell;
	ListCell *new_cell;

	forboth (old_cell, old_reads, new_cell, new_reads)
	{
		Read *old = lfirst(old_cell);
		Read *new = lfirst(new_cell);
		char *suffix = window_suffix_of(old, old_streams);
		Oid table = store_find(def->id, suffix);

		if (!OidIsValid(table) || (old->stream == new->stream &&equal(old->columns, new->columns) &&
								   strcmp(suffix, window_suffix_of(new, new_streams)) == 0))
			continue;
		store_drop_relations(list_make1_oid(table));
		ereport(NOTICE,
				errmsg("the window on stream \"%s\" starts empty", get_rel_name(new->stream)),
				errdetail("It held other columns than the new statement uses."));
	}
}
