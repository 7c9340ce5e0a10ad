/*
 * row_window.c
 *		Slides a view over its stream's last window_rows rows.
 *
 * A stored row's slice is the position of the stream row that it came from, or of the first of
 * several (window_pack.c).  A row counts even if the view's WHERE rejects it, or if it is shed, so
 * that weighted sums stay unbiased.  One that was filtered or has failed does not: no weight stands
 * for it.
 *
 * The count is the slice of the last PART_POSITION row, so it commits with the results.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "rewrite/expression.h"
#include "rewrite/reads.h"
#include "view/results.h"
#include "view/row_window.h"
#include "view/window_pack.h"

static Expr *
slice_of_row(const ViewLayout *layout)
{
	return row_position_call();
}

static Expr *
covers(const QueryDef *def, Expr *slice, Expr *part)
{
	return operator_call("<>", part, int4_constant(PART_POSITION));
}

/* It steps back over what the running batch has stored so far. */
static int64
rows_counted(Results *results)
{
	IndexScanDesc scan = index_scan_begin(results->table, results->due_index, SnapshotSelf, 0);
	int64 count = 0;
	bool is_null;

	index_rescan(scan, NULL, 0, NULL, 0);
	while (count == 0 && index_getnext_slot(scan, BackwardScanDirection, results->found))
		if (DatumGetInt16(slot_getattr(results->found, results->part + 1, &is_null)) ==
			PART_POSITION)
			count = DatumGetInt64(slot_getattr(results->found, results->slice + 1, &is_null));
	index_endscan(scan);
	return count;
}

/* Returns false if the pack in results->found has no position after through. */
static bool
trim_found(Results *results, const PackFormat *format, TupleTableSlot *row, int64 through)
{
	TupleTableSlot *found = results->found;

	slot_getallattrs(found);
	row_put_all(row, found);
	if (!pack_trim(format, row, through))
		return false;
	results_replace(results, found, row);
	return true;
}

static void
remove_positions(Results *results, int64 after, int64 through)
{
	IndexScanDesc scan = index_scan_begin(results->table, results->due_index, SnapshotSelf, 2);
	ScanKeyData range[2];
	int packs = pack_column(results);
	PackFormat *format = NULL;
	TupleTableSlot *row = results_make_row(results, &TTSOpsVirtual);
	MemoryContext row_context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos trimmed row", ALLOCSET_DEFAULT_SIZES);

	ScanKeyInit(&range[0], 1, BTGreaterStrategyNumber, F_INT8GT, Int64GetDatum(after));
	ScanKeyInit(&range[1], 1, BTLessEqualStrategyNumber, F_INT8LE, Int64GetDatum(through));
	index_rescan(scan, range, 2, NULL, 0);
	while (index_getnext_slot(scan, ForwardScanDirection, results->found))
	{
		bool packed = packs >= 0 && !slot_attisnull(results->found, packs + 1);

		CHECK_FOR_INTERRUPTS();
		if (packed && format == NULL)
			format = pack_format_create(results);

		MemoryContext previous = MemoryContextSwitchTo(row_context);

		if (!packed || !trim_found(results, format, row, through))
			results_delete(results, results->found);
		MemoryContextSwitchTo(previous);
		MemoryContextReset(row_context);
	}
	index_endscan(scan);
	MemoryContextDelete(row_context);
}

static void
store_count(Results *results, int64 count)
{
	TupleTableSlot *row = ExecStoreAllNullTuple(results_make_row(results, &TTSOpsVirtual));

	row->tts_values[results->part] = Int16GetDatum(PART_POSITION);
	row->tts_values[results->slice] = Int64GetDatum(count);
	row->tts_isnull[results->part] = row->tts_isnull[results->slice] = false;
	results_insert(results, row);
}

static int32
rows_to_count(const Batch *batch)
{
	int32 rows = batch->last_position;

	for (int gap = -1;
		 (gap = bms_next_member(batch->uncounted, gap)) >= 0 && gap <= batch->last_position;)
		rows--;
	return rows;
}

static void
advance(Results *results, const Batch *batch)
{
	int64 window_rows = results->def->window_rows;
	int64 before = rows_counted(results);
	int64 after = before + rows_to_count(batch);

	if (after == before)
		return;
	remove_positions(results, before - window_rows, after - window_rows);
	store_count(results, after);
}

static void
narrow(Results *results)
{
	remove_positions(results, 0, rows_counted(results) - results->def->window_rows);
}

/* Closes the gaps of uncounted rows, and leaves out the rows that advance() would remove. */
static Batch *
rows_that_stay(Batch *batch, int64 window_rows)
{
	Batch *staying = batch_create(batch->stream, batch->desc);
	TupleTableSlot *row = batch_rewind(batch);
	int gap = bms_next_member(batch->uncounted, -1);
	int32 gaps = 0;

	staying->replayed = batch->replayed;
	staying->last_position = rows_to_count(batch);
	while (batch_next(batch, row))
	{
		int32 position = batch_row_position(row);

		for (; gap >= 0 && gap < position; gap = bms_next_member(batch->uncounted, gap))
			gaps++;
		if (position - gaps > staying->last_position - window_rows)
			batch_add_row(staying, row, position - gaps);
	}
	ExecDropSingleTupleTableSlot(row);
	return staying;
}

static int64
run(Results *results, Batch *batch, ViewWriter write)
{
	int64 window_rows = results->def->window_rows;
	bool as_it_is = batch->uncounted == NULL && batch->last_position <= window_rows;
	int64 written = write(results, as_it_is ? batch : rows_that_stay(batch, window_rows),
						  rows_counted(results));

	/* No query_note_taken() follows a replayed batch. */
	if (batch->replayed)
		advance(results, batch);
	return written;
}

const ViewWindow window_of_rows = {.slice_type = INT8OID,
								   .slice_per_row = true,
								   .slice_of_row = slice_of_row,
								   .covers = covers,
								   .run = run,
								   .advance = advance,
								   .narrow = narrow};
