/*
 * window.c
 *		The tables that hold a join's windows, and the statements that fill and read them.
 *
 * The window of the statement's read r, of the query's source s, is the table
 * query_<id>_window_<r>_<s>.  Its keys are indexed by their hash, which has a fixed size
 * whatever the values.  The hash is an expression of the index, not a column, because that
 * of an enum changes with a restore.  The timeline of source s is query_<id>_window_order_<s>.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "base/identity.h"
#include "catalog/store.h"
#include "compat.h"
#include "join/join.h"
#include "join/timeline.h"
#include "join/window.h"
#include "rewrite/carry.h"
#include "rewrite/expression.h"
#include "rewrite/substitute.h"

static char *
window_suffix(int read_index, int source_index)
{
	return psprintf("window_%d_%d", read_index, source_index);
}

static char *
timeline_suffix(int source_index)
{
	return psprintf("window_order_%d", source_index);
}

static char *
suffix_of(const Read *read, List *sources)
{
	return window_suffix(read->index, read_source_index(read, sources));
}

bool
window_exists(const QueryDef *def)
{
	return (def->window_us > 0 || def->window_rows > 0) &&
		   OidIsValid(store_find(def->id, window_suffix(0, 0)));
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

static Window *
describe_table(const QueryDef *def, const char *suffix, int number, Oid stream)
{
	Window *window = palloc0(sizeof(Window));

	window->number = number;
	window->stream = stream;
	window->table = store_find(def->id, suffix);
	window->position_index = find_index(def, suffix, "position");
	return window;
}

static Window *
find_window(const QueryDef *def, int read_index)
{
	ListCell *cell;

	foreach (cell, def->sources)
	{
		char *suffix = window_suffix(read_index, foreach_current_index(cell));

		if (OidIsValid(store_find(def->id, suffix)))
			return describe_table(def, suffix, read_index, lfirst_oid(cell));
	}
	return NULL;
}

static Window *
find_timeline(const QueryDef *def, int source_index, Oid stream)
{
	char *suffix = timeline_suffix(source_index);
	Window *timeline = describe_table(def, suffix, MAX_JOIN_READS + source_index, stream);

	timeline->arrival_index = find_index(def, suffix, "arrival");
	return timeline;
}

List *
window_timelines(const QueryDef *def)
{
	List *timelines = NIL;
	ListCell *cell;

	foreach (cell, def->window_rows > 0 ? def->sources : NIL)
		timelines =
			lappend(timelines, find_timeline(def, foreach_current_index(cell), lfirst_oid(cell)));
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
static Var *
stored_var(const Read *read, int column)
{
	Node *value = list_nth(read->columns, column);
	int32 typmod = exprTypmod(value);
	Oid type = getBaseTypeAndTypmod(exprType(value), &typmod);

	return makeVar(1, (AttrNumber) (WINDOW_OWN_COLUMNS + column + 1), type, typmod,
				   exprCollation(value), 0);
}

static Expr *
stored_hash(const Read *read, const JoinKey *key)
{
	List *values = NIL;
	ListCell *cell;

	foreach (cell, key->columns)
		values = lappend(values, stored_var(read, lfirst_int(cell)));
	return key_hash_call(values);
}

static bool
table_fits(Oid table, const Read *read)
{
	Relation window = table_open(table, AccessShareLock);
	TupleDesc desc = RelationGetDescr(window);
	bool fits = desc->natts == WINDOW_OWN_COLUMNS + list_length(read->columns);

	for (int i = 0; fits && i < list_length(read->columns); i++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, WINDOW_OWN_COLUMNS + i);
		Var *wanted = stored_var(read, i);

		fits = column->atttypid == wanted->vartype && column->atttypmod == wanted->vartypmod &&
			   column->attcollation == wanted->varcollid;
	}
	table_close(window, NoLock);
	return fits;
}

static Oid
table_of(const QueryDef *def, const Read *read)
{
	Oid table = store_find(def->id, suffix_of(read, def->sources));

	if (!OidIsValid(table) || !table_fits(table, read))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the windows of query %s no longer fit its statement", query_display_name(def)),
			errdetail("A view that it reads may have been replaced."),
			errhint("Give it its SQL again with dsqos.alter_query()."));
	return table;
}

/* The owner could read them in pg_stats, and they may be of rows that a view hides. */
static void
forbid_statistics(Oid table, int natts)
{
	Relation attributes = table_open(AttributeRelationId, RowExclusiveLock);
	int target_column = Anum_pg_attribute_attstattarget;
	Datum none = Int32GetDatum(0);
	bool isnull = false;

	for (int attno = WINDOW_OWN_COLUMNS + 1; attno <= natts; attno++)
	{
		HeapTuple tuple =
			SearchSysCacheCopy2(ATTNUM, ObjectIdGetDatum(table), Int16GetDatum((int16) attno));

		tuple = heap_modify_tuple_by_cols(tuple, RelationGetDescr(attributes), 1, &target_column,
										  &none, &isnull);
		CatalogTupleUpdate(attributes, &tuple->t_self, tuple);
	}
	table_close(attributes, RowExclusiveLock);
	CommandCounterIncrement();
}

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
		Var *var = stored_var(read, i);

		columns = lappend(columns, makeColumnDef(psprintf("value_%d", i + 1), var->vartype,
												 var->vartypmod, var->varcollid));
	}

	Oid table = create_for_stream(def, read->stream, suffix, columns);

	forbid_statistics(table, WINDOW_OWN_COLUMNS + list_length(read->columns));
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
		hashes = list_append_unique(hashes, stored_hash(read, lfirst(cell)));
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
	char *suffix = timeline_suffix(source_index);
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
			windows = lappend(windows, describe_table(def, window_suffix(read->index, source_index),
													  read->index, stream));
	}
	timeline_recover(find_timeline(def, source_index, stream), windows);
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
		Oid table = store_find(def->id, suffix_of(read, streams));
		char *timeline = timeline_suffix(read_source_index(read, streams));

		if (!keep_rows || !OidIsValid(table) || !table_fits(table, read))
			continue;
		kept_reads = lappend(kept_reads, read);
		unwanted = list_delete_oid(unwanted, table);
		if (def->window_rows > 0)
			unwanted = list_delete_oid(unwanted, store_find(def->id, timeline));
	}
	store_drop_relations(unwanted);

	foreach (cell, reads)
	{
		char *suffix = suffix_of(lfirst(cell), streams);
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

		follow_stream(store_find(def->id, timeline_suffix(source)), lfirst_oid(cell));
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
		char *suffix = suffix_of(old, old_streams);
		Oid table = store_find(def->id, suffix);

		if (!OidIsValid(table) || (old->stream == new->stream &&equal(old->columns, new->columns) &&
								   strcmp(suffix, suffix_of(new, new_streams)) == 0))
			continue;
		store_drop_relations(list_make1_oid(table));
		ereport(NOTICE,
				errmsg("the window on stream \"%s\" starts empty", get_rel_name(new->stream)),
				errdetail("It held other columns than the new statement uses."));
	}
}

static void
add_inserted(Query *insert, Expr *value, const Var *column)
{
	query_add_output(insert,
					 relabel_as(value, column->vartype, column->vartypmod, column->varcollid));
}

Query *
window_insertion(const QueryDef *def, const Read *read, Query *batch_rows)
{
	Query *insert = select_from(substitute_entry(read, batch_rows));
	RangeTblEntry *target = relation_entry(table_of(def, read), RowExclusiveLock);
	ListCell *cell;

	insert->commandType = CMD_INSERT;
	insert->rtable = lappend(insert->rtable, target);
	insert->resultRelation = 2;
	rte_new_rights(insert, target)->requiredPerms = ACL_INSERT;

	query_add_output(insert,
					 (Expr *) plain_var(1, read_extra_attno(read, EXTRA_POSITION), INT8OID));
	query_add_output(insert,
					 (Expr *) plain_var(1, read_extra_attno(read, EXTRA_ARRIVAL), TIMESTAMPTZOID));
	query_add_output(insert,
					 (Expr *) plain_var(1, read_extra_attno(read, EXTRA_WEIGHT), FLOAT8OID));
	foreach (cell, read->columns)
		add_inserted(insert, copyObjectImpl(lfirst(cell)),
					 stored_var(read, foreach_current_index(cell)));
	foreach (cell, read->filters)
		query_add_condition(insert, copyObjectImpl(lfirst(cell)));
	foreach (cell, whole_row_references(insert, 1))
		lfirst_node(Var, cell)->varattno = read_extra_attno(read, EXTRA_WHOLE_ROW);
	return insert;
}

/* The stored copy of the stream's attribute, or of its whole row for 0; NULL if there is none. */
static Expr *
stored_attribute(const Read *read, int attno)
{
	ListCell *cell;

	foreach (cell, read->columns)
	{
		Var *var = lfirst(cell);

		if (IsA(var, Var) && var->varattno == attno)
			return relabel_as((Expr *) stored_var(read, foreach_current_index(cell)), var->vartype,
							  var->vartypmod, var->varcollid);
	}
	return NULL;
}

static Expr *
attribute_value(const Read *read, Form_pg_attribute column)
{
	Expr *stored = stored_attribute(read, column->attnum);
	Expr *whole_row = stored_attribute(read, InvalidAttrNumber);

	if (column->attisdropped)
		return (Expr *) makeNullConst(INT4OID, -1, InvalidOid);
	if (stored != NULL)
		return stored;
	if (whole_row == NULL)
		return (Expr *) makeNullConst(column->atttypid, column->atttypmod, column->attcollation);

	FieldSelect *field = makeNode(FieldSelect);

	field->arg = whole_row;
	field->fieldnum = column->attnum;
	field->resulttype = column->atttypid;
	field->resulttypmod = column->atttypmod;
	field->resultcollid = column->attcollation;
	return (Expr *) field;
}

Query *
window_selection(const QueryDef *def, const Read *read)
{
	RangeTblEntry *rte = relation_entry(table_of(def, read), AccessShareLock);
	Query *rows = select_from(rte);
	Relation stream = table_open(read->stream, AccessShareLock);
	Expr *whole_row = stored_attribute(read, InvalidAttrNumber);
	ListCell *cell;

	rte_new_rights(rows, rte)->requiredPerms = ACL_SELECT;
	for (int i = 0; i < read->natts; i++)
		query_add_output(rows, attribute_value(read, TupleDescAttr(RelationGetDescr(stream), i)));
	query_add_output(rows, (Expr *) plain_var(1, WINDOW_WEIGHT_ATTNO, FLOAT8OID));
	query_add_output(rows, (Expr *) plain_var(1, WINDOW_ARRIVAL_ATTNO, TIMESTAMPTZOID));
	query_add_output(rows, (Expr *) plain_var(1, WINDOW_POSITION_ATTNO, INT8OID));
	query_add_output(rows, whole_row != NULL
							   ? whole_row
							   : (Expr *) makeNullConst(stream->rd_rel->reltype, -1, InvalidOid));
	foreach (cell, read->keys)
		query_add_output(rows, stored_hash(read, lfirst(cell)));
	table_close(stream, NoLock);
	return rows;
}
