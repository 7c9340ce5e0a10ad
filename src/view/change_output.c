/*
 * change_output.c
 *		Turns the changes to a view's stored rows into changes to the rows that it shows.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "view/change_output.h"
#include "view/change_rows.h"
#include "view/change_writer.h"
#include "view/changes.h"

#define CHANGES_PER_RUN 1024

void
changes_begin(Results *results)
{
	if (results->def->change_streams == NIL)
		return;

	Changes *changes = results->changes = palloc0(sizeof(Changes));

	changes->writer = change_writer_begin(results->def, results->def->change_streams);
	changes->takes_writes = change_writer_takes(changes->writer, CHANGE_INSERT) ||
							change_writer_takes(changes->writer, CHANGE_UPDATE) ||
							change_writer_takes(changes->writer, CHANGE_DELETE);
	changes->takes_closes = change_writer_takes(changes->writer, CHANGE_CLOSE);
	CommandCounterIncrement();
	changes->start = RegisterSnapshot(GetLatestSnapshot());
}

static bool
is_at(const ShownRows *rows, int32 number)
{
	return !TupIsNull(rows->row) &&
		   DatumGetInt32(rows->row->tts_values[rows->row->tts_nvalid - 1]) == number;
}

static bool
look_the_same(const TupleTableSlot *a, const TupleTableSlot *b)
{
	for (int i = 0; i < a->tts_nvalid; i++)
	{
		Form_pg_attribute column = TupleDescAttr(a->tts_tupleDescriptor, i);

		if (a->tts_isnull[i] != b->tts_isnull[i] ||
			(!a->tts_isnull[i] &&
			 !datum_image_eq(a->tts_values[i], b->tts_values[i], column->attbyval, column->attlen)))
			return false;
	}
	return true;
}

/* A set-returning function, or a join with a table, can give a group several rows. */
static void
write_change(ChangeWriter *writer, bool closes, int32 number, ShownRows *before, ShownRows *after)
{
	while (is_at(before, number) && is_at(after, number))
	{
		if (!look_the_same(before->row, after->row))
			change_writer_put(writer, CHANGE_UPDATE, after->row, before->row);
		shown_rows_next(before);
		shown_rows_next(after);
	}
	for (; is_at(before, number); shown_rows_next(before))
		change_writer_put(writer, closes ? CHANGE_CLOSE : CHANGE_DELETE, before->row, NULL);
	for (; is_at(after, number); shown_rows_next(after))
		change_writer_put(writer, CHANGE_INSERT, after->row, NULL);
}

static void
write_run(Results *results, Change *run, int32 count, Snapshot end)
{
	Showing *old_versions = showing_begin(results, results->changes->start);
	Showing *new_versions = showing_begin(results, end);

	for (int32 i = 0; i < count; i++)
	{
		showing_add(old_versions, i, &run[i].before);
		if (!run[i].closes)
			showing_add(new_versions, i, &run[i].after);
	}

	ShownRows before = showing_end(old_versions);
	ShownRows after = showing_end(new_versions);

	shown_rows_next(&before);
	shown_rows_next(&after);
	for (int32 i = 0; i < count; i++)
		write_change(results->changes->writer, run[i].closes, i, &before, &after);
	shown_rows_free(&before);
	shown_rows_free(&after);
}

void
changes_end(Results *results)
{
	Changes *changes = results->changes;

	if (changes == NULL)
		return;

	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos changes", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(context);

	CommandCounterIncrement();

	Snapshot end = RegisterSnapshot(GetLatestSnapshot());

	for (int64 first = 0; first < changes->count; first += CHANGES_PER_RUN)
	{
		write_run(results, &changes->list[first],
				  (int32) Min(CHANGES_PER_RUN, changes->count - first), end);
		MemoryContextReset(context);
	}
	UnregisterSnapshot(end);
	UnregisterSnapshot(changes->start);
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(context);
	change_writer_end(changes->writer);
	results->changes = NULL;
}
