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
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/prefetch.h"
#include "exec/batch_scan.h"
#include "rewrite/inspect.h"
#include "rewrite/substitute.h"
#include "stream/batch_index.h"

#define BATCH_ENTRY_NAME "dsqos_whole_batch"

/* A large batch is not in the processor's cache, and an index's rows are scattered over it. */
#define PREFETCH_ROWS 24
#define PREFETCH_BYTES ((Size) 2 * CACHE_LINE_BYTES)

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

		/* An INSERT insists on a constant for each dropped column. */
		if (!IsA(output->expr, Const))
			output->expr = (Expr *) makeVarFromTargetEntry(INDEX_VAR, output);
		scan->scan.plan.targetlist = lappend(scan->scan.plan.targetlist, output);
	}
	scan->custom_scan_tlist = plain->targetlist;
	scan->custom_plans = list_make1(plain);
	scan->custom_private = lookup;
	scan->methods = &batch_scan_methods;
	return (Plan *) scan;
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

	/* The hash of a name ignores its collation. */
	if ((functions[0] == F_HASHNAME || functions[1] == F_HASHNAME) &&
		OidIsValid(equality->inputcollid) && !get_collation_isdeterministic(equality->inputcollid))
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

static void replace_in_all(List *plans, List *range_table);

static Plan *
replace_in(Plan *plan, List *range_table)
{
	if (plan == NULL)
		return NULL;
	check_stack_depth();
	plan->lefttree = replace_in(plan->lefttree, range_table);
	plan->righttree = replace_in(plan->righttree, range_table);
	if (IsA(plan, SubqueryScan))
		((SubqueryScan *) plan)->subplan =
			replace_in(((SubqueryScan *) plan)->subplan, range_table);
	if (IsA(plan, Append))
		replace_in_all(((Append *) plan)->appendplans, range_table);
	if (IsA(plan, CustomScan))
		replace_in_all(((CustomScan *) plan)->custom_plans, range_table);
	if (!is_replaceable(plan))
		return plan;
	rt_fetch(((Scan *) plan)->scanrelid, range_table)->enrname = pstrdup(BATCH_ENTRY_NAME);
	return replace(plan, find_lookup(plan->qual));
}

static void
replace_in_all(List *plans, List *range_table)
{
	ListCell *cell;

	foreach (cell, plans)
		lfirst(cell) = replace_in(lfirst(cell), range_table);
}

void
batch_scan_replace_scans(PlannedStmt *statement)
{
	/* After a concurrent update, the executor hands a plain scan the one row to yield again. */
	if (statement->rowMarks != NIL)
		return;
	statement->planTree = replace_in(statement->planTree, statement->rtable);
	replace_in_all(statement->subplans, statement->rtable);
}

AttrNumber
batch_scan_column(const Plan *plan, AttrNumber output)
{
	List *outputs = ((const CustomScan *) plan)->custom_scan_tlist;

	return column_of((Node *) list_nth_node(TargetEntry, outputs, output - 1)->expr);
}

bool
batch_scan_can_read(const Plan *plan)
{
	if (!IsA(plan, CustomScan) || ((const CustomScan *) plan)->methods != &batch_scan_methods)
		return false;
	for (int output = 1; output <= list_length(plan->targetlist); output++)
		if (batch_scan_column(plan, (AttrNumber) output) == 0)
			return false;
	return true;
}
