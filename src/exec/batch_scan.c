/*
 * batch_scan.c
 *		A plan node that scans a batch, by its index if it can, a row or many rows at a time.
 *
 * It stands in for a NamedTuplestoreScan, whose conditions and projection it uses as they are.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/extensible.h"

#include "base/prefetch.h"
#include "exec/batch_scan.h"
#include "rewrite/substitute.h"
#include "stream/batch_index.h"

/* A large batch is not in the processor's cache, and an index's rows are scattered over it. */
#define PREFETCH_ROWS 24
#define PREFETCH_BYTES ((Size) 2 * CACHE_LINE_BYTES)

typedef struct BatchScanState
{
	CustomScanState node;
	ScanState *plain;
	BatchRows rows;
	int next;
	bool started;
	int nfixed;   /* the leading columns that are passed by value */
	int *offsets; /* of those, in a row without NULLs */
} BatchScanState;

static void
add_entry(QueryEnvironment *environment, char *name, const Batch *batch, void *data)
{
	EphemeralNamedRelation entry = palloc0(sizeof(EphemeralNamedRelationData));

	entry->md.name = name;
	entry->md.tupdesc = batch->desc;
	entry->md.enrtype = ENR_NAMED_TUPLESTORE;
	entry->md.enrtuples = (double) batch->nrows;
	entry->reldata = data;
	register_ENR(environment, entry);
}

QueryEnvironment *
batch_scan_environment(Batch *batch)
{
	QueryEnvironment *environment = create_queryEnv();

	add_entry(environment, BATCH_TUPLESTORE_NAME, batch, batch->store->copy);
	add_entry(environment, BATCH_ENTRY_NAME, batch, batch);
	return environment;
}

static Batch *
batch_in(QueryEnvironment *environment)
{
	EphemeralNamedRelation entry = get_ENR(environment, BATCH_ENTRY_NAME);

	if (entry == NULL)
		elog(ERROR, "a plan that scans a batch was run without one");
	return entry->reldata;
}

/* Replacing a scan renames its range table entry, so one that was overlooked is still served. */
void
batch_scan_prepare(QueryEnvironment *environment, const PlannedStmt *statement)
{
	Batch *batch = batch_in(environment);
	ListCell *cell;

	foreach (cell, statement->rtable)
	{
		const RangeTblEntry *entry = lfirst(cell);

		if (entry->rtekind == RTE_NAMEDTUPLESTORE &&
			strcmp(entry->enrname, BATCH_TUPLESTORE_NAME) == 0)
			batch_store_fill_copy(batch->store, batch->desc);
	}
}

static void
begin_scan(CustomScanState *node, EState *estate, int flags)
{
	BatchScanState *scan = (BatchScanState *) node;
	Plan *plain = linitial(((CustomScan *) node->ss.ps.plan)->custom_plans);

	scan->plain = (ScanState *) ExecInitNode(plain, estate, flags);
	node->ss.ps.resultopsfixed = false;
}

static void
choose_rows(BatchScanState *scan)
{
	PlanState *node = &scan->node.ss.ps;
	List *lookup = ((CustomScan *) node->plan)->custom_private;
	Batch *batch = batch_in(node->state->es_queryEnv);

	if (lookup == NIL)
		scan->rows = batch_all_rows(batch);
	else
	{
		HashedColumn column = {(AttrNumber) list_nth_oid(lookup, LOOKUP_ATTNO),
							   list_nth_oid(lookup, LOOKUP_FUNCTION),
							   list_nth_oid(lookup, LOOKUP_COLLATION)};

		scan->rows = batch_rows_with_hash(batch, column, list_nth_oid(lookup, LOOKUP_HASH));
	}
	InstrCountFiltered1(node, batch->nrows - scan->rows.count);
	scan->next = 0;
	scan->started = true;
}

/* The next row that meets the conditions, or NULL.  If there are any, it is in the scan's slot. */
static inline MinimalTuple
next_tuple(BatchScanState *scan)
{
	ExprContext *context = scan->plain->ps.ps_ExprContext;

	while (scan->next < scan->rows.count)
	{
		MinimalTuple tuple = scan->rows.tuples[scan->next++];

		if (scan->next + PREFETCH_ROWS < scan->rows.count)
		{
			const char *ahead = (char *) scan->rows.tuples[scan->next + PREFETCH_ROWS];

			prefetch_range(ahead, PREFETCH_BYTES);
		}
		if (scan->plain->ps.qual == NULL)
			return tuple;
		CHECK_FOR_INTERRUPTS();
		context->ecxt_scantuple =
			ExecStoreMinimalTuple(tuple, scan->plain->ss_ScanTupleSlot, false);
		if (ExecQualAndReset(scan->plain->ps.qual, context))
			return tuple;
		InstrCountFiltered1(scan, 1);
	}
	return NULL;
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	BatchScanState *scan = (BatchScanState *) node;
	PlanState *plain = &scan->plain->ps;

	if (!scan->started)
		choose_rows(scan);
	CHECK_FOR_INTERRUPTS();

	MinimalTuple tuple = next_tuple(scan);

	if (tuple == NULL)
		return NULL;
	if (plain->qual == NULL)
	{
		ResetExprContext(plain->ps_ExprContext);
		plain->ps_ExprContext->ecxt_scantuple =
			ExecStoreMinimalTuple(tuple, scan->plain->ss_ScanTupleSlot, false);
	}
	return plain->ps_ProjInfo ? ExecProject(plain->ps_ProjInfo) : scan->plain->ss_ScanTupleSlot;
}

static void
find_offsets(BatchScanState *scan, TupleDesc desc)
{
	Size offset = 0;

	scan->offsets = palloc(sizeof(int) * desc->natts);
	for (; scan->nfixed < desc->natts; scan->nfixed++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, scan->nfixed);

		if (!column->attbyval)
			break;
		offset = att_align_nominal(offset, column->attalign);
		scan->offsets[scan->nfixed] = (int) offset;
		offset += column->attlen;
	}
}

int
batch_scan_read(PlanState *node, int ncolumns, const AttrNumber *columns,
				NullableDatum *const *values, int most)
{
	BatchScanState *scan = (BatchScanState *) node;
	TupleTableSlot *slot = scan->plain->ss_ScanTupleSlot;
	TupleDesc desc = slot->tts_tupleDescriptor;
	MinimalTuple tuple;
	int last_column = 0;
	int count = 0;

	if (node->instrument)
		InstrStartNode(node->instrument);
	if (!scan->started)
		choose_rows(scan);
	if (scan->offsets == NULL)
		find_offsets(scan, desc);
	for (int i = 0; i < ncolumns; i++)
		last_column = Max(last_column, columns[i]);

	for (; count < most && (tuple = next_tuple(scan)) != NULL; count++)
	{
		if (last_column <= scan->nfixed && !(tuple->t_infomask & HEAP_HASNULL))
		{
			const char *data = (char *) tuple + tuple->t_hoff - MINIMAL_TUPLE_OFFSET;

			for (int i = 0; i < ncolumns; i++)
				values[i][count] = (NullableDatum){
					.value = fetch_att(data + scan->offsets[columns[i] - 1], true,
									   TupleDescAttr(desc, columns[i] - 1)->attlen)};
			continue;
		}
		if (scan->plain->ps.qual == NULL)
			ExecStoreMinimalTuple(tuple, slot, false);
		slot_getsomeattrs(slot, last_column);
		for (int i = 0; i < ncolumns; i++)
			values[i][count] = (NullableDatum){.value = slot->tts_values[columns[i] - 1],
											   .isnull = slot->tts_isnull[columns[i] - 1]};
	}

	/* ntuples2 tells the profile how many rows came without a reading of the clock. */
	if (node->instrument)
		InstrStopNode(node->instrument, count);
	InstrCountTuples2(node, Max(count - 1, 0));
	return count;
}

static void
end_scan(CustomScanState *node)
{
	ExecEndNode(&((BatchScanState *) node)->plain->ps);
}

static void
restart_scan(CustomScanState *node)
{
	((BatchScanState *) node)->started = false;
}

static Node *
create_state(CustomScan *plan)
{
	static const CustomExecMethods methods = {.CustomName = "Batch Scan",
											  .BeginCustomScan = begin_scan,
											  .ExecCustomScan = next_row,
											  .EndCustomScan = end_scan,
											  .ReScanCustomScan = restart_scan};
	CustomScanState *node = palloc0(sizeof(BatchScanState));

	NodeSetTag(node, T_CustomScanState);
	node->methods = &methods;
	return (Node *) node;
}

const CustomScanMethods batch_scan_methods = {"Batch Scan", create_state};
