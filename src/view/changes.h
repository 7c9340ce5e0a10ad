/*
 * changes.h
 *		Collects what happens to a view's rows and groups, for its change streams.
 *
 * The hooks are for logical writes, so not for compaction, or for marking a group closed.  They
 * take stored rows of PART_RESULT, use only their tts_tid, and do nothing for a view that has no
 * change stream.  Several writes of one group between begin and end come out as one change.
 */
#ifndef DSQOS_VIEW_CHANGES_H
#define DSQOS_VIEW_CHANGES_H

#include "view/results.h"

/* Before any write.  Allocates in the current context. */
extern void changes_begin(Results *results);

/* Each comes after its write.  If a group has only gained a distinct value, row is old. */
extern void changes_note_insert(Results *results, TupleTableSlot *row);
extern void changes_note_update(Results *results, TupleTableSlot *old, TupleTableSlot *row);
extern void changes_note_delete(Results *results, TupleTableSlot *stored);

/* The group is shown as it was at changes_begin(), so note nothing but closes until the end. */
extern void changes_note_close(Results *results, TupleTableSlot *stored);

/* Writes the changes to the streams.  Call it before compaction moves any row. */
extern void changes_end(Results *results);

#endif
