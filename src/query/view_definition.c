/*
 * view_definition.c
 *		Creates and changes everything that a view consists of, except its catalog row.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "base/extension.h"
#include "catalog/query_function.h"
#include "catalog/stream_catalog.h"
#include "join/window.h"
#include "join/window_tables.h"
#include "query/definition.h"
#include "query/view_definition.h"
#include "rewrite/reads.h"
#include "view/canonical.h"
#include "view/find_split.h"
#include "view/relation.h"
#include "view/row_window.h"
#include "view/settings.h"
#include "view/shape.h"
#include "view/table.h"
#include "view/view.h"

void
view_set_retention(QueryDef *def, const Interval *retain, const char *column)
{
	if (column != NULL && retain == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("retain_column needs retain"),
				errhint("Say how long to keep rows, such as retain => '1 day'."));
	def->retain_us = retain ? definition_interval_us("retain", retain) : 0;
	def->retain_column = column ? pstrdup(column) : NULL;
}

static bool
calls_function(Node *node, Oid *function)
{
	if (node == NULL || IsA(node, String) || IsA(node, Integer))
		return false;
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid == *function)
		return true;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, calls_function, function, 0);
	return expression_tree_walker(node, calls_function, function);
}

static void
refuse_on_read_side(Query *read, const char *name)
{
	Oid function = extension_function(name);

	if (calls_function((Node *) read, &function))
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

/* Makes every check that needs no stored object, and sets def->sources. */
static ViewShape *
analyse(QueryDef *def, const Query *query)
{
	if (query->commandType != CMD_SELECT)
		view_refuse("A view only reads.", "Use dsqos.create_action().",
					"be an INSERT, UPDATE, DELETE or MERGE");
	def->sources = NIL;

	ViewShape *shape = view_shape(def, copyObjectImpl(query));

	view_table_check(&shape->layout);

	Query *write = view_write_query(shape);

	refuse_hidden_streams(write, reads_survey(write, NIL)->top->degree);
	definition_check(def, write);
	return shape;
}

static Query *
checked_read_query(const QueryDef *def, const ViewShape *shape, Oid table)
{
	Query *read = view_read_query(def, shape, table);

	refuse_on_read_side(read, "weight");
	refuse_on_read_side(read, "arrival_time");
	refuse_hidden_streams(read, 0);
	return view_settings_pin(def, read);
}

void
view_define(QueryDef *def, const Query *query)
{
	ViewShape *shape = analyse(def, query);

	def->id = query_catalog_next_id();
	definition_store(def, query);
	window_rebuild(def, view_write_query(shape), false);
	view_relation_create(def,
						 checked_read_query(def, shape, view_table_create(def, &shape->layout)));
}

static void
refuse_to_keep(const QueryDef *def, const char *reason)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
			errmsg("cannot keep the results of view \"%s\" through this change", def->name),
			errdetail("%s", reason), errhint("Start them afresh with results => 'reset'."));
}

/* What a column holds, in a form that equal() can compare between two SELECTs. */
static List *
column_meaning(const ViewShape *shape, int index)
{
	const ViewColumn *column = &shape->layout.columns[index];
	Node *aggregate = view_canonical(shape->core, (Node *) column->aggregate);
	List *meaning =
		list_make2(view_canonical(shape->core, list_nth(shape->expressions, index)), aggregate);
	int traits[] = {column->role,
					(int) column->type,
					column->typmod,
					(int) column->collation,
					column->rank,
					column->rank > 0 ? (int) column->comparison.sortop : 0,
					column->rank > 0 && column->comparison.nulls_first};

	for (size_t i = 0; i < lengthof(traits); i++)
		meaning = lappend(meaning, makeInteger(traits[i]));
	return meaning;
}

static const char *
describe_loss(const ViewColumn *column)
{
	if (column->aggregate)
		return psprintf("The aggregate %s is changed or gone.",
						format_procedure(column->aggregate->aggfnoid));
	return column->role == COLUMN_KEY ? "A key is changed or gone."
									  : "A stored column is changed or gone.";
}

/* For each new column, the old one that it continues, or -1.  Every old one must continue. */
static int *
match_columns(const QueryDef *def, const ViewShape *shape, const ViewShape *old)
{
	const ViewLayout *layout = &shape->layout;
	int *origins = palloc(sizeof(int) * layout->ncolumns);
	List *meanings = NIL;

	if (layout->kind != old->layout.kind)
		refuse_to_keep(def, "It would change between rows, distinct rows and groups.");
	if (layout->sliding != old->layout.sliding)
		refuse_to_keep(def, "It would gain or lose a window, or change the kind of its window.");
	for (int i = 0; i < layout->ncolumns; i++)
	{
		origins[i] = -1;
		meanings = lappend(meanings, column_meaning(shape, i));
	}

	for (int from = 0; from < old->layout.ncolumns; from++)
	{
		List *meaning = column_meaning(old, from);
		int to = 0;

		while (to < layout->ncolumns &&
			   (origins[to] >= 0 || !equal(meaning, list_nth(meanings, to))))
			to++;
		if (to == layout->ncolumns)
			refuse_to_keep(def, describe_loss(&old->layout.columns[from]));
		origins[to] = from;
	}
	for (int i = 0; i < layout->ncolumns; i++)
		if (origins[i] < 0 &&
			(layout->columns[i].role == COLUMN_KEY || layout->columns[i].rank > 0))
			refuse_to_keep(def, "It would have a new key, or a new order for DISTINCT ON.");
	return origins;
}

static Oid
keep_results(const QueryDef *def, const ViewShape *shape, const QueryDef *old_def,
			 const ViewShape *old)
{
	Oid table = view_table_reshape(def, &shape->layout, old_def, &old->layout,
								   match_columns(def, shape, old));

	if (shape->layout.sliding == SLIDING_ROWS)
	{
		Results *results = results_open(def, &shape->layout);

		if (results == NULL)
			refuse_to_keep(def, "An index on them has been replaced.");
		view_trim_rows(results);
		results_close(results);
	}
	return table;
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

void
view_redefine(QueryDef *def, const QueryDef *old, const Query *query, bool keep)
{
	bool same_select = query == NULL;

	LockRelationOid(def->view, AccessExclusiveLock);
	if (same_select)
		query = query_function_load(old);
	if (same_select && def->retain_column &&
		(old->retain_column == NULL || strcmp(def->retain_column, old->retain_column) != 0))
		def->retain_column = original_name(def, query, def->retain_column);

	ViewShape *old_shape = keep ? view_shape(old, query_function_load(old)) : NULL;
	ViewShape *shape = analyse(def, query);

	definition_lock(def);
	if (!same_select)
		definition_store(def, query);
	window_rebuild(def, view_write_query(shape), keep);

	/* The old table goes last, since the view depends on it until it has its new query. */
	if (!keep)
		view_table_retire(def);

	Oid table =
		keep ? keep_results(def, shape, old, old_shape) : view_table_create(def, &shape->layout);
	List *old_functions = view_settings_functions(def->id);
	Query *read = checked_read_query(def, shape, table);

	if (same_select)
		view_relation_copy_names(def, read);
	view_relation_replace(def, read);
	view_settings_drop(old_functions);
	view_table_drop_retired(def);
}

static void
warn_if_unweighted(const QueryDef *def, Query *level, Oid aggregate, List *arguments)
{
	Oid weight = extension_function("weight");

	if (!calls_function(view_canonical(level, (Node *) arguments), &weight))
		ereport(WARNING,
				errmsg("aggregate %s in view \"%s\" ignores dsqos.weight()",
					   format_procedure(aggregate), def->name),
				errdetail("Its stream may shed rows, and it then sees only a sample."),
				errhint("Estimate a count with sum(dsqos.weight()), and a sum with "
						"sum(x * dsqos.weight())."));
}

static bool
collect_aggregates(Node *node, List **aggregates)
{
	if (node == NULL || IsA(node, Query))
		return false;
	if (IsA(node, Aggref) || (IsA(node, WindowFunc) && ((WindowFunc *) node)->winagg))
	{
		*aggregates = list_append_unique(*aggregates, node);
		return false;
	}
	return expression_tree_walker(node, collect_aggregates, aggregates);
}

/* Warns of the first aggregates that stored rows meet on reading.  False if they meet none. */
static bool
warn_of_read_side(const QueryDef *def, const Level *at)
{
	Query *level = at->query;
	List *aggregates = NIL;
	bool met = false;
	ListCell *cell;

	foreach (cell, at->items)
	{
		const FromItem *item = lfirst(cell);

		if (item->below != NULL && !item->rte->lateral)
			met |= warn_of_read_side(def, item->below);
	}
	if (met)
		return true;
	collect_aggregates((Node *) list_make2(level->targetList, level->havingQual), &aggregates);
	foreach (cell, aggregates)
	{
		const Aggref *plain = lfirst(cell);
		const WindowFunc *windowed = lfirst(cell);

		if (IsA(lfirst(cell), Aggref))
			warn_if_unweighted(def, level, plain->aggfnoid, plain->args);
		else
			warn_if_unweighted(def, level, windowed->winfnoid, windowed->args);
	}
	return aggregates != NIL;
}

void
view_warn_unweighted(const QueryDef *def)
{
	Query *query = query_function_load(def);
	ViewShape *shape = view_shape(def, copyObject(query));
	ListCell *cell;

	foreach (cell, shape->aggregates)
	{
		Aggref *aggregate = lfirst(cell);

		warn_if_unweighted(def, shape->core, aggregate->aggfnoid, aggregate->args);
	}
	if (shape->aggregates == NIL)
	{
		view_find_cores(def, query); /* for its writing out of WITH */
		warn_of_read_side(def, reads_survey(query, def->sources)->top);
	}
}

void
view_warn_if_shed(const QueryDef *def)
{
	ListCell *cell;

	foreach (cell, def->sources)
	{
		const StreamDef *stream = stream_catalog_get(lfirst_oid(cell));

		if (stream && stream->qos.max_loss > 0)
		{
			view_warn_unweighted(def);
			return;
		}
	}
}
