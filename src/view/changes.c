/*
 * changes.c
 *		Collects what happens to a view's rows and groups, for its change streams.
 */
#include "postgres.h"

#include "view/changes.h"

void
changes_begin(Results *results)
{
}
void
changes_note_insert(Results *results, TupleTableSlot *row)
{
}
void
changes_note_update(Results *results, TupleTableSlot *old, TupleTableSlot *row)
{
}
void
changes_note_delete(Results *results, TupleTableSlot *stored)
{
}
void
changes_note_close(Results *results, TupleTableSlot *stored)
{
}
void
changes_end(Results *results)
{
}
