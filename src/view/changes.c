/*
 * changes.c
 *		Collects what happens to a view's rows and groups, for its change streams.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "view/changes.h"

#define FIRST_CAPACITY 64

typedef struct Latest
{
	ItemPointerData place;
	int64 index; /* in the list, of the Change whose "after" is place */
} Latest;

/* The result is valid until the next is added. */
static Change *
add_change(Changes *changes, const TupleTableSlot *before)
{
	if (changes->list == NULL)
	{
		changes->capacity = FIRST_CAPACITY;
		changes->list =
			MemoryContextAlloc(GetMemoryChunkContext(changes), sizeof(Change) * FIRST_CAPACITY);
	}
	else if (changes->count == changes->capacity)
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

void
changes_note_close(Results *results, TupleTableSlot *stored)
{
	Changes *changes = results->changes;

	if (changes == NULL || !changes->takes_closes)
		return;

	Assert(changes->latest == NULL);
	add_change(changes, stored)->closes = true;
}
