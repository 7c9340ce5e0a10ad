/*
 * from_query.c
 *		Erases a value from what a query stores.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "parser/parse_relation.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/query_function.h"
#include "catalog/store.h"
#include "erase/absences.h"
#include "erase/from_counts.h"
#include "erase/from_query.h"
#include "erase/from_stream.h"
#include "join/held_rows.h"
#include "join/unbundle.h"
#include "join/window.h"
#include "join/window_tables.h"
#include "query/running_state.h"
#include "query/running_tables.h"
#include "rewrite/expression.h"
#include "shmem/blob.h"
#include "shmem/query_counters.h"
#include "view/parts.h"
#include "view/removal.h"
#include "view/shape.h"
#include "view/write_query.h"

typedef struct Work
{
	Erasure *erasure;
	const QueryDef *def;
	Traces stream;
	const Running *running; /* or NULL */
	char *name;
} Work;

char *
erase_describe_query(const QueryDef *def)
{
	return psprintf("%s %s", OidIsValid(def->view) ? "view" : "action", query_display_name(def));
}

/* A distinct value goes alone.  A key, or what depends on one, takes its whole group. */
static void
remove_matches(Removal *removal, Matcher **matchers)
{
	const Results *results = removal->results;
	const ViewLayout *layout = results->layout;
	TableWalk walk = walk_begin(results->table, NULL);

	while (walk_next(&walk))
		for (int i = 0; i < layout->ncolumns; i++)
		{
			if (!matcher_accepts(matchers[results->columns[i]], walk.row, results->columns[i]))
				continue;
			if (layout->kind->aggregated && layout->columns[i].role == COLUMN_VALUE)
				removal_add_group(removal, walk.row);
			else
				removal_add_row(removal, walk.row);
			break;
		}
	walk_end(&walk);
}

/* Returns whether the value can be in a column that is no key. */
static bool
erase_results(const Work *work, const QueryDef *part, const ViewShape *shape)
{
	Traces columns =
		trace_expressions(work->stream, shape->core, shape->expressions, work->running);
	Bitmapset *witnessed = NULL;
	bool replaceable = false;

	if (traces_are_empty(columns))
		return false;

	Removal removal = removal_begin(part, true);
	Relation table = removal.results->table;
	Traces stored = traces_for_table(RelationGetRelid(table), RowExclusiveLock);

	for (int i = 0; i < columns.count; i++)
	{
		ColumnRole role = shape->layout.columns[i].role;

		if (role == COLUMN_MARK || shape->layout.columns[i].is_set)
			continue;
		if (role == COLUMN_ARGUMENT || role == COLUMN_INPUT)
			columns.columns[i].witnessed = NULL;
		replaceable |= role == COLUMN_VALUE && !trace_is_empty(columns.columns[i]);
		stored.columns[removal.results->columns[i]] = columns.columns[i];
		witnessed = bms_add_members(witnessed, columns.columns[i].witnessed);
	}
	remove_matches(&removal, erasure_matchers(work->erasure, RelationGetDescr(table), stored));
	for (int i = 0; i < columns.count; i++)
		if (shape->layout.columns[i].is_set && !trace_is_empty(columns.columns[i]))
			erase_from_counts(work->erasure, work->name, &removal, i, columns.columns[i],
							  witnessed);
	removal_end(&removal);
	erasure_review_table(work->erasure, work->name, stored, removal.removed);
	return replaceable;
}

static bool
member_matches(const TupleTableSlot *member, void *matchers)
{
	return matchers_accept(matchers, member);
}

static void
unbundle_matches(const Work *work, const Read *read, Traces window)
{
	Relation table = table_open(window.relation, RowExclusiveLock);

	if (!traces_are_empty(window))
		unbundle_window(window.relation, read, member_matches,
						erasure_matchers(work->erasure, RelationGetDescr(table), window));
	table_close(table, NoLock);
}

static void
erase_windows(const Work *work, const QueryDef *part, const Query *statement)
{
	List *streams;
	ListCell *cell;

	foreach (cell, window_exists(part) ? window_reads(part, statement, &streams) : NIL)
	{
		const Read *read = lfirst(cell);
		Oid table = store_find(part->id, window_suffix_of(read, streams));

		if (read->stream != work->stream.relation || !OidIsValid(table))
			continue;

		char *place = psprintf("join windows of %s", work->name);

		/* After CREATE OR REPLACE VIEW, nothing says what the window's columns hold. */
		if (!window_table_fits(table, read))
		{
			erasure_report(work->erasure, place, 0, false);
			continue;
		}

		Query *from = select_from(relation_entry(read->stream, AccessShareLock));
		Traces values = trace_expressions(work->stream, from, read->columns, NULL);
		Traces window = traces_for_table(table, RowExclusiveLock);

		for (int i = 0; i < values.count; i++)
			window.columns[WINDOW_OWN_COLUMNS + i] = values.columns[i];
		unbundle_matches(work, read, window);
		absences_note_window(work->erasure, part, read, window);
		erase_from_table(work->erasure, place, window);
	}
}

static void
erase_held_rows(const Work *work)
{
	Oid table = held_table(work->def, work->stream.relation);

	if (!OidIsValid(table))
		return;

	Traces held = traces_for_table(table, RowExclusiveLock);

	for (int i = 0; i < work->stream.count; i++)
	{
		int attno =
			get_attnum(table, get_attname(work->stream.relation, (AttrNumber) (i + 1), false));

		if (attno > 0)
			held.columns[attno - 1] = work->stream.columns[i];
	}
	erase_from_table(work->erasure, psprintf("held rows of %s", work->name), held);
}

/* A key's rows are numbered without gaps, so a row of another key only loses the value. */
static void
erase_running_table(const Work *work, const RunningWindow *window, int index, bool rows)
{
	Oid table = running_state_table(work->def, index, rows);
	Traces traces = trace_expressions(work->stream, window->inputs,
									  running_state_contents(window, rows), work->running);
	int64 erased = 0;

	if (!OidIsValid(table) || traces_are_empty(traces))
		return;
	traces.relation = table;

	Relation relation = table_open(table, RowExclusiveLock);
	Matcher **matchers = erasure_matchers(work->erasure, RelationGetDescr(relation), traces);

	for (int i = 0; i < traces.count; i++)
	{
		if (matchers[i] == NULL)
			continue;

		TableWalk walk = walk_begin(relation, NULL);

		while (walk_next(&walk))
		{
			if (!matcher_accepts(matchers[i], walk.row, i))
				continue;
			if (i < window->nkeys)
				erase_row(&walk);
			else
				erase_replace(&walk, i, (NullableDatum){.isnull = true});
			erased++;
		}
		walk_end(&walk);
		if (i >= window->nkeys)
			traces.columns[i].witnessed = NULL;
	}
	table_close(relation, NoLock);
	erasure_review_table(work->erasure, psprintf("running state of %s", work->name), traces,
						 erased);
}

bool
erase_from_query(Erasure *erasure, const QueryDef *def, Traces stream)
{
	Work work = {erasure, def, stream, NULL, erase_describe_query(def)};
	Identity caller = query_become_owner(def);
	bool replaceable = false;
	ListCell *cell;

	if (running_state_exists(def))
		work.running = running_find(def, query_function_load(def));
	if (!OidIsValid(def->view))
		erase_windows(&work, def, query_function_load(def));
	for (int n = 0; OidIsValid(def->view) && n < view_count_parts(def); n++)
	{
		const QueryDef *part = view_part(def, n);
		const ViewShape *shape = view_shape(part, query_function_load(part));

		replaceable |= erase_results(&work, part, shape);
		erase_windows(&work, part, view_write_query(part, shape));
	}
	erase_held_rows(&work);
	foreach (cell, work.running ? work.running->windows : NIL)
	{
		erase_running_table(&work, lfirst(cell), foreach_current_index(cell), false);
		erase_running_table(&work, lfirst(cell), foreach_current_index(cell), true);
	}
	identity_leave(caller);
	return replaceable;
}

/* The texts in shared memory are cut short, perhaps inside the value, so they go in any case. */
void
erase_error_texts(Erasure *erasure, const QueryDef *def, bool lost_letters)
{
	QueryCounters counters = query_counters_get(def->id);
	int64 erased = lost_letters && counters.last_error[0] != '\0';

	query_counters_forget_error(def->id);
	blob_forget(BLOB_QUERY_UPKEEP, (uint32) def->id);
	if (def->failure && (lost_letters || erasure_is_mentioned(erasure, def->failure)))
	{
		QueryDef changed = *def;

		changed.failure = ERASED_TEXT;
		query_catalog_update(&changed);
		CommandCounterIncrement();
		erased++;
	}
	if (erased > 0)
		erasure_report(erasure, psprintf("errors of %s", erase_describe_query(def)), erased, true);
	if (erasure_is_mentioned(erasure, def->sql))
		erasure_report(erasure, psprintf("SQL of %s", erase_describe_query(def)), 0, false);
}
