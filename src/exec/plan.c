/*
 * plan.c
 *		Makes the plans that run for a batch.
 */
#include "postgres.h"

#include "jit/jit.h"
#include "nodes/pathnodes.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "tcop/tcopprot.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "base/settings.h"
#include "catalog/query_function.h"
#include "exec/batch_scan_plan.h"
#include "exec/fold_plan.h"
#include "exec/plan.h"
#include "join/bundle_paths.h"
#include "join/join.h"
#include "join/terms.h"
#include "join/window.h"
#include "join/window_statements.h"
#include "join/window_writer.h"
#include "rewrite/carry.h"
#include "rewrite/substitute.h"

/* With the planner's default selectivities, this makes about one match for a row. */
#define PRETENDED_WINDOW_ROWS 1e6

typedef struct PlannedWindows
{
	List *windows;
	bool ordered; /* an as-of join reads a key's rows from the latest back */
} PlannedWindows;

static PlannedWindows planned_windows; /* set only while a join is being planned */
static bool hook_installed;
static get_relation_info_hook_type next_relation_info_hook;
static set_rel_pathlist_hook_type next_pathlist_hook;

static const Window *
planned_window(Oid table)
{
	ListCell *cell;

	foreach (cell, planned_windows.windows)
		if (((Window *) lfirst(cell))->table == table)
			return lfirst(cell);
	return NULL;
}

/*
 * A plan made while a window was empty must still suit it when it is full, and there are no
 * statistics.  So the planner is told that reading all of it, in any way, is prohibitive,
 * which leaves looking up each row's matches by index.
 */
static void
describe_window(PlannerInfo *root, Oid relation, bool is_parent, RelOptInfo *rel)
{
	const Window *window = planned_window(relation);
	ListCell *cell;

	if (next_relation_info_hook != NULL)
		next_relation_info_hook(root, relation, is_parent, rel);
	if (window == NULL)
		return;
	if (window->bundled)
		bundle_paths_hide_indexes(rel, window);

	rel->tuples = PRETENDED_WINDOW_ROWS;
	rel->pages = MaxBlockNumber;
	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		index->tuples = rel->tuples;
		if (!planned_windows.ordered)
			index->sortopfamily = NULL;
		index->amhasgetbitmap = false;
		memset(index->canreturn, false, sizeof(bool) * index->ncolumns);
	}
}

static void
read_bundles(PlannerInfo *root, RelOptInfo *rel, Index rtindex, RangeTblEntry *rte)
{
	const Window *window = rte->rtekind == RTE_RELATION ? planned_window(rte->relid) : NULL;

	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rtindex, rte);
	if (window != NULL && window->bundled)
		bundle_paths_replace(root, rel, window);
}

static PlannedStmt *
plan_query(const QueryDef *def, Query *query)
{
	PlannedStmt *plan = pg_plan_query(query, def->sql, 0, NULL);

	/* Compiling would be repeated for each batch. */
	plan->jitFlags = PGJIT_NONE;
	return plan;
}

/* The planner runs users' functions, which may plan another join meanwhile. */
static PlannedStmt *
plan_over_windows(const QueryDef *def, Query *query, PlannedWindows tables)
{
	PlannedWindows outer_windows = planned_windows;
	PlannedStmt *volatile plan = NULL;

	if (!hook_installed)
	{
		hook_installed = true;
		next_relation_info_hook = get_relation_info_hook;
		get_relation_info_hook = describe_window;
		next_pathlist_hook = set_rel_pathlist_hook;
		set_rel_pathlist_hook = read_bundles;
	}
	planned_windows = tables;
	PG_TRY();
	{
		plan = plan_query(def, query);
	}
	PG_FINALLY();
	{
		planned_windows = outer_windows;
	}
	PG_END_TRY();
	return plan;
}

static PlannedStmt *
plan_single(const QueryDef *def, Reads *reads, Oid stream, double expected_rows)
{
	ListCell *cell;

	carry_row_calls(reads);
	carry_finish(reads);
	foreach (cell, reads->reads)
	{
		Read *read = lfirst(cell);

		substitute_read(read, read->stream == stream ? substitute_batch(read, expected_rows)
													 : substitute_nothing(read));
	}
	return plan_query(def, reads->top->query);
}

static void
check_same_pattern(const QueryDef *def, const JoinSides *sides)
{
	if ((sides->kind != PATTERN_INNER) != window_serves_pattern(def) ||
		sides_hold_rows(sides) != def->holds_rows)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("query %s no longer joins its streams as it did", query_display_name(def)),
				errdetail("A view that it reads has been replaced."),
				errhint("Give it its SQL again with dsqos.alter_query()."));
}

/* Adds what runs for the batch in the place of one read, using up the tree. */
static void
plan_term(PlannedBatch *planned, const QueryDef *def, Query *rewritten, int read_index,
		  bool released, double expected_rows)
{
	Reads *reads = reads_find(rewritten, def->sources);
	Read *batch_read = list_nth(reads->reads, read_index);
	JoinPattern *pattern = join_analyse(def, reads);
	const JoinSides *sides = &pattern->sides;
	List *windows = window_list(def);
	PlannedWindows tables = {.windows = windows, .ordered = sides->kind == PATTERN_AS_OF};

	check_same_pattern(def, sides);
	planned->sides = *sides;
	planned->windows = lappend(planned->windows, list_nth(windows, read_index));

	Query *batch_rows = substitute_batch(batch_read, expected_rows);

	if (!released && sides_fill_window(sides, read_index))
		planned->insertions =
			lappend(planned->insertions,
					window_writer_add(list_nth(windows, read_index), batch_read,
									  plan_query(def, window_insertion(def, batch_read,
																	   copyObject(batch_rows)))));
	if (released ? !sides->of[read_index].held : !sides_match_at_once(sides))
		return;
	term_build(def, reads, pattern, batch_read, batch_rows, released);
	planned->terms = lappend(planned->terms, plan_over_windows(def, rewritten, tables));
}

/* NIL if some read of the stream is under no policy.  Otherwise the first speaks for all. */
static List *
plan_visible(const QueryDef *def, const Reads *reads, Oid stream, double expected_rows)
{
	Read *first = NULL;
	ListCell *cell;

	foreach (cell, reads->reads)
	{
		Read *read = lfirst(cell);

		if (read->stream != stream)
			continue;
		if (read->item->rte->securityQuals == NIL)
			return NIL;
		first = first ? first : read;
	}
	Assert(first != NULL);

	Query *rows = copyObject(substitute_batch(first, expected_rows));

	rows->targetList = NIL;
	return list_make1(plan_query(def, rows));
}

/* definition_check() has passed the statement, but a view that it reads can be replaced. */
static void
check_still_fits(const QueryDef *def, const Reads *reads, Oid stream)
{
	if (!list_member_oid(reads->streams, stream) ||
		(reads_are_joined(reads) && def->window_us == 0 && def->window_rows == 0))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("query %s no longer reads stream \"%s\" as it did", query_display_name(def),
					   get_rel_name(stream)),
				errdetail("A view that it reads has been replaced."),
				errhint("Give it its SQL again with dsqos.alter_query()."));
}

static void
use_batch_operators(const PlannedBatch *planned)
{
	ListCell *cell;

	foreach (cell,
			 list_concat(list_concat_copy(planned->insertions, planned->terms), planned->visible))
	{
		batch_scan_replace_scans(lfirst(cell));
		fold_replace_aggregate(lfirst(cell));
	}
}

PlannedBatch
plan_batch(const QueryDef *def, const StatementRecipe *recipe, Oid stream, bool released,
		   double expected_rows)
{
	PlannedBatch planned = {0};
	ListCell *cell;

	query_require_known_layout(def);
	PushActiveSnapshot(GetTransactionSnapshot());

	/* The copy undoes any sharing of nodes, which are about to be changed in place. */
	Query *rewritten = reads_rewrite(copyObject(recipe->build(def)));
	Reads *reads = reads_find(copyObject(rewritten), def->sources);

	check_still_fits(def, reads, stream);
	if (!released)
		planned.visible = plan_visible(def, reads, stream, expected_rows);
	if (!reads_are_joined(reads))
		planned.terms = list_make1(plan_single(def, reads, stream, expected_rows));
	else
		foreach (cell, reads->reads)
			if (((Read *) lfirst(cell))->stream == stream)
				plan_term(&planned, def, copyObject(rewritten), foreach_current_index(cell),
						  released, expected_rows);

	if (recipe->adjust != NULL)
		foreach (cell, planned.terms)
			recipe->adjust(def, lfirst(cell));
	if (settings.batch_operators)
		use_batch_operators(&planned);
	PopActiveSnapshot();
	return planned;
}

PlannedBatch
plan_plain(const QueryDef *def, const StatementRecipe *recipe)
{
	return (PlannedBatch){.terms = list_make1(plan_query(def, reads_rewrite(recipe->build(def))))};
}
