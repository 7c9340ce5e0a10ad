/*
 * changes.h
 *		Collects what happens to a view's rows and groups, for its change streams.
 *
 * The hooks are for logical writes, so not for compaction, or for marking a group closed.  They
 * take stored rows of PART_RESULT, use only their tts_tid, and do nothing for a view that has no
 * change stream.  Several writes of one group come out as one change.
 *
 * Only places are collected: where a group's version was at the start, and where it is now.  A
 * version that this transaction has replaced cannot be pruned, so both can be read at the end.
 */
#ifndef DSQOS_VIEW_CHANGES_H
#define DSQOS_VIEW_CHANGES_H

#include "utils/hsearch.h"

#include "view/results.h"

typedef struct Change
{
	ItemPointerData before; /* each is invalid if there is no such version */
	ItemPointerData after;
	bool closes; /* before is the version that closed */
} Change;

/* See change_output.h. */
typedef struct Changes
{
	struct ChangeWriter *writer;
	bool takes_writes; /* anything but closes */
	bool takes_closes;
	Snapshot start; /* sees none of the writes in the list */
	Change *list;
	int64 count;
	int64 capacity;
	HTAB *latest; /* NULL until a row is inserted or updated */
} Changes;

/* Each comes after its write.  If a group has only gained a distinct value, row is old. */
extern void changes_note_insert(Results *results, TupleTableSlot *row);
extern void changes_note_update(Results *results, TupleTableSlot *old, TupleTableSlot *row);
extern void changes_note_delete(Results *results, TupleTableSlot *stored);

/* The group is shown as it was at changes_begin(), so note nothing but closes until the end. */
extern void changes_note_close(Results *results, TupleTableSlot *stored);

#endif
