/*
 * unbundle.c
 *		Turns members of bundles into plain rows, for code that knows only those.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/table.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "utils/rel.h"

#include "base/table_walk.h"
#include "catalog/bulk_insert.h"
#include "catalog/direct_access.h"
#include "join/bundle.h"
#include "join/unbundle.h"
#include "join/window.h"

typedef struct Unbundling
{
	MemberTest test;
	void *argument;
	uint32 greatest; /* see bundle_greatest_columns() */
	BulkInsert *output;
	TupleTableSlot *row;
} Unbundling;

static NullableDatum *
member_values(const Bundle *bundle, int member, int width)
{
	NullableDatum *values = palloc(width * sizeof(NullableDatum));

	for (int i = 0; i < width; i++)
		values[i] = bundle_value(bundle, member, i);
	return values;
}

/* The rest keep the bundle's place in every index, so that trimming still comes to them. */
static void
unbundle_row(const Unbundling *work, TableWalk *walk)
{
	int width = bundle_width(RelationGetDescr(walk->table));
	Bundle *bundle = bundle_read(walk->row, PG_UINT32_MAX);
	NullableDatum **rest = palloc(bundle->count * sizeof(NullableDatum *));
	int nrest = 0;

	for (int i = 0; i < bundle->count; i++)
	{
		bundle_store_member(bundle, i, work->row);
		if (work->test == NULL || work->test(work->row, work->argument))
			bulk_insert_add(work->output, work->row, 0);
		else
			rest[nrest++] = member_values(bundle, i, width);
	}
	if (nrest == bundle->count)
		return;
	if (nrest > 0)
	{
		ExecClearTuple(work->row);
		memcpy(work->row->tts_values, walk->row->tts_values, width * sizeof(Datum));
		bundle_form(rest, nrest, work->greatest, work->row);
		bulk_insert_add(work->output, work->row, 0);
	}
	simple_heap_delete(walk->table, &walk->row->tts_tid);
}

static bool
is_plain(const TupleTableSlot *stored)
{
	int width = bundle_width(stored->tts_tupleDescriptor);

	return memchr(stored->tts_isnull + width, false, width) == NULL;
}

void
unbundle_window(Oid table, const Read *read, MemberTest test, void *argument)
{
	if (!window_table_has_arrays(table))
		return;

	Relation window = table_open(table, RowExclusiveLock);
	EState *executor = CreateExecutorState();
	ResultRelInfo *target = target_without_triggers(window);

	/* The read's columns are not the table's once a view has been replaced. */
	int order = read->timed ? bundle_width(RelationGetDescr(window)) : WINDOW_ARRIVAL_ATTNO;
	Unbundling work = {.test = test,
					   .argument = argument,
					   .greatest = bundle_greatest_columns(order - 1),
					   .output = bulk_insert_begin(target, executor, BULK_ORDERED_ROWS, NULL, NULL),
					   .row = MakeSingleTupleTableSlot(RelationGetDescr(window), &TTSOpsVirtual)};
	TableWalk walk = walk_begin(window, NULL);

	while (walk_next(&walk))
		if (!is_plain(walk.row))
			unbundle_row(&work, &walk);
	walk_end(&walk);
	bulk_insert_flush(work.output);
	ExecDropSingleTupleTableSlot(work.row);
	ExecCloseIndices(target);
	FreeExecutorState(executor);
	table_close(window, NoLock);
	CommandCounterIncrement();
}
