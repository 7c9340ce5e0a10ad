/*
 * own_rows.c
 *		Takes the rows that this transaction has added to a stream.
 *
 * The transaction's commit notes stand in for the queue, and a new note records what becomes of
 * the rows and the watermark.  So nothing shared changes before the commit, and rolling back to a
 * savepoint brings back the rows together with their notes.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "base/clock.h"
#include "base/locks.h"
#include "stream/drift_file.h"
#include "stream/own_rows.h"

#define BATCH_ROWS 50000

/* The stream's notes from its last take on, oldest first. */
static List *
untaken_notes(Oid stream)
{
	List *notes = NIL;
	ListCell *cell;

	foreach (cell, commit_notes_pending())
	{
		CommitNote *note = lfirst(cell);

		if (note->stream == stream)
			notes = lappend(note->take ? NIL : notes, note);
	}
	return notes;
}

bool
own_rows_wait(Oid stream)
{
	ListCell *cell;

	foreach (cell, untaken_notes(stream))
		if (((CommitNote *) lfirst(cell))->added.rows > 0)
			return true;
	return false;
}

bool
others_rows_wait(Oid stream)
{
	StreamSlot slot;

	return slot_copy(stream, &slot) && slot.backlog > 0;
}

static void
add_if_own(OwnRows *rows, HeapTuple tuple, int64 *capacity)
{
	if (!TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(tuple->t_data)))
		return;
	if (rows->count == *capacity)
	{
		*capacity *= 2;
		rows->places = repalloc_huge(rows->places, sizeof(ItemPointerData) * *capacity);
	}
	rows->places[rows->count++] = tuple->t_self;
}

/* An UPDATE is not noted, so each row is followed to its latest version, on whatever page. */
static void
find_in_run(OwnRows *rows, TableScanDesc scan, const Run *run, int64 *capacity)
{
	for (int i = 0; i < run->span; i++)
	{
		HeapTupleData tuple;
		Buffer buffer;

		ItemPointerSet(&tuple.t_self, run->block, run->first + i);
		table_tuple_get_latest_tid(scan, &tuple.t_self);
		if (!heap_fetch(rows->table, SnapshotSelf, &tuple, &buffer, false))
			continue;
		add_if_own(rows, &tuple, capacity);
		ReleaseBuffer(buffer);
	}
}

static void
find_in_table(OwnRows *rows, int64 *capacity)
{
	TableScanDesc scan = table_beginscan_strat(rows->table, SnapshotSelf, 0, NULL, true, false);
	HeapTuple tuple;

	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
		add_if_own(rows, tuple, capacity);
	table_endscan(scan);
}

/* Whether TRUNCATE or a rewrite has removed or moved rows that the notes name. */
static bool
places_are_stale(List *notes, BlockNumber blocks)
{
	bool any_rows = false;
	ListCell *cell;

	foreach (cell, notes)
	{
		const CommitNote *note = lfirst(cell);

		if (any_rows && (note->flags & NOTE_REWRITTEN))
			return true;
		any_rows |= note->added.rows > 0;
		for (int64 i = 0; i < note->added.length; i++)
			if (note->added.runs[i].block >= blocks)
				return true;
	}
	return false;
}

static void
find_rows(OwnRows *rows, List *notes)
{
	int64 capacity = 64;
	ListCell *cell;

	rows->places = palloc(sizeof(ItemPointerData) * capacity);
	if (places_are_stale(notes, RelationGetNumberOfBlocks(rows->table)))
	{
		/* A rewrite makes every row this transaction's. */
		if (others_rows_wait(rows->def->stream))
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("cannot tell this transaction's rows in stream \"%s\" from others'",
						   RelationGetRelationName(rows->table)),
					errdetail("The stream was rewritten or truncated while both were waiting."),
					errhint("Call dsqos.process() before that statement."));
		find_in_table(rows, &capacity);
		return;
	}

	TableScanDesc scan = table_beginscan_tid(rows->table, SnapshotSelf);

	foreach (cell, notes)
	{
		const RunList *added = &((CommitNote *) lfirst(cell))->added;

		for (int64 i = 0; i < added->length; i++)
		{
			CHECK_FOR_INTERRUPTS();
			find_in_run(rows, scan, &added->runs[i], &capacity);
		}
	}
	table_endscan(scan);
}

/* The worker tells the slot only after it has let the batch lock go, so the catalog may be ahead.
 */
static Watermark
watermark_so_far(Oid stream, List *notes)
{
	const OwnTake *take = commit_note_last_take(stream);
	bool starts_again = false;
	Watermark watermark;
	StreamSlot slot;
	StreamTime stored;
	ListCell *cell;

	if (take && take->watermark.loaded)
		return take->watermark;
	foreach (cell, notes)
		starts_again |=
			(((CommitNote *) lfirst(cell))->flags & (NOTE_CREATED | NOTE_NEW_TIME)) != 0;
	watermark_init(&watermark);
	if (!starts_again && slot_copy(stream, &slot))
		watermark = slot.watermark;
	watermark.started |= drift_file_read(stream, &stored);
	watermark.at = Max(watermark.at, stored.watermark);
	watermark.latest = Max(watermark.latest, stored.latest);
	watermark.loaded = true;
	return watermark;
}

OwnRows *
own_rows_begin(Relation table, const StreamDef *def)
{
	List *notes = untaken_notes(def->stream);
	OwnRows *rows = palloc(sizeof(OwnRows));
	Watermark watermark;
	ListCell *cell;

	Assert(batches_are_locked(list_make1_oid(def->stream)));
	*rows = (OwnRows){.table = table, .def = def, .advance_to = DT_NOBEGIN};
	CommandCounterIncrement();
	find_rows(rows, notes);
	foreach (cell, notes)
		rows->advance_to = Max(rows->advance_to, ((CommitNote *) lfirst(cell))->advance_to);
	watermark_init(&watermark);
	if (stream_has_own_time(def))
		watermark = watermark_so_far(def->stream, notes);

	rows->note = commit_note_begin_take(def->stream);
	*rows->note->take =
		(OwnTake){.arrival = slot_fresh_arrival(), .waiting = rows->count, .watermark = watermark};
	return rows;
}

/* After a TRUNCATE in place two notes can name one row, which is then gone the second time. */
static void
take_row(OwnRows *rows, Sieve *sieve)
{
	HeapTupleData tuple = {.t_self = rows->places[rows->next++]};
	Buffer buffer;

	CHECK_FOR_INTERRUPTS();
	if (!heap_fetch(rows->table, SnapshotSelf, &tuple, &buffer, false))
		return;
	simple_heap_delete(rows->table, &tuple.t_self);
	sieve_rows(sieve, &tuple, 1, rows->note->take->arrival);
	ReleaseBuffer(buffer);
}

Sieve *
own_rows_take(OwnRows *rows, UpdateFilter *filter)
{
	Decision all = {.expire_before_us = DT_NOBEGIN, .keep = 1, .most_processed = BATCH_ROWS};
	Sieve *sieve = sieve_create(rows->table, rows->def, filter, NULL, &all, DT_NOBEGIN, false, 0);

	if (stream_has_own_time(rows->def))
		sieve->timekeeper = timekeeper_begin(rows->table, rows->def, &rows->note->take->watermark);
	while (rows->next < rows->count && !sieve_is_full(sieve))
		take_row(rows, sieve);
	sieve_end(sieve, &(KeyPlace){DT_NOBEGIN, PG_INT64_MIN});
	CommandCounterIncrement();
	return sieve;
}

static void
end_time(OwnRows *rows, Timekeeper *keeper)
{
	OwnTake *take = rows->note->take;
	Oid stream = rows->def->stream;

	if (take->waiting == 0)
		watermark_add_advance(&keeper->watermark, (Advance){rows->advance_to, take->arrival});
	timekeeper_end(keeper, stream, take->waiting > 0 ? take->arrival : DT_NOEND);
	if (keeper->watermark.at > take->watermark.at && others_rows_wait(stream))
		ereport(
			WARNING,
			errmsg(
				"the watermark of stream \"%s\" has moved ahead of other transactions' waiting rows",
				stream_name(stream)),
			errdetail("If this transaction commits, some of them may become stragglers."),
			errhint("Call dsqos.flush() before the transaction begins."));
	watermark_publish(&take->watermark, &keeper->watermark, take->arrival);
	rows->note->counts.future += keeper->future_rows;
}

bool
own_rows_end_batch(OwnRows *rows, Sieve *sieve)
{
	rows->note->take->waiting = rows->count - rows->next;
	counters_add(&rows->note->counts, &sieve->counts);
	if (sieve->timekeeper)
		end_time(rows, sieve->timekeeper);
	return rows->next < rows->count;
}
