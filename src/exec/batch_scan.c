/*
 * batch_scan.c
 *		A plan node that scans a batch, by its index if it can, a row or many rows at a time.
 *
 * It stands in for a NamedTuplestoreScan, whose conditions and projection it uses as they are.
 * The index only passes over rows that "column = constant" would reject before any condition
 * that could fail or have an effect had seen them.  So row security and errors are unchanged.
 */
#include "postgres.h"

#include "access/transam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "exec/batch_scan.h"
#include "rewrite/substitute.h"
#include "stream/batch_index.h"

#define BATCH_ENTRY_NAME "dsqos_whole_batch"

/* An index's rows are scattered over the batch. */
#define PREFETCH_ROWS 8

/* The members of custom_private, a list of Oids that is empty if there is nothing to look up. */
enum
{
	LOOKUP_ATTNO,
	LOOKUP_FUNCTION,
	LOOKUP_COLLATION,
	LOOKUP_HASH
};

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

void
batch_scan_register(QueryEnvironment *environment, Batch *batch)
{
	EphemeralNamedRelation entry = palloc0(sizeof(EphemeralNamedRelationData));

	entry->md.name = BATCH_ENTRY_NAME;
	entry->reldata = batch;
	register_ENR(environment, entry);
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
	EphemeralNamedRelation entry = get_ENR(node->state->es_queryEnv, BATCH_ENTRY_NAME);

	if (entry == NULL)
		elog(ERROR, "a plan that scans a batch was run without one");

	Batch *batch = entry->reldata;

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

/* The next row that meets the conditions, or NULL. */
static inline MinimalTuple
next_tuple(BatchScanState *scan)
{
	ExprContext *context = scan->plain->ps.ps_ExprContext;

	while (scan->next < scan->rows.count)
	{
		MinimalTuple tuple = scan->rows.tuples[scan->next++];

		if (scan->next + PREFETCH_ROWS < scan->rows.count)
			__builtin_prefetch(scan->rows.tuples[scan->next + PREFETCH_ROWS]);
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

	/* Only batch_scan_read() scans without a condition, so next_tuple() fills the slot. */
	Assert(plain->qual != NULL);
	if (!scan->started)
		choose_rows(scan);
	if (next_tuple(scan) == NULL)
		return NULL;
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

static const CustomScanMethods scan_methods = {"Batch Scan", create_state};

static bool
is_replaced(const Plan *plan)
{
	return IsA(plan, CustomScan) && ((const CustomScan *) plan)->methods == &scan_methods;
}

/* The plain scan is hidden from the executor, so it may have no part that needs its attention. */
static bool
is_replaceable(const Plan *plan)
{
	return IsA(plan, NamedTuplestoreScan) &&
		   strcmp(((const NamedTuplestoreScan *) plan)->enrname, BATCH_TUPLESTORE_NAME) == 0 &&
		   plan->initPlan == NIL && bms_is_empty(plan->allParam) &&
		   !contain_subplans((Node *) plan->qual) && !contain_subplans((Node *) plan->targetlist);
}

static Plan *
replace(Plan *plain, List *lookup)
{
	CustomScan *scan = makeNode(CustomScan);
	ListCell *cell;

	scan->scan.plan = *plain;
	NodeSetTag(scan, T_CustomScan);
	scan->scan.plan.qual = scan->scan.plan.targetlist = NIL;
	foreach (cell, plain->targetlist)
	{
		TargetEntry *output = flatCopyTargetEntry(lfirst(cell));

		output->expr = (Expr *) makeVarFromTargetEntry(INDEX_VAR, output);
		scan->scan.plan.targetlist = lappend(scan->scan.plan.targetlist, output);
	}
	scan->custom_scan_tlist = plain->targetlist;
	scan->custom_plans = list_make1(plain);
	scan->custom_private = lookup;
	scan->methods = &scan_methods;
	return (Plan *) scan;
}

static Node *
without_relabel(Node *node)
{
	return IsA(node, RelabelType) ? (Node *) ((RelabelType *) node)->arg : node;
}

static AttrNumber
column_of(Node *node)
{
	node = without_relabel(node);
	return (AttrNumber) (IsA(node, Var) ? Max(((Var *) node)->varattno, 0) : 0);
}

/* Whether nobody could tell which rows the condition was tried on. */
static bool
is_harmless(Node *condition)
{
	ListCell *cell;

	if (IsA(condition, NullTest))
		return column_of((Node *) ((NullTest *) condition)->arg) > 0;
	if (!IsA(condition, OpExpr))
		return column_of(condition) > 0;

	const OpExpr *comparison = (OpExpr *) condition;

	foreach (cell, comparison->args)
		if (column_of(lfirst(cell)) == 0 && !IsA(lfirst(cell), Const))
			return false;
	return comparison->opno < FirstGenbkiObjectId &&
		   (comparison->opfuncid == F_ENUM_EQ || get_func_leakproof(comparison->opfuncid));
}

/* For a harmless condition.  NIL unless it is "column = constant", either way round. */
static List *
lookup_for(Node *condition)
{
	const OpExpr *equality = (OpExpr *) condition;
	Oid functions[2];

	if (!IsA(condition, OpExpr) || list_length(equality->args) != 2 ||
		!get_op_hash_functions(equality->opno, &functions[0], &functions[1]))
		return NIL;
	for (int side = 0; side < 2; side++)
	{
		AttrNumber column = column_of(list_nth(equality->args, side));
		const Const *value = list_nth(equality->args, 1 - side);

		if (column == 0 || !IsA(value, Const) || value->constisnull ||
			(OidIsValid(value->constcollid) && !OidIsValid(equality->inputcollid)))
			continue;

		Datum hash =
			OidFunctionCall1Coll(functions[1 - side], equality->inputcollid, value->constvalue);

		return list_make4_oid(column, functions[side], equality->inputcollid, DatumGetUInt32(hash));
	}
	return NIL;
}

static List *
find_lookup(List *conditions)
{
	List *lookup = NIL;

	for (int i = 0; lookup == NIL && i < list_length(conditions); i++)
	{
		if (!is_harmless(list_nth(conditions, i)))
			break;
		lookup = lookup_for(list_nth(conditions, i));
	}
	return lookup;
}

static void use_indexes_in_all(List *plans);

static Plan *
use_indexes(Plan *plan)
{
	if (plan == NULL)
		return NULL;
	check_stack_depth();
	plan->lefttree = use_indexes(plan->lefttree);
	plan->righttree = use_indexes(plan->righttree);
	if (IsA(plan, SubqueryScan))
		((SubqueryScan *) plan)->subplan = use_indexes(((SubqueryScan *) plan)->subplan);
	if (IsA(plan, Append))
		use_indexes_in_all(((Append *) plan)->appendplans);

	List *lookup = is_replaceable(plan) ? find_lookup(plan->qual) : NIL;

	return lookup != NIL ? replace(plan, lookup) : plan;
}

static void
use_indexes_in_all(List *plans)
{
	ListCell *cell;

	foreach (cell, plans)
		lfirst(cell) = use_indexes(lfirst(cell));
}

void
batch_scan_use_indexes(PlannedStmt *statement)
{
	/* After a concurrent update, the executor hands a plain scan the one row to yield again. */
	if (statement->rowMarks != NIL)
		return;
	statement->planTree = use_indexes(statement->planTree);
	use_indexes_in_all(statement->subplans);
}

AttrNumber
batch_scan_column(const Plan *plan, AttrNumber output)
{
	if (is_replaced(plan))
		plan = linitial(((const CustomScan *) plan)->custom_plans);
	if (!is_replaceable(plan))
		return 0;
	return column_of((Node *) list_nth_node(TargetEntry, plan->targetlist, output - 1)->expr);
}

Plan *
batch_scan_for_reading(Plan *plan)
{
	if (!is_replaced(plan) && !is_replaceable(plan))
		return NULL;
	for (int output = 1; output <= list_length(plan->targetlist); output++)
		if (batch_scan_column(plan, (AttrNumber) output) == 0)
			return NULL;
	return is_replaced(plan) ? plan : replace(plan, NIL);
}
