/*
 * view_definition.c
 *		Creates and changes everything that a view consists of, except its catalog row.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"
#include "pgtime.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/extension.h"
#include "catalog/query_function.h"
#include "catalog/store.h"
#include "join/window_tables.h"
#include "query/definition.h"
#include "query/narrow_view.h"
#include "query/running.h"
#include "query/view_definition.h"
#include "rewrite/expression.h"
#include "rewrite/inspect.h"
#include "rewrite/reads.h"
#include "stream/columns.h"
#include "view/keep.h"
#include "view/parts.h"
#include "view/pieces.h"
#include "view/read_query.h"
#include "view/refuse.h"
#include "view/relation.h"
#include "view/settings.h"
#include "view/shape.h"
#include "view/table.h"
#include "view/write_query.h"

static void
refuse_on_read_side(Query *read, const char *name)
{
	Oid function = extension_function(name);

	if (tree_calls_function((Node *) read, &function))
		view_refuse("That part is computed when the view is read, and the rows are gone by then.",
					"Call it inside an aggregate, or in the SELECT that reads the stream.",
					"call dsqos.%s() outside its aggregates and keys", name);
}

static void
refuse_hidden_streams(const Query *side, int named)
{
	if (definition_count_reads(side) > named)
		view_refuse("What it keeps would not follow a change to that view.",
					"Write that view's SELECT as a subquery.",
					"read a stream through another view");
}

/* Both are dumped as SQL.  From 18, the parser itself spells out a join's row in a grouped SELECT.
 */
static void
refuse_spelled_rows(const Query *query, List *shapes)
{
	if (pieces_lose_names((Node *) query, NULL) ||
		pieces_lose_names((Node *) ((ViewShape *) linitial(shapes))->read, NULL))
		view_refuse("A dump would lose the names of its fields.",
					"Write the join as a subquery with that name, or use its columns.",
					"use the whole row of a join here");
}

/* Makes every check that needs no stored object, sets def->sources, and returns the ViewShapes. */
static List *
analyse(QueryDef *def, const Query *query, bool keep)
{
	if (query->commandType != CMD_SELECT)
		view_refuse("A view only reads.", "Use dsqos.create_action().",
					"be an INSERT, UPDATE, DELETE or MERGE");
	def->sources = NIL;
	def->new_view = !OidIsValid(def->view);
	running_define(def, query, keep);

	List *shapes = view_shapes(def, copyObjectImpl(query));
	List *sources = NIL;
	ListCell *cell;

	foreach (cell, shapes)
	{
		const ViewShape *shape = lfirst(cell);

		view_table_check(&shape->layout);

		Query *write = view_write_query(def, shape);

		refuse_hidden_streams(write, reads_survey(write, NIL)->top->degree);
		definition_check(def, write);
		sources = list_concat_unique_oid(sources, def->sources);
	}
	def->sources = sources;
	return shapes;
}

static bool
lacks_zone(const ViewLayout *layout, int column)
{
	return column >= 0 && getBaseType(layout->columns[column].type) != TIMESTAMPTZOID;
}

/* A local time is compared with the watermark in the view's zone, which must be the stream's. */
static void
check_zones(const QueryDef *def, const ViewLayout *layout)
{
	ListCell *cell;

	if (!def->by_event_time ||
		!(lacks_zone(layout, layout->close_column) || lacks_zone(layout, layout->retain_column)))
		return;

	Identity caller = query_become_owner(def);
	pg_tz *own = session_timezone;

	identity_leave(caller);
	foreach (cell, def->sources)
	{
		const StreamDef *stream = stream_catalog_get(lfirst_oid(cell));
		Relation table = table_open(stream->stream, AccessShareLock);
		pg_tz *zone = time_column(table, &stream->time).zone;

		table_close(table, NoLock);
		if (zone != NULL && zone != own)
			ereport(
				ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("view \"%s\" has time zone \"%s\", but the times of \"%s\" are in \"%s\"",
					   def->name, pg_get_timezone_name(own),
					   stream_name(stream_as_named(stream->stream)), stream->time.zone),
				errdetail("Its rows would close or expire at the wrong time."),
				errhint(
					"Run SET TimeZone = %s, and then create the view, or give its SQL again with results => 'reset'.",
					quote_literal_cstr(stream->time.zone)));
	}
}

/* Only a view of one part joins streams. */
static void
prepare_state(const QueryDef *def, List *shapes, bool keep)
{
	ListCell *cell;

	foreach (cell, shapes)
		check_zones(def, &((ViewShape *) lfirst(cell))->layout);
	window_rebuild(def, view_write_query(def, linitial(shapes)), keep);
	running_build(def);
}

static List *
create_tables(const QueryDef *def, List *shapes)
{
	List *tables = NIL;
	ListCell *cell;

	foreach (cell, shapes)
		tables = lappend_oid(tables, view_table_create(view_part(def, foreach_current_index(cell)),
													   &((ViewShape *) lfirst(cell))->layout));
	return tables;
}

static Query *
checked_read_query(const QueryDef *def, const Query *query, List *shapes, List *tables)
{
	Query *read = view_read_query(def, shapes, tables);

	refuse_on_read_side(read, "weight");
	refuse_on_read_side(read, "arrival_time");
	refuse_hidden_streams(read, 0);

	/* This refuses a misplaced call of dsqos.weight(), which may have become a stored column. */
	definition_count_reads(query);
	return view_settings_pin(def, read);
}

void
view_define(QueryDef *def, const Query *query)
{
	List *shapes = analyse(def, query, false);

	refuse_spelled_rows(query, shapes);
	if (def->id == 0)
		def->id = query_catalog_next_id();
	definition_store(def, query);
	prepare_state(def, shapes, false);
	view_relation_create(def, checked_read_query(def, query, shapes, create_tables(def, shapes)));
}

/* The stored SELECT knows a column by the name that it had before any ALTER VIEW. */
static char *
original_name(const QueryDef *def, const Query *query, char *name)
{
	AttrNumber position = get_attnum(def->view, name);

	if (position <= 0 || position > list_length(query->targetList))
		return name;
	return list_nth_node(TargetEntry, query->targetList, position - 1)->resname;
}

/* A view that is given another stream goes by its event_time, as a new view of it would. */
static void
follow_new_streams(QueryDef *def, const QueryDef *old, const Query *query)
{
	List *streams = reads_survey(reads_rewrite(copyObjectImpl(query)), NIL)->streams;

	if (list_difference_oid(streams, old->sources) != NIL)
		definition_choose_time(def, query);
}

void
view_redefine(QueryDef *def, const QueryDef *old, const Query *query, bool keep)
{
	bool same_select = query == NULL;

	LockRelationOid(def->view, AccessExclusiveLock);
	if (same_select)
		query = query_function_load(old);
	else
		follow_new_streams(def, old, query);
	if (same_select && def->retain_column &&
		(old->retain_column == NULL || strcmp(def->retain_column, old->retain_column) != 0))
		def->retain_column = original_name(def, query, def->retain_column);

	List *old_shapes = keep ? view_shapes(old, query_function_load(old)) : NIL;
	List *shapes = analyse(def, query, keep);

	if (!same_select)
		refuse_spelled_rows(query, shapes);
	definition_lock(def);

	/* A join that ends leaves no window for definition_store() to compare. */
	if (!((ViewShape *) linitial(shapes))->layout.joins_streams &&
		store_list(def->id, "window") != NIL)
		window_rebuild(def, view_write_query(def, linitial(shapes)), keep);
	if (!same_select)
		definition_store(def, query);
	prepare_state(def, shapes, keep);

	/* The old table goes last, since the view depends on it until it has its new query. */
	for (int part = 0; !keep && part < MAX_VIEW_PARTS; part++)
		view_table_retire(view_part(def, part));

	List *tables =
		keep ? view_keep_results(def, shapes, old, old_shapes) : create_tables(def, shapes);
	List *old_functions = view_settings_functions(def->id);
	Query *read = checked_read_query(def, query, shapes, tables);

	if (same_select)
		view_relation_copy_names(def, read);
	if (def->change_streams != NIL && view_relation_only_shrinks(def, read))
		narrow_view(def, ExecCleanTargetListLength(read->targetList));
	view_relation_replace(def, read);
	view_settings_drop(old_functions);
	for (int part = 0; part < MAX_VIEW_PARTS; part++)
		view_table_drop_retired(view_part(def, part));
}
