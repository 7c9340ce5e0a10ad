/*
 * view.c
 *		Keeps a continuous view's stored results.
 *
 * A view's SELECT is split in two (shape.c).  The write side runs on each batch and
 * yields rows or partial aggregate states, which merge.c adds to a table.  The read
 * side is an ordinary view over that table.  The caller holds the batch lock.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "catalog/query_function.h"
#include "exec/statement.h"
#include "join/window.h"
#include "stream/stragglers.h"
#include "view/change_output.h"
#include "view/change_rules.h"
#include "view/closing.h"
#include "view/compact.h"
#include "view/expiry.h"
#include "view/layout_cache.h"
#include "view/merge.h"
#include "view/parts.h"
#include "view/results_search.h"
#include "view/shape.h"
#include "view/tombstone.h"
#include "view/view.h"
#include "view/window_packer.h"
#include "view/write_query.h"

static Query *
build_statement(const QueryDef *def)
{
	return view_write_query(def, view_shape(def, query_function_load(def)));
}

static void
adjust_plan(const QueryDef *def, PlannedStmt *statement)
{
	const ViewLayout *layout = view_layout_get(def);

	if (layout->kind->adjust_plan)
		layout->kind->adjust_plan(layout, statement);
}

static const StatementRecipe write_side = {build_statement, adjust_plan};

static int64
run_statement(Results *results, Batch *batch, int64 last_position)
{
	DestReceiver *merge = view_merge_begin(results);

	statement_run(results->def, &write_side, batch, last_position, merge);
	return view_merge_end(merge);
}

/* The snapshot is for toasted values, and for support functions written in SQL. */
static MemoryContext
begin_work(void)
{
	PushActiveSnapshot(GetTransactionSnapshot());
	return MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "dsqos view", ALLOCSET_DEFAULT_SIZES));
}

static void
end_work(MemoryContext previous)
{
	MemoryContextDelete(MemoryContextSwitchTo(previous));
	PopActiveSnapshot();
}

static Results *
open_results(const QueryDef *def)
{
	Results *results = results_open(def, view_layout_get(def));

	/* This SQLSTATE makes it a transient error: the rows wait, and none is blamed. */
	if (results == NULL)
		ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
				errmsg("the stored results of view \"%s\" lack an index", def->name),
				errhint("Let the restore finish, or call dsqos.alter_query() to rebuild it."));
	tombstones_count(results);
	changes_begin(results);
	return results;
}

/* The definitions of the parts that read stream, or of all if that is InvalidOid. */
static List *
parts_reading(const QueryDef *def, Oid stream)
{
	int nparts = view_count_parts(def);
	List *parts = NIL;

	for (int number = 0; number < nparts; number++)
	{
		QueryDef *part = view_part(def, number);

		if (nparts == 1 || !OidIsValid(stream) ||
			list_member_oid(view_layout_get(part)->streams, stream))
			parts = lappend(parts, part);
	}
	return parts;
}

static int64
run_part(const QueryDef *def, Batch *batch)
{
	Results *results = open_results(def);
	const ViewWindow *window = results->layout->window;

	/* A join sets its stragglers aside itself, as does whatever holds rows. */
	if (view_has_sessions(results->layout) && !results->layout->joins_streams && !def->holds_rows &&
		batch->nrows > 0)
		batch = judge_sift();

	ViewWriter write = packer_fits(results->layout) ? packer_write : run_statement;
	int64 written = window->run ? window->run(results, batch, write) : write(results, batch, 0);

	changes_end(results);
	if (batch->nrows > 0)
		view_compact(results);
	results_close(results);
	return written;
}

/* An error rolls back all the parts, so a row is in all of them or in none. */
int64
view_run(const QueryDef *def, Batch *batch)
{
	MemoryContext previous = begin_work();
	int64 hidden = statement_rows_hidden;
	int64 written = 0;
	ListCell *cell;

	foreach (cell, parts_reading(def, batch->stream))
	{
		/* Row security hides the same rows from each, and they count once. */
		statement_rows_hidden = hidden;
		written += run_part(lfirst(cell), batch);
	}
	end_work(previous);
	return written;
}

void
view_note_taken(const QueryDef *def, const Batch *batch)
{
	MemoryContext previous = begin_work();
	ListCell *cell;

	foreach (cell, parts_reading(def, batch->stream))
	{
		Results *results = open_results(lfirst(cell));

		if (results->layout->window->advance)
			results->layout->window->advance(results, batch);
		changes_end(results);
		results_close(results);
	}
	end_work(previous);
}

bool
view_needs_upkeep(const QueryDef *def)
{
	return (def->retain_us > 0 ||
			(def->window_us > 0 && !def->holds_rows && !window_exists(def))) &&
		   !view_expires_by_watermark(def, view_layout_get(def));
}

TimestampTz
view_upkeep(const QueryDef *def, TimestampTz now, Allowance *allowance)
{
	MemoryContext previous = begin_work();
	TimestampTz next = DT_NOEND;
	ListCell *cell;

	foreach (cell, parts_reading(def, InvalidOid))
	{
		Results *results = open_results(lfirst(cell));
		TimestampTz due = view_expire(results, now, allowance);

		next = Min(next, due);
		changes_end(results);
		results_close(results);
	}
	end_work(previous);
	return next;
}

/* The change streams get the close first, and then the delete. */
static void
remove_closed(Results *results, ItemPointer place, Allowance *allowance)
{
	changes_end(results);
	changes_begin(results);
	if (!results_fetch(results, place))
		elog(ERROR, "a closed row of view \"%s\" has vanished", results->def->name);
	expiry_remove(results, results->found, allowance);
	changes_end(results);
	changes_begin(results);
}

static TimestampTz
close_rows(Results *results, TimestampTz frontier, Allowance *allowance)
{
	for (;;)
	{
		ItemPointerData outlived;

		if (results->tombstones > MAX_TOMBSTONES)
			tombstones_clear(results, allowance);

		TimestampTz due = closing_step(results, frontier, allowance, &outlived);

		if (!ItemPointerIsValid(&outlived))
			return due;
		remove_closed(results, &outlived, allowance);
	}
}

static TimestampTz
advance_part(const QueryDef *def, TimestampTz frontier, Allowance *allowance)
{
	Results *results = open_results(def);
	TimestampTz due = results->closes >= 0 ? close_rows(results, frontier, allowance) : DT_NOEND;

	/* Nothing leaves before it has closed. */
	if (due > frontier && frontier != DT_NOBEGIN && view_expires_by_watermark(def, results->layout))
	{
		changes_end(results);
		changes_begin(results);

		TimestampTz expires = view_expire(results, frontier, allowance);

		due = Min(due, expires);
	}
	changes_end(results);
	results_close(results);
	return due;
}

TimestampTz
view_advance(const QueryDef *def, TimestampTz frontier, Allowance *allowance)
{
	MemoryContext previous = begin_work();
	TimestampTz due = DT_NOEND;
	ListCell *cell;

	foreach (cell, parts_reading(def, InvalidOid))
	{
		TimestampTz part_due = advance_part(lfirst(cell), frontier, allowance);

		due = Min(due, part_due);
	}
	if (due > frontier && def->change_streams != NIL)
	{
		/* Expiry by the clock shares the allowance, and may be unfinished. */
		TimestampTz again =
			allowance_is_spent(allowance) ? frontier : changes_forward_watermark(def, frontier);

		due = Min(due, again);
	}
	end_work(previous);
	return due;
}
