/*
 * row_window.c
 *		Slides a view over its stream's last so many rows.
 *
 * Every row of the stream counts, whether or not it passes the view's WHERE, and a stored
 * row's slot is the number of the row that it came from.  The statement learns that number
 * from a copy of the batch that has it in place of the arrival time.
 *
 * Each batch also stores a PART_POSITION row with its last number.  The count is thus the
 * greatest slot, and it commits and rolls back with the results.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "compat.h"
#include "view/row_window.h"

typedef struct Numbering
{
	int64 first;
	int64 count;
	TimestampTz *arrivals;
} Numbering;

static const Numbering *running;

TimestampTz
view_numbered_arrival(int64 number)
{
	if (running == NULL || number < running->first || number - running->first >= running->count)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("dsqos.numbered_arrival() is for dsqos's own use"),
				errhint("Call dsqos.arrival_time() inside a query."));
	return running->arrivals[number - running->first];
}

static int64
rows_counted(Results *results)
{
	IndexScanDesc scan = index_scan_begin(results->table, results->due_index, SnapshotSelf, 0);
	int64 count = 0;
	bool is_null;

	index_rescan(scan, NULL, 0, NULL, 0);
	if (index_getnext_slot(scan, BackwardScanDirection, results->found))
		count = DatumGetInt64(slot_getattr(results->found, results->slot + 1, &is_null));
	index_endscan(scan);
	return count;
}

static void
remove_numbers(Results *results, int64 after, int64 through)
{
	IndexScanDesc scan = index_scan_begin(results->table, results->due_index, SnapshotSelf, 2);
	ScanKeyData range[2];

	ScanKeyInit(&range[0], 1, BTGreaterStrategyNumber, F_INT8GT, Int64GetDatum(after));
	ScanKeyInit(&range[1], 1, BTLessEqualStrategyNumber, F_INT8LE, Int64GetDatum(through));
	index_rescan(scan, range, 2, NULL, 0);
	while (index_getnext_slot(scan, ForwardScanDirection, results->found))
	{
		CHECK_FOR_INTERRUPTS();
		results_delete(results, results->found);
	}
	index_endscan(scan);
}

void
view_trim_rows(Results *results)
{
	remove_numbers(results, 0, rows_counted(results) - results->def->window_rows);
}

static void
store_position(Results *results, int64 count)
{
	TupleTableSlot *row = ExecStoreAllNullTuple(results_make_row(results, &TTSOpsVirtual));

	row->tts_values[results->part] = Int16GetDatum(PART_POSITION);
	row->tts_values[results->slot] = Int64GetDatum(count);
	row->tts_isnull[results->part] = row->tts_isnull[results->slot] = false;
	results_insert(results, row);
}

/* Copies the batch's last numbering->count rows: the others would leave the window at once. */
static Batch *
number_rows(Batch *batch, const Numbering *numbering)
{
	Batch *numbered = batch_create(batch->stream, batch->desc);
	TupleTableSlot *row = MakeSingleTupleTableSlot(batch->desc, &TTSOpsMinimalTuple);

	numbered->replayed = batch->replayed;
	tuplestore_select_read_pointer(batch->rows, 0);
	tuplestore_rescan(batch->rows);
	tuplestore_skiptuples(batch->rows, batch->nrows - numbering->count, true);
	for (int64 i = 0; i < numbering->count; i++)
	{
		if (!tuplestore_gettupleslot(batch->rows, true, false, row))
			elog(ERROR, "a batch holds fewer rows than it counts");
		slot_getallattrs(row);
		numbering->arrivals[i] =
			DatumGetTimestampTz(row->tts_values[BATCH_ARRIVAL_ATTNO(batch->desc) - 1]);
		batch_add_values(numbered, row->tts_values, row->tts_isnull,
						 DatumGetFloat8(row->tts_values[BATCH_WEIGHT_ATTNO(batch->desc) - 1]),
						 numbering->first + i);
	}
	ExecDropSingleTupleTableSlot(row);
	tuplestore_rescan(batch->rows);
	return numbered;
}

int64
view_slide_rows(Results *results, Batch *batch, int64 (*run)(Results *, Batch *))
{
	if (batch->nrows == 0)
		return run(results, batch);

	int64 window_rows = results->def->window_rows;
	int64 before = rows_counted(results);
	int64 after = before + batch->nrows;
	int64 count = Min(batch->nrows, window_rows);
	Numbering numbering = {after - count + 1, count, palloc(sizeof(TimestampTz) * count)};
	Batch *numbered = number_rows(batch, &numbering);
	const Numbering *outer = running;
	volatile int64 written = 0;

	remove_numbers(results, before - window_rows, after - window_rows);
	store_position(results, after);

	running = &numbering;
	PG_TRY();
	{
		written = run(results, numbered);
	}
	PG_FINALLY();
	{
		running = outer;
	}
	PG_END_TRY();
	batch_free(numbered);
	return written;
}
