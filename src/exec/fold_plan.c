/*
 * fold_plan.c
 *		Puts a fold in the place of a plan's Agg node.
 *
 * The plan is finished, so its Vars already name the outputs of the node below.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "exec/batch_scan_plan.h"
#include "exec/fold.h"
#include "exec/fold_groups.h"
#include "exec/fold_plan.h"
#include "exec/fold_step.h"
#include "rewrite/inspect.h"

typedef struct Folding
{
	const Agg *original;
	List *inputs;
	List *outputs;
	List *lists[FOLD_LISTS];
	bool unsupported;
} Folding;

static bool
same_input(const Expr *a, const Expr *b)
{
	return IsA(a, Var) && IsA(b, Var) ? ((const Var *) a)->varattno == ((const Var *) b)->varattno
									  : equal(a, b);
}

/* An argument that could fail is computed only for the rows that pass its FILTER, the guard. */
static int
add_input(Folding *folding, Expr *expression, int guard)
{
	ListCell *cell;

	if (expression == NULL)
		return FOLD_NO_INPUT;
	expression = (Expr *) without_relabel((Node *) expression);
	if (IsA(expression, Var))
		guard = FOLD_NO_INPUT;
	foreach (cell, folding->inputs)
		if (same_input(lfirst(cell), expression) &&
			list_nth_int(folding->lists[FOLD_GUARDS], foreach_current_index(cell)) == guard)
			return foreach_current_index(cell);
	folding->inputs = lappend(folding->inputs, expression);
	folding->lists[FOLD_GUARDS] = lappend_int(folding->lists[FOLD_GUARDS], guard);
	return list_length(folding->inputs) - 1;
}

static TargetEntry *
add_output(Folding *folding, Expr *expression)
{
	TargetEntry *output =
		makeTargetEntry(expression, (AttrNumber) (list_length(folding->outputs) + 1), NULL, false);

	folding->outputs = lappend(folding->outputs, output);
	return output;
}

static void
add_key(Folding *folding, int index)
{
	const Agg *original = folding->original;
	List **lists = folding->lists;
	TargetEntry *source = list_nth(outerPlan(original)->targetlist, original->grpColIdx[index] - 1);
	Expr *key = (Expr *) makeVarFromTargetEntry(OUTER_VAR, source);

	folding->unsupported |= !fold_key_supports(original->grpOperators[index]);
	lists[FOLD_KEYS] = lappend_int(lists[FOLD_KEYS], add_input(folding, key, FOLD_NO_INPUT));
	lists[FOLD_EQUALITIES] = lappend_oid(lists[FOLD_EQUALITIES], original->grpOperators[index]);
	lists[FOLD_COLLATIONS] = lappend_oid(lists[FOLD_COLLATIONS], original->grpCollations[index]);
	add_output(folding, key);
}

static TargetEntry *
add_aggregate(Folding *folding, Aggref *aggregate)
{
	List **lists = folding->lists;
	Expr *argument = aggregate->args ? linitial_node(TargetEntry, aggregate->args)->expr : NULL;
	int filter = add_input(folding, aggregate->aggfilter, FOLD_NO_INPUT);

	folding->unsupported |= !fold_step_supports(aggregate);
	lists[FOLD_FILTERS] = lappend_int(lists[FOLD_FILTERS], filter);
	lists[FOLD_ARGUMENTS] =
		lappend_int(lists[FOLD_ARGUMENTS], add_input(folding, argument, filter));
	return add_output(folding, (Expr *) aggregate);
}

/* Restates the Agg's select list in terms of the fold's keys and aggregates. */
static Node *
restate(Node *node, Folding *folding)
{
	ListCell *cell;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Var) && !IsA(node, Aggref))
	{
		folding->unsupported |= IsA(node, GroupingFunc);
		return expression_tree_mutator(node, restate, folding);
	}
	foreach (cell, folding->outputs)
		if (same_input(lfirst_node(TargetEntry, cell)->expr, (Expr *) node))
			return (Node *) makeVarFromTargetEntry(INDEX_VAR, lfirst(cell));
	if (IsA(node, Aggref))
		return (Node *) makeVarFromTargetEntry(INDEX_VAR, add_aggregate(folding, (Aggref *) node));
	folding->unsupported = true;
	return node;
}

/*
 * A sorted Agg stays, since the order of its groups may matter.  So does one whose keys are all
 * constant, which has no group without a row.  Inputs are shared if equal.
 */
static bool
is_replaceable(const Agg *original)
{
	Node *outputs = (Node *) original->plan.targetlist;

	return original->aggsplit == AGGSPLIT_INITIAL_SERIAL && original->groupingSets == NIL &&
		   original->aggstrategy == (original->numCols > 0 ? AGG_HASHED : AGG_PLAIN) &&
		   original->plan.qual == NIL && !contain_subplans(outputs) &&
		   !contain_volatile_functions(outputs);
}

static bool
are_all_vars(List *expressions)
{
	ListCell *cell;

	foreach (cell, expressions)
		if (!IsA(lfirst(cell), Var))
			return false;
	return true;
}

static Plan *
fold_for(Agg *original)
{
	Folding folding = {.original = original};

	for (int i = 0; i < original->numCols; i++)
		add_key(&folding, i);

	List *targets = (List *) restate((Node *) original->plan.targetlist, &folding);

	if (folding.unsupported || folding.outputs == NIL)
		return (Plan *) original;

	CustomScan *fold = makeNode(CustomScan);
	bool reads_batch = are_all_vars(folding.inputs) && batch_scan_can_read(outerPlan(original));

	fold->scan.plan = original->plan;
	NodeSetTag(fold, T_CustomScan);
	fold->scan.plan.targetlist = targets;
	folding.lists[FOLD_READS_BATCH] = list_make1_int(reads_batch);
	for (int i = 0; i < FOLD_LISTS; i++)
		fold->custom_private = lappend(fold->custom_private, folding.lists[i]);
	fold->custom_exprs = folding.inputs;
	fold->custom_scan_tlist = folding.outputs;
	fold->methods = &fold_methods;
	return (Plan *) fold;
}

void
fold_replace_aggregate(PlannedStmt *statement)
{
	Plan **place = &statement->planTree;

	while (*place != NULL && IsA(*place, Result))
		place = &outerPlan(*place);
	if (*place != NULL && IsA(*place, Agg) && is_replaceable((Agg *) *place))
		*place = fold_for((Agg *) *place);
}
