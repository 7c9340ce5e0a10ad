/*
 * changes.c
 *		Collects what happens to a view's rows and groups, for its change streams.
 *
 * Only places are collected: where a group's version was at the start, and where it is now.  A
 * version that this transaction has replaced cannot be pruned, so both can be read at the end.
 * What the view shows for the one and for the other then says what kind of change it is.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/datum.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "view/change_rows.h"
#include "view/change_writer.h"
#include "view/changes.h"

#define CHANGES_PER_RUN 1024

typedef struct Change
{
	ItemPointerData before; /* each is invalid if there is no such version */
	ItemPointerData after;
	bool closes; /* before is the version that closed */
} Change;

typedef struct Latest
{
	ItemPointerData place;
	int64 index; /* of the change that has it as its after */
} Latest;

typedef struct Changes
{
	ChangeWriter *writer;
	bool takes_writes; /* anything but closes */
	Snapshot start;    /* sees none of the writes in the list */
	Change *list;
	int64 count;
	int64 capacity;
	HTAB *latest; /* NULL until a row is inserted or updated */
} Changes;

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
	changes->capacity = 64;
	changes->list = palloc(sizeof(Change) * changes->capacity);
	CommandCounterIncrement();
	changes->start = RegisterSnapshot(GetLatestSnapshot());
}

/* The result is valid until the next is added. */
static Change *
add_change(Changes *changes, const TupleTableSlot *before)
{
	if (changes->count == changes->capacity)
	{
		changes->capacity *= 2;
		changes->list = repalloc_huge(changes->list, sizeof(Change) * changes->capacity);
	}

	Change *change = &changes->list[changes->count++];

	change->closes = false;
	ItemPointerSetInvalid(&change->after);
	change->before = before ? before->tts_tid : change->after;
	return change;
}

static void
set_after(Changes *changes, Change *change, const TupleTableSlot *row)
{
	if (changes->latest == NULL)
	{
		HASHCTL control = {.keysize = sizeof(ItemPointerData),
						   .entrysize = sizeof(Latest),
						   .hcxt = GetMemoryChunkContext(changes)};

		changes->latest =
			hash_create("dsqos changes", 256, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}
	change->after = row->tts_tid;
	((Latest *) hash_search(changes->latest, &row->tts_tid, HASH_ENTER, NULL))->index =
		change - changes->list;
}

/* The change of which old was the outcome so far, or else a new one that starts from it. */
static Change *
change_of(Changes *changes, const TupleTableSlot *old)
{
	const Latest *latest =
		changes->latest ? hash_search(changes->latest, &old->tts_tid, HASH_FIND, NULL) : NULL;

	return latest ? &changes->list[latest->index] : add_change(changes, old);
}

static bool
takes_writes(const Results *results)
{
	return results->changes != NULL && results->changes->takes_writes;
}

void
changes_note_insert(Results *results, TupleTableSlot *row)
{
	if (takes_writes(results))
		set_after(results->changes, add_change(results->changes, NULL), row);
}

void
changes_note_update(Results *results, TupleTableSlot *old, TupleTableSlot *row)
{
	if (takes_writes(results))
		set_after(results->changes, change_of(results->changes, old), row);
}

void
changes_note_delete(Results *results, TupleTableSlot *stored)
{
	if (!takes_writes(results))
		return;

	Change *change = change_of(results->changes, stored);

	ItemPointerSetInvalid(&change->after);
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

static void
write_list(Results *results)
{
	Changes *changes = results->changes;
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
}

void
changes_note_close(Results *results, TupleTableSlot *stored)
{
	Changes *changes = results->changes;

	if (changes == NULL || !change_writer_takes(changes->writer, CHANGE_CLOSE))
		return;

	Assert(changes->latest == NULL);
	add_change(changes, stored)->closes = true;
}

void
changes_end(Results *results)
{
	if (results->changes == NULL)
		return;
	write_list(results);
	change_writer_end(results->changes->writer);
	results->changes = NULL;
}
