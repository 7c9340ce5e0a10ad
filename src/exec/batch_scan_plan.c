/*
 * batch_scan_plan.c
 *		Puts the node of batch_scan.h in the place of a plan's scans of the batch.
 *
 * The index only passes over rows that "column = constant" would reject before any condition that
 * could fail or have an effect had seen them.  So row security and errors are unchanged.
 */
#include "postgres.h"

#include "access/transam.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "exec/batch_scan.h"
#include "exec/batch_scan_plan.h"
#include "rewrite/inspect.h"
#include "rewrite/substitute.h"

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
