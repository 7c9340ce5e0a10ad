/*
 * index_writer.c
 *		Makes the index entries for rows that have just been stored in a table of the store.
 *
 * It goes an index at a time, so that btree_cursor.c can stay on one leaf, and can enter
 * neighbouring rows with the same key as one item.  Entries that start with an integer or a
 * time are sorted by it first.  A table with an index that enforces anything is left to the
 * executor.
 */
#include "postgres.h"

#include "access/genam.h"
#include "catalog/index.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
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
	int64 rank; /* see rank_of() */
	int row;
} Entry;

/* One index's entries for the rows.  A row's values start at row * columns->natts. */
typedef struct Entries
{
	TupleDesc columns;
	Datum *values;
	bool *nulls;
	Entry *order;
	int count;
} Entries;

#define ST_SORT sort_entries
#define ST_ELEMENT_TYPE Entry
#define ST_COMPARE(a, b)                                                                           \
	((a)->rank < (b)->rank ? -1 : (a)->rank > (b)->rank ? 1 : (a)->row - (b)->row)
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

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
is_same_entry(const Entries *entries, int row, int other_row)
{
	int width = entries->columns->natts;

	for (int i = width - 1; i >= 0; i--)
	{
		Form_pg_attribute column = TupleDescAttr(entries->columns, i);
		int a = row * width + i;
		int b = other_row * width + i;

		if (entries->nulls[a] != entries->nulls[b] ||
			(!entries->nulls[a] && !datumIsEqual(entries->values[a], entries->values[b],
												 column->attbyval, column->attlen)))
			return false;
	}
	return true;
}

static void
write_run(IndexWriter *writer, int number, Datum *values, bool *nulls, ItemPointer places,
		  int count, bool updated)
{
	IndexInfo *info = writer->target->ri_IndexRelationInfo[number];
	BtreeCursor *cursor = writer->cursors[number];

	/* As to the executor, an update leaves a key as it was unless the caller has said otherwise. */
	bool unchanged = updated && (!info->ii_CheckedUnchanged || info->ii_IndexUnchanged);

	for (int done = 0; done < count;)
	{
		int entered =
			cursor ? btree_cursor_insert(cursor, values, nulls, &places[done], count - done) : 0;

		if (entered == 0)
			index_insert(writer->target->ri_IndexRelationDescs[number], values, nulls,
						 &places[done], writer->target->ri_RelationDesc, UNIQUE_CHECK_NO, unchanged,
						 info);
		done += Max(entered, 1);
	}
}

static int64
rank_of(Oid type, Datum value)
{
	if (type == INT4OID)
		return DatumGetInt32(value);
	return type == INT8OID || type == TIMESTAMPTZOID ? DatumGetInt64(value) : 0;
}

static Entries
form_entries(IndexWriter *writer, int number, TupleTableSlot **rows, int count)
{
	IndexInfo *info = writer->target->ri_IndexRelationInfo[number];
	TupleDesc columns = RelationGetDescr(writer->target->ri_IndexRelationDescs[number]);
	Oid ranked_type = writer->cursors[number] ? TupleDescAttr(columns, 0)->atttypid : InvalidOid;
	Entries entries = {.columns = columns,
					   .values = palloc(sizeof(Datum) * columns->natts * count),
					   .nulls = palloc(sizeof(bool) * columns->natts * count),
					   .order = palloc(sizeof(Entry) * count)};
	ExprContext *context = GetPerTupleExprContext(writer->executor);

	for (int i = 0; i < count; i++)
	{
		int first = i * columns->natts;

		context->ecxt_scantuple = rows[i];
		if (!ExecQual(info->ii_PredicateState, context))
			continue;
		FormIndexDatum(info, rows[i], writer->executor, &entries.values[first],
					   &entries.nulls[first]);
		entries.order[entries.count++] = (Entry){
			entries.nulls[first] ? PG_INT64_MAX : rank_of(ranked_type, entries.values[first]), i};
	}
	sort_entries(entries.order, entries.count);
	return entries;
}

static void
write_index(IndexWriter *writer, int number, TupleTableSlot **rows, int count, bool updated)
{
	Entries entries = form_entries(writer, number, rows, count);
	ItemPointerData places[MAX_RUN];

	/* Only in a btree do an index's columns describe the values that it is given. */
	int longest = writer->cursors[number] != NULL ? MAX_RUN : 1;

	for (int done = 0, length; done < entries.count; done += length)
	{
		int row = entries.order[done].row;
		int first = row * entries.columns->natts;

		CHECK_FOR_INTERRUPTS();
		places[0] = rows[row]->tts_tid;
		for (length = 1; length < longest && done + length < entries.count; length++)
		{
			int next = entries.order[done + length].row;

			if (!is_same_entry(&entries, row, next) ||
				ItemPointerCompare(&places[length - 1], &rows[next]->tts_tid) >= 0)
				break;
			places[length] = rows[next]->tts_tid;
		}
		write_run(writer, number, &entries.values[first], &entries.nulls[first], places, length,
				  updated);
	}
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
