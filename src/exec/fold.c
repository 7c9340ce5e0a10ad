/*
 * fold.c
 *		A plan node that aggregates rows into partial states, many rows at a time.
 *
 * It takes a chunk of rows, with an array for each input, finds their groups, and then advances
 * one aggregate after another.  When its memory is full it yields its groups and starts afresh,
 * so a key may come more than once: whoever takes partial states combines them anyway.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "exec/batch_scan.h"
#include "exec/batch_scan_plan.h"
#include "exec/fold.h"
#include "exec/fold_groups.h"
#include "exec/fold_step.h"

#define CHUNK_ROWS 256
#define CHUNK_MAX_BYTES ((Size) 1024 * 1024)
#define GROUPS_MAX_BYTES ((Size) 32 * 1024 * 1024)

typedef struct FoldInput
{
	AttrNumber output;     /* of the outer plan, if the input is just that */
	ExprState *expression; /* otherwise */
	const NullableDatum *guard;
	int16 length;
	bool by_value;
} FoldInput;

typedef struct FoldState
{
	CustomScanState node;
	int ninputs;
	NullableDatum **values; /* for each input, those of the chunk */
	AttrNumber *columns;    /* NULL unless the inputs are read straight from the batch */
	FoldInput *inputs;      /* if they are not */
	ExprContext *input_context;
	MemoryContext chunk_context;

	FoldGroups groups;
	NullableDatum *found[CHUNK_ROWS];
	int nsteps;
	FoldStep **steps;
	StepRows *step_rows;

	int yielded;
	bool exhausted;
} FoldState;

static List *
plan_list(const FoldState *fold, FoldList which)
{
	return list_nth(((CustomScan *) fold->node.ss.ps.plan)->custom_private, which);
}

static const NullableDatum *
values_of(const FoldState *fold, FoldList which, int index)
{
	int input = list_nth_int(plan_list(fold, which), index);

	return input == FOLD_NO_INPUT ? NULL : fold->values[input];
}

static void
prepare_expressions(FoldState *fold, List *expressions)
{
	fold->inputs = palloc0(sizeof(FoldInput) * fold->ninputs);
	fold->input_context = CreateExprContext(fold->node.ss.ps.state);
	fold->chunk_context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos fold chunk", ALLOCSET_DEFAULT_SIZES);
	for (int i = 0; i < fold->ninputs; i++)
	{
		FoldInput *input = &fold->inputs[i];
		Node *expression = list_nth(expressions, i);

		if (IsA(expression, Var))
			input->output = ((Var *) expression)->varattno;
		else
			input->expression = ExecInitExpr((Expr *) expression, &fold->node.ss.ps);
		input->guard = values_of(fold, FOLD_GUARDS, i);
		get_typlenbyval(exprType(expression), &input->length, &input->by_value);
	}
}

static void
prepare_inputs(FoldState *fold, List *expressions)
{
	fold->ninputs = list_length(expressions);
	fold->values = palloc(sizeof(NullableDatum *) * fold->ninputs);
	for (int i = 0; i < fold->ninputs; i++)
		fold->values[i] = palloc(sizeof(NullableDatum) * CHUNK_ROWS);
	if (!linitial_int(plan_list(fold, FOLD_READS_BATCH)))
	{
		prepare_expressions(fold, expressions);
		return;
	}
	fold->columns = palloc(sizeof(AttrNumber) * fold->ninputs);
	for (int i = 0; i < fold->ninputs; i++)
		fold->columns[i] = batch_scan_column(outerPlan(fold->node.ss.ps.plan),
											 list_nth_node(Var, expressions, i)->varattno);
}

static void
prepare_groups(FoldState *fold, List *outputs)
{
	FoldGroups *groups = &fold->groups;

	groups->context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos fold groups", ALLOCSET_DEFAULT_SIZES);
	groups->width = list_length(outputs);
	groups->nkeys = list_length(plan_list(fold, FOLD_KEYS));
	groups->keys = palloc(sizeof(FoldKey) * groups->nkeys);
	for (int i = 0; i < groups->nkeys; i++)
		groups->keys[i] = fold_key_create(
			list_nth_oid(plan_list(fold, FOLD_EQUALITIES), i),
			exprType((Node *) list_nth_node(TargetEntry, outputs, i)->expr),
			list_nth_oid(plan_list(fold, FOLD_COLLATIONS), i), values_of(fold, FOLD_KEYS, i));

	fold->nsteps = groups->width - groups->nkeys;
	fold->steps = palloc(sizeof(FoldStep *) * fold->nsteps);
	fold->step_rows = palloc(sizeof(StepRows) * fold->nsteps);
	for (int i = 0; i < fold->nsteps; i++)
	{
		int place = groups->nkeys + i;
		Expr *aggregate = list_nth_node(TargetEntry, outputs, place)->expr;

		fold->steps[i] = fold_step_create(castNode(Aggref, aggregate), place, groups->context);
		fold->step_rows[i] = (StepRows){.groups = fold->found,
										.arguments = values_of(fold, FOLD_ARGUMENTS, i),
										.filters = values_of(fold, FOLD_FILTERS, i)};
	}
}

static void
begin_fold(CustomScanState *node, EState *estate, int flags)
{
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;

	outerPlanState(node) = ExecInitNode(outerPlan(plan), estate, flags);
	prepare_inputs((FoldState *) node, plan->custom_exprs);
	prepare_groups((FoldState *) node, plan->custom_scan_tlist);
}

/* Returns the bytes that it had to copy. */
static inline Size
compute_input(FoldState *fold, const FoldInput *input, int row, NullableDatum *result)
{
	ExprContext *context = fold->input_context;

	if (input->guard && (input->guard[row].isnull || !DatumGetBool(input->guard[row].value)))
		*result = (NullableDatum){.isnull = true};
	else if (input->expression)
		result->value = ExecEvalExprSwitchContext(input->expression, context, &result->isnull);
	else
		result->value = slot_getattr(context->ecxt_outertuple, input->output, &result->isnull);
	if (input->by_value || result->isnull)
		return 0;

	MemoryContext caller = MemoryContextSwitchTo(fold->chunk_context);

	result->value = datumCopy(result->value, false, input->length);
	MemoryContextSwitchTo(caller);
	return datumGetSize(result->value, false, input->length);
}

static int
compute_chunk(FoldState *fold)
{
	Size bytes = 0;
	int count = 0;

	MemoryContextReset(fold->chunk_context);
	for (; count < CHUNK_ROWS && bytes < CHUNK_MAX_BYTES; count++)
	{
		TupleTableSlot *row = ExecProcNode(outerPlanState(fold));

		if (TupIsNull(row))
		{
			fold->exhausted = true;
			break;
		}
		ResetExprContext(fold->input_context);
		fold->input_context->ecxt_outertuple = row;
		for (int i = 0; i < fold->ninputs; i++)
			bytes += compute_input(fold, &fold->inputs[i], count, &fold->values[i][count]);
	}
	return count;
}

static int
read_chunk(FoldState *fold)
{
	int count = batch_scan_read(outerPlanState(fold), fold->ninputs, fold->columns, fold->values,
								CHUNK_ROWS);

	fold->exhausted = count < CHUNK_ROWS;
	return count;
}

static void
find_groups(FoldState *fold, int nrows)
{
	int known = fold->groups.count;

	fold_groups_find(&fold->groups, nrows, fold->found);
	for (int number = known; number < fold->groups.count; number++)
		for (int i = 0; i < fold->nsteps; i++)
			fold_step_start(fold->steps[i], fold_group(&fold->groups, number));
}

static void
add_chunk(FoldState *fold, int nrows)
{
	MemoryContext caller =
		MemoryContextSwitchTo(fold->node.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);

	find_groups(fold, nrows);
	for (int i = 0; i < fold->nsteps; i++)
	{
		fold->step_rows[i].count = nrows;
		fold_step_advance(fold->steps[i], &fold->step_rows[i]);
	}
	MemoryContextSwitchTo(caller);
}

static void
fill_groups(FoldState *fold)
{
	fold_groups_clear(&fold->groups);
	fold->yielded = 0;

	/* Without keys there is a group even if there is no row. */
	if (fold->groups.nkeys == 0)
		find_groups(fold, 1);
	do
	{
		CHECK_FOR_INTERRUPTS();

		int nrows = fold->columns ? read_chunk(fold) : compute_chunk(fold);

		if (nrows > 0)
			add_chunk(fold, nrows);
	} while (!fold->exhausted &&
			 fold_groups_have_room(&fold->groups, CHUNK_ROWS, GROUPS_MAX_BYTES));
}

static TupleTableSlot *
next_group(CustomScanState *node)
{
	FoldState *fold = (FoldState *) node;
	TupleTableSlot *slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
	ExprContext *context = node->ss.ps.ps_ExprContext;
	int nkeys = fold->groups.nkeys;

	ResetExprContext(context);
	if (fold->yielded == fold->groups.count && !fold->exhausted)
		fill_groups(fold);
	if (fold->yielded == fold->groups.count)
		return NULL;

	const NullableDatum *group = fold_group(&fold->groups, fold->yielded++);
	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

	for (int i = 0; i < fold->groups.width; i++)
	{
		NullableDatum value =
			i < nkeys ? group[i] : fold_step_result(fold->steps[i - nkeys], group);

		slot->tts_values[i] = value.value;
		slot->tts_isnull[i] = value.isnull;
	}
	MemoryContextSwitchTo(caller);
	context->ecxt_scantuple = ExecStoreVirtualTuple(slot);
	return node->ss.ps.ps_ProjInfo ? ExecProject(node->ss.ps.ps_ProjInfo) : slot;
}

static void
end_fold(CustomScanState *node)
{
	ExecEndNode(outerPlanState(node));
}

static void
restart_fold(CustomScanState *node)
{
	elog(ERROR, "the aggregate at the top of a plan cannot be rescanned");
}

static Node *
create_state(CustomScan *plan)
{
	static const CustomExecMethods methods = {.CustomName = "Aggregate",
											  .BeginCustomScan = begin_fold,
											  .ExecCustomScan = next_group,
											  .EndCustomScan = end_fold,
											  .ReScanCustomScan = restart_fold};
	CustomScanState *node = palloc0(sizeof(FoldState));

	NodeSetTag(node, T_CustomScanState);
	node->methods = &methods;
	return (Node *) node;
}

const CustomScanMethods fold_methods = {"Batch Aggregate", create_state};
