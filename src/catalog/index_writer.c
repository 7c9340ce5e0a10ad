/*
 * index_writer.c
 *		Makes the index entries for rows that have just been stored in a table of the store.
 *
 * It goes an index at a time, so that btree_cursor.c can stay on one leaf, and can enter
 * neighbouring rows with the same key as one item.  A table with an index that enforces anything
 * is left to the executor.
 */
#include "postgres.h"

#include "access/genam.h"
#include "catalog/index.h"
#include "executor/executor.h"
#include "utils/datum.h"
#include "utils/rel.h"

#include "catalog/btree_cursor.h"
#include "catalog/index_writer.h"
#include "compat.h"

#define MAX_RUN 256

struct IndexWriter
{
	ResultRelInfo *target;
	EState *executor;
	bool enforces;
	BtreeCursor *cursors[FLEXIBLE_ARRAY_MEMBER]; /* by index; NULL where there can be none */
};

typedef struct Entry
{
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];
} Entry;

IndexWriter *
index_writer_begin(ResultRelInfo *target, EState *executor)
{
	MemoryContext previous = MemoryContextSwitchTo(executor->es_query_cxt);
	IndexWriter *writer =
		palloc0(offsetof(IndexWriter, cursors) + sizeof(BtreeCursor *) * target->ri_NumIndices);

	writer->target = target;
	writer->executor = executor;
	for (int i = 0; i < target->ri_NumIndices; i++)
	{
		IndexInfo *info = target->ri_IndexRelationInfo[i];

		writer->enforces |= info->ii_Unique || info->ii_ExclusionOps != NULL;
		if (!info->ii_ReadyForInserts)
			continue;
		if (info->ii_PredicateState == NULL)
			info->ii_PredicateState = ExecPrepareQual(info->ii_Predicate, executor);
		writer->cursors[i] =
			btree_cursor_create(target->ri_RelationDesc, target->ri_IndexRelationDescs[i]);
	}
	MemoryContextSwitchTo(previous);
	return writer;
}

static bool
is_same_entry(TupleDesc columns, const Entry *a, const Entry *b)
{
	for (int i = columns->natts - 1; i >= 0; i--)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		if (a->nulls[i] != b->nulls[i] ||
			(!a->nulls[i] &&
			 !datumIsEqual(a->values[i], b->values[i], column->attbyval, column->attlen)))
			return false;
	}
	return true;
}

static void
write_run(IndexWriter *writer, int number, Entry *entry, ItemPointer places, int count,
		  bool updated)
{
	IndexInfo *info = writer->target->ri_IndexRelationInfo[number];
	BtreeCursor *cursor = writer->cursors[number];

	/* As to the executor, an update leaves a key as it was unless the caller has said otherwise. */
	bool unchanged = updated && (!info->ii_CheckedUnchanged || info->ii_IndexUnchanged);

	for (int done = 0; done < count;)
	{
		int entered = cursor ? btree_cursor_insert(cursor, entry->values, entry->nulls,
												   &places[done], count - done)
							 : 0;

		if (entered == 0)
			index_insert(writer->target->ri_IndexRelationDescs[number], entry->values, entry->nulls,
						 &places[done], writer->target->ri_RelationDesc, UNIQUE_CHECK_NO, unchanged,
						 info);
		done += Max(entered, 1);
	}
}

static void
write_index(IndexWriter *writer, int number, TupleTableSlot **rows, int count, bool updated)
{
	IndexInfo *info = writer->target->ri_IndexRelationInfo[number];
	TupleDesc columns = RelationGetDescr(writer->target->ri_IndexRelationDescs[number]);
	ExprContext *context = GetPerTupleExprContext(writer->executor);
	Entry entries[2];
	Entry *run = &entries[0];
	Entry *next = &entries[1];
	ItemPointerData places[MAX_RUN];
	int length = 0;

	for (int i = 0; i < count; i++)
	{
		context->ecxt_scantuple = rows[i];
		if (!ExecQual(info->ii_PredicateState, context))
			continue;
		FormIndexDatum(info, rows[i], writer->executor, next->values, next->nulls);

		/* Only in a btree do an index's columns describe the values that it is given. */
		if (length == 0 || length == MAX_RUN || writer->cursors[number] == NULL ||
			!is_same_entry(columns, run, next) ||
			ItemPointerCompare(&places[length - 1], &rows[i]->tts_tid) >= 0)
		{
			Entry *spare = run;

			write_run(writer, number, run, places, length, updated);
			run = next;
			next = spare;
			length = 0;
		}
		places[length++] = rows[i]->tts_tid;
	}
	write_run(writer, number, run, places, length, updated);
}

void
index_writer_add(IndexWriter *writer, TupleTableSlot **rows, int count, bool updated)
{
	MemoryContext previous = MemoryContextSwitchTo(GetPerTupleMemoryContext(writer->executor));

	if (writer->enforces)
		for (int i = 0; i < count; i++)
			compat_index_row(writer->target, rows[i], writer->executor, updated, false);
	else
		for (int i = 0; i < writer->target->ri_NumIndices; i++)
			if (writer->target->ri_IndexRelationInfo[i]->ii_ReadyForInserts)
				write_index(writer, i, rows, count, updated);
	MemoryContextSwitchTo(previous);
	ResetPerTupleExprContext(writer->executor);
}
