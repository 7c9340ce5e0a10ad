/*
 * window_writer.c
 *		A plan node that stores a batch's rows in a window, many at a time.
 *
 * For bundles it reads a bounded round of rows, and chains those of equal keys.
 * Any way of dividing a key's rows is right, so keys that collide only end each other's chains.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/heaptoast.h"
#include "access/sysattr.h"
#include "common/hashfn.h"
#include "common/int.h"
#include "executor/executor.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "port/pg_bitutils.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "catalog/bulk_insert.h"
#include "join/window_writer.h"

#define ROUND_BYTES ((Size) 4 * 1024 * 1024)
#define MAX_MEMBERS 64

/* An array's header, and the column's own value. */
#define COLUMN_OVERHEAD_BYTES 32

typedef struct Member
{
	struct Member *next; /* in its chain; before that, in the round */
	Size bytes;
	NullableDatum values[FLEXIBLE_ARRAY_MEMBER];
} Member;

typedef struct Chain
{
	Member *first;
	Member *last;
	int count;
	Size bytes;
	int64 least; /* in the column of the order */
	int64 greatest;
} Chain;

typedef struct WindowWriter
{
	CustomScanState node;
	BundleRules rules;
	List *keys;   /* the columns that members share; NIL for no bundles */
	Index target; /* in the range table */
	BulkInsert *output;
	int64 stored;
	TupleDesc table;
	Size bundle_bytes; /* more would be compressed */
	MemoryContext round;
	Chain *chains;
	int nchains;
	bool read_all;
} WindowWriter;

static Member *
copy_member(const WindowWriter *writer, TupleTableSlot *row)
{
	int width = bundle_width(writer->table);
	Member *member = palloc(offsetof(Member, values) + width * sizeof(NullableDatum));

	slot_getsomeattrs(row, width);
	member->next = NULL;
	member->bytes = 0;
	for (int i = 0; i < width; i++)
	{
		Form_pg_attribute column = TupleDescAttr(writer->table, i);
		Datum value = row->tts_values[i];

		if (!row->tts_isnull[i] && !column->attbyval)
		{
			value = datumCopy(value, false, column->attlen);
			member->bytes += column->attlen < 0 ? toast_raw_datum_size(value) : 0;
		}
		member->bytes += Max(column->attlen, 0);
		member->values[i] = (NullableDatum){.value = value, .isnull = row->tts_isnull[i]};
	}
	return member;
}

static uint32
hash_keys(const WindowWriter *writer, const Member *member)
{
	uint32 combined = 0;
	ListCell *cell;

	foreach (cell, writer->keys)
	{
		Form_pg_attribute column = TupleDescAttr(writer->table, lfirst_int(cell));
		NullableDatum key = member->values[lfirst_int(cell)];

		if (key.isnull)
			continue;
		combined = hash_combine(combined,
								column->attbyval
									? murmurhash32((uint32) (key.value ^ (uint64) key.value >> 32))
									: datum_image_hash(key.value, false, column->attlen));
	}
	return combined;
}

static bool
chain_accepts(const WindowWriter *writer, const Chain *chain, const Member *member, int64 order)
{
	int64 span;
	ListCell *cell;

	if (chain->count == MAX_MEMBERS || chain->bytes + member->bytes > writer->bundle_bytes ||
		pg_sub_s64_overflow(Max(chain->greatest, order), Min(chain->least, order), &span) ||
		span > writer->rules.span)
		return false;
	foreach (cell, writer->keys)
		if (!bundle_values_equal(chain->first->values[lfirst_int(cell)],
								 member->values[lfirst_int(cell)],
								 TupleDescAttr(writer->table, lfirst_int(cell))))
			return false;
	return true;
}

static void
chain_members(WindowWriter *writer, Member *first, int count)
{
	uint32 mask = pg_nextpower2_32(4 * count + 1) - 1;
	Chain **open = palloc0((mask + 1) * sizeof(Chain *));

	writer->chains = palloc(count * sizeof(Chain));
	writer->nchains = 0;
	for (Member *member = first, *next; member != NULL; member = next)
	{
		Chain **bucket = &open[hash_keys(writer, member) & mask];
		int64 order = DatumGetInt64(member->values[writer->rules.order].value);

		next = member->next;
		if (*bucket != NULL && chain_accepts(writer, *bucket, member, order))
			(*bucket)->last->next = member;
		else
		{
			*bucket = &writer->chains[writer->nchains++];
			**bucket = (Chain){.first = member, .least = order, .greatest = order};
		}

		Chain *chain = *bucket;

		chain->last = member;
		chain->count++;
		chain->bytes += member->bytes;
		chain->least = Min(chain->least, order);
		chain->greatest = Max(chain->greatest, order);
	}
}

static void
read_round(WindowWriter *writer)
{
	MemoryContext caller = CurrentMemoryContext;
	Member *first = NULL;
	Member **link = &first;
	int count = 0;

	MemoryContextReset(writer->round);
	while (MemoryContextMemAllocated(writer->round, false) < ROUND_BYTES)
	{
		TupleTableSlot *row = ExecProcNode(outerPlanState(writer));

		writer->read_all = TupIsNull(row);
		if (writer->read_all)
			break;
		MemoryContextSwitchTo(writer->round);
		*link = copy_member(writer, row);
		MemoryContextSwitchTo(caller);
		link = &(*link)->next;
		count++;
	}
	MemoryContextSwitchTo(writer->round);
	chain_members(writer, first, count);
	MemoryContextSwitchTo(caller);
}

static void
form_bundle(const WindowWriter *writer, const Chain *chain, TupleTableSlot *row)
{
	uint32 preset = bundle_greatest_columns(writer->rules.order);
	NullableDatum *members[MAX_MEMBERS];
	Member *member = chain->first;

	for (int i = 0; i < chain->count; i++, member = member->next)
		members[i] = member->values;
	for (uint32 left = preset; left != 0; left &= left - 1)
	{
		int column = pg_rightmost_one_pos32(left);
		int64 greatest = PG_INT64_MIN;

		for (int i = 0; i < chain->count; i++)
			greatest = Max(greatest, DatumGetInt64(members[i][column].value));
		row->tts_values[column] = Int64GetDatum(greatest);
	}
	bundle_form(members, chain->count, preset, row);
}

static void
store_bundles(WindowWriter *writer)
{
	TupleTableSlot *row = writer->node.ss.ss_ScanTupleSlot;
	ExprContext *context = writer->node.ss.ps.ps_ExprContext;

	while (!writer->read_all)
	{
		read_round(writer);
		for (int i = 0; i < writer->nchains; i++)
		{
			MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

			form_bundle(writer, &writer->chains[i], ExecClearTuple(row));
			MemoryContextSwitchTo(caller);
			bulk_insert_add(writer->output, row, 0);
			ResetExprContext(context);
		}
		writer->stored += writer->nchains;
	}
}

static void
store_plain_rows(WindowWriter *writer)
{
	for (TupleTableSlot *row; row = ExecProcNode(outerPlanState(writer)), !TupIsNull(row);)
	{
		bulk_insert_add(writer->output, row, 0);
		writer->stored++;
	}
}

/* Does all of the work in one call, and yields no row. */
static TupleTableSlot *
store_rows(CustomScanState *node)
{
	WindowWriter *writer = (WindowWriter *) node;

	(writer->keys != NIL ? store_bundles : store_plain_rows)(writer);
	bulk_insert_flush(writer->output);
	if (node->ss.ps.instrument != NULL)
		InstrUpdateTupleCount(node->ss.ps.instrument, (double) writer->stored);
	InstrCountTuples2(node, (double) writer->stored);
	return NULL;
}

static void
begin_writer(CustomScanState *node, EState *executor, int flags)
{
	WindowWriter *writer = (WindowWriter *) node;
	ResultRelInfo *target = makeNode(ResultRelInfo);

	outerPlanState(node) = ExecInitNode(outerPlan(node->ss.ps.plan), executor, flags);
	ExecInitResultRelation(executor, target, writer->target);
	ExecOpenIndices(target, false);
	node->ss.ss_currentRelation = target->ri_RelationDesc;
	writer->output = bulk_insert_begin(target, executor, BULK_SCATTERED_ROWS, NULL, NULL);
	writer->table = node->ss.ss_ScanTupleSlot->tts_tupleDescriptor;
	writer->bundle_bytes =
		TOAST_TUPLE_THRESHOLD - COLUMN_OVERHEAD_BYTES * bundle_width(writer->table);
	writer->round = AllocSetContextCreate(CurrentMemoryContext, "dsqos bundling", 0,
										  ALLOCSET_DEFAULT_INITSIZE, ROUND_BYTES / 64);
}

static void
end_writer(CustomScanState *node)
{
	ExecEndNode(outerPlanState(node));
}

/* The input of an INSERT is never rescanned. */
static const CustomExecMethods writer_methods = {.CustomName = "Insert",
												 .BeginCustomScan = begin_writer,
												 .ExecCustomScan = store_rows,
												 .EndCustomScan = end_writer};

static Node *
create_writer(CustomScan *plan)
{
	WindowWriter *writer = palloc0(sizeof(WindowWriter));

	NodeSetTag(writer, T_CustomScanState);
	writer->node.methods = &writer_methods;
	writer->rules = bundle_rules_from_list(linitial(plan->custom_private));
	writer->keys = lsecond(plan->custom_private);
	writer->target = (Index) intVal(lthird(plan->custom_private));
	return (Node *) writer;
}

static const CustomScanMethods plan_methods = {.CustomName = "Insert",
											   .CreateCustomScanState = create_writer};

/* The read's keys and the indexes' differ during a restore, and once a view is replaced. */
static List *
key_columns(const Window *window, const Read *read)
{
	Bitmapset *indexed = NULL;
	List *columns = NIL;
	ListCell *cell;
	ListCell *column;

	foreach (cell, window_key_indexes(window))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		pull_varattnos((Node *) RelationGetIndexExpressions(index), 1, &indexed);
		index_close(index, NoLock);
	}
	for (int member = -1; (member = bms_next_member(indexed, member)) >= 0;)
		columns = lappend_int(columns, member + FirstLowInvalidHeapAttributeNumber - 1);
	foreach (cell, read->keys)
		foreach (column, ((JoinKey *) lfirst(cell))->columns)
			columns = list_append_unique_int(columns, WINDOW_OWN_COLUMNS + lfirst_int(column));
	return columns;
}

PlannedStmt *
window_writer_add(const Window *window, const Read *read, PlannedStmt *insertion)
{
	Plan *insert = &castNode(ModifyTable, insertion->planTree)->plan;
	CustomScan *writer = makeNode(CustomScan);
	ListCell *cell;

	writer->methods = &plan_methods;
	writer->custom_private = list_make3(bundle_rules_to_list(window->bundle_rules),
										window->bundled ? key_columns(window, read) : NIL,
										makeInteger(linitial_int(insertion->resultRelations)));
	foreach (cell, outerPlan(insert)->targetlist)
	{
		TargetEntry *input = lfirst(cell);

		writer->custom_scan_tlist =
			lappend(writer->custom_scan_tlist,
					makeTargetEntry((Expr *) makeVarFromTargetEntry(OUTER_VAR, input), input->resno,
									NULL, false));
	}
	writer->scan.plan.initPlan = insert->initPlan;
	outerPlan(writer) = outerPlan(insert);
	insertion->planTree = &writer->scan.plan;
	return insertion;
}
