/*
 * delete_rows.c
 *		Finds and removes what is stored for the rows that a DELETE on a view has chosen.
 *
 * A view's row is matched by the stored columns that it shows unchanged.  If those do not tell the
 * stored rows apart, as with sessions, each candidate is shown again and compared whole.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "parser/parsetree.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "base/table_walk.h"
#include "catalog/query_function.h"
#include "compat.h"
#include "rewrite/inspect.h"
#include "view/change_rows.h"
#include "view/delete_rows.h"
#include "view/kind_latest.h"
#include "view/parts.h"
#include "view/removal.h"
#include "view/results_search.h"
#include "view/shape.h"

typedef struct Mapping
{
	bool by_group; /* a row of the view is all that is stored under its keys */
	bool exact;    /* the view shows every column that identifies it */
	bool ranks;    /* it has a LIMIT or a window function, so a row cannot be shown alone */
	List *columns; /* the identifying columns that it shows, as indexes in the layout */
	List *outputs; /* where it shows them, from 0 */
} Mapping;

static void
refuse(const QueryDef *def, const char *cause)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot delete from continuous view \"%s\"", def->name), errdetail("%s", cause),
			errhint("Remove a value with dsqos.erase(), or everything with "
					"dsqos.alter_query(name, results => 'reset')."));
}

/* Returns whether any level from query down to the stored rows ranks them. */
static bool
check_levels(const QueryDef *def, const Query *query)
{
	List *from = query->jointree->fromlist;

	if (query->setOperations)
		refuse(def, "Its rows come from a set operation over what it stores.");
	if (query_is_grouped(query) || query->distinctClause)
		refuse(def, "Its rows are grouped when it is read, so one may stand for many stored ones.");
	if (query->hasTargetSRFs)
		refuse(def, "A set-returning function makes several of its rows from one stored row.");
	if (list_length(from) != 1 || !IsA(linitial(from), RangeTblRef))
		refuse(def, "What it stores is joined to other rows when it is read.");

	const RangeTblEntry *entry = rt_fetch(linitial_node(RangeTblRef, from)->rtindex, query->rtable);
	bool ranks = query->limitCount || query->limitOffset || query->hasWindowFuncs;

	if (entry->rtekind != RTE_SUBQUERY)
		refuse(def, "It uses what it stores only in a subquery.");
	return (entry->subquery != NULL && check_levels(def, entry->subquery)) || ranks;
}

/* The stored column that an expression shows unchanged, or -1. */
static int
shown_column(const Query *query, const Node *value)
{
	if (!IsA(value, Var) || ((const Var *) value)->varattno <= 0)
		return -1;

	const Var *var = (const Var *) value;
	const Query *below = rt_fetch(var->varno, query->rtable)->subquery;

	if (below == NULL)
		return var->varattno - 1;
	return shown_column(below, (Node *) get_tle_by_resno(below->targetList, var->varattno)->expr);
}

static Mapping
map_view(const QueryDef *def)
{
	if (view_count_parts(def) > 1)
		refuse(def, "Its rows are put together from several stored parts.");

	const ViewShape *shape = view_shape(def, query_function_read(def));
	const ViewLayout *layout = &shape->layout;
	Mapping mapping = {.by_group = layout->kind->aggregated || layout->kind == &view_of_latest,
					   .exact = true,
					   .ranks = check_levels(def, shape->read)};
	ListCell *cell;

	if (layout->rolls_up)
		refuse(def,
			   "Its grouping sets are rolled up from one set of stored groups when it is read.");
	for (int i = 0; i < layout->ncolumns; i++)
	{
		bool shown = false;

		if (layout->columns[i].is_ours ||
			(mapping.by_group && layout->columns[i].role != COLUMN_KEY))
			continue;
		foreach (cell, shape->read->targetList)
		{
			const TargetEntry *output = lfirst(cell);

			if (shown || output->resjunk || shown_column(shape->read, (Node *) output->expr) != i)
				continue;
			shown = true;
			mapping.columns = lappend_int(mapping.columns, i);
			mapping.outputs = lappend_int(mapping.outputs, output->resno - 1);
		}
		mapping.exact &= shown;
	}
	if (mapping.by_group && !mapping.exact && (mapping.ranks || view_slides(layout)))
		refuse(def, "It does not show all of its keys, and it slides or ranks its rows.");
	return mapping;
}

void
view_check_deletable(const QueryDef *def)
{
	map_view(def);
}

static RowSet *
collect(RowSet *set, TupleDesc desc, Tuplestorestate *rows, List *positions)
{
	TupleTableSlot *row = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple);

	tuplestore_rescan(rows);
	while (tuplestore_gettupleslot(rows, true, false, row))
		row_set_add(set, row, positions);
	ExecDropSingleTupleTableSlot(row);
	return set;
}

/* The places of the versions that agree with a chosen row in the columns of the mapping. */
static List *
find_candidates(const Mapping *mapping, Results *results, TupleDesc desc, Tuplestorestate *rows,
				Snapshot snapshot)
{
	RowSet *chosen = row_set_create();
	List *positions = NIL;
	List *places = NIL;
	ListCell *cell;

	foreach (cell, mapping->columns)
	{
		const ViewColumn *column = &results->layout->columns[lfirst_int(cell)];

		row_set_add_column(chosen, column->type, column->collation,
						   mapping->by_group ? column->comparison.eqop : InvalidOid);
		positions = lappend_int(positions, results->columns[lfirst_int(cell)]);
	}
	collect(chosen, desc, rows, mapping->outputs);

	/* Of rows that look the same, a rank may choose only some. */
	bool counts = mapping->ranks && !mapping->by_group;
	TableWalk walk = walk_begin(results->table, snapshot);

	while (walk_next(&walk))
	{
		int64 *wanted = row_part(results, walk.row) == PART_RESULT
							? row_set_find(chosen, walk.row, positions)
							: NULL;

		if (wanted == NULL)
			continue;
		if (counts && (*wanted)-- <= 0)
		{
			if (mapping->exact && !view_slides(results->layout))
				continue;
			refuse(results->def, "A chosen row looks the same as another stored row, which the "
								 "view ranks differently.");
		}
		MemoryContextSwitchTo(walk.caller);
		places = lappend(places, palloc(sizeof(ItemPointerData)));
		*(ItemPointer) llast(places) = walk.row->tts_tid;
	}
	walk_end(&walk);
	return places;
}

/* Those of the places for which the view shows one of the chosen rows. */
static List *
confirm(Results *results, List *places, TupleDesc desc, Tuplestorestate *rows, Snapshot snapshot)
{
	Showing *showing = showing_begin(results, snapshot);
	RowSet *chosen = row_set_create();
	List *positions = NIL;
	List *confirmed = NIL;

	for (int i = 0; i < desc->natts; i++)
	{
		row_set_add_column(chosen, TupleDescAttr(desc, i)->atttypid, InvalidOid, InvalidOid);
		positions = lappend_int(positions, i);
	}
	collect(chosen, desc, rows, positions);
	for (int i = 0; i < list_length(places); i++)
		showing_add(showing, i, list_nth(places, i));

	ShownRows shown = showing_end(showing);

	while (shown_rows_next(&shown))
		if (row_set_find(chosen, shown.row, positions))
			confirmed = lappend(
				confirmed, list_nth(places, DatumGetInt32(shown.row->tts_values[desc->natts])));
	shown_rows_free(&shown);
	return confirmed;
}

/* Since the snapshot, the worker may have closed the row or removed it. */
static void
remove_live_versions(Removal *removal, List *places)
{
	Results *results = removal->results;
	TableScanDesc scan = table_beginscan_tid(results->table, SnapshotSelf);
	ListCell *cell;

	foreach (cell, places)
	{
		table_tuple_get_latest_tid(scan, lfirst(cell));
		if (results_fetch(results, lfirst(cell)))
			removal_add_row(removal, results->found);
	}
	table_endscan(scan);
}

/* A top-N's rows overwrite each other and change seats, but each keeps its turn. */
static void
remove_by_turn(Removal *removal, List *places, Snapshot snapshot)
{
	Results *results = removal->results;
	List *turn = list_make1_int(results->columns[results->layout->top.turn]);
	RowSet *turns = row_set_create();
	ListCell *cell;

	row_set_add_column(turns, INT8OID, InvalidOid, InvalidOid);
	foreach (cell, places)
		if (table_tuple_fetch_row_version(results->table, lfirst(cell), snapshot, results->found))
			row_set_add(turns, results->found, turn);

	TableWalk walk = walk_begin(results->table, NULL);

	while (walk_next(&walk))
		if (row_set_find(turns, walk.row, turn))
			removal_add_row(removal, walk.row);
	walk_end(&walk);
}

void
view_delete_rows(const QueryDef *def, TupleDesc desc, Tuplestorestate *rows, Snapshot snapshot)
{
	Mapping mapping = map_view(def);
	Removal removal = removal_begin(def, false);
	Results *results = removal.results;
	List *places = find_candidates(&mapping, results, desc, rows, snapshot);
	ListCell *cell;

	if (!mapping.exact && !mapping.ranks && places != NIL)
	{
		List *confirmed = confirm(results, places, desc, rows, snapshot);

		if (confirmed == NIL)
			refuse(def, "It hides a key, and its rows differ from one reading to the next.");
		places = confirmed;
	}
	if (view_has_top(results->layout))
		remove_by_turn(&removal, places, snapshot);
	else if (!mapping.by_group)
		remove_live_versions(&removal, places);
	foreach (cell, mapping.by_group ? places : NIL)
		if (table_tuple_fetch_row_version(results->table, lfirst(cell), snapshot, results->found))
			removal_add_group(&removal, results->found);
	removal_end(&removal);
}
