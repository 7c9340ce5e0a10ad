/*
 * profile.c
 *		Times the operators of a query's plans on a sample of its batches.
 *
 * Timing reads the clock twice for each row that an operator returns, which can double the
 * cost of a cheap plan.  So a plan earns credit as it runs and is timed when it can pay, and
 * the cost of the clock is taken out of the result.
 */
#include "postgres.h"

#include <math.h>

#include "common/hashfn.h"
#include "common/pg_prng.h"
#include "executor/executor.h"
#include "nodes/extensible.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/settings.h"
#include "exec/profile.h"

#define OVERHEAD_SHARE 0.01
#define ADVANCE_US 500.0 /* lets a new plan's first few batches be timed */
#define PUBLISH_COST_US 20.0
#define COLD_SAMPLE_WEIGHT 0.02 /* a plan's first run also fills the process's caches */
#define YARDSTICK_EVERY_US 10000.0
#define MAX_OPERATORS 200
#define LEFT_BUDGETS 1024

/* What timing one call of an operator costs: in all, and within the time that it reports. */
typedef struct TimerCost
{
	double whole_us;
	double inside_us;
} TimerCost;

typedef struct Collection
{
	PlanState *parent;
	List *seen;
	double inputs_us; /* what the parent spent in its inputs, and on timing them */
	double input_rows;
} Collection;

static ProfileRun *current_run;

/* By key.  A collision only lets a plan be timed once more. */
static ProfileBudget left_budgets[LEFT_BUDGETS];

static double
elapsed_us(instr_time start)
{
	instr_time now;

	INSTR_TIME_SET_CURRENT(now);
	INSTR_TIME_SUBTRACT(now, start);
	return INSTR_TIME_GET_DOUBLE(now) * 1e6;
}

/* The best of some rounds, since any of them may be preempted. */
static TimerCost
timer_cost(void)
{
	static TimerCost best = {.whole_us = INFINITY};
	static int rounds;
	const int calls = 100;

	for (; rounds < 5; rounds++)
	{
		Instrumentation probe;
		instr_time start;

		InstrInit(&probe, INSTRUMENT_TIMER);
		INSTR_TIME_SET_CURRENT(start);
		for (int i = 0; i < calls; i++)
		{
			InstrStartNode(&probe);
			InstrStopNode(&probe, 1);
		}

		double whole_us = elapsed_us(start) / calls;

		if (whole_us < best.whole_us)
			best = (TimerCost){whole_us, INSTR_TIME_GET_DOUBLE(probe.counter) * 1e6 / calls};
	}
	return best;
}

void
profile_begin(ProfileRun *run)
{
	*run = (ProfileRun){.outer = current_run, .context = CurrentMemoryContext};
	INSTR_TIME_SET_CURRENT(run->start);
	current_run = run;
}

void
profile_end(void)
{
	current_run = current_run->outer;
}

void
profile_note_planning(void)
{
	if (current_run == NULL)
		return;
	INSTR_TIME_SET_CURRENT(current_run->start);
	current_run->cold = true;
}

/* Any ANALYZE makes a new plan, and with a new budget its first batch is timed however large. */
ProfileBudget
profile_take_budget(const QueryDef *def, Oid stream, int size_class)
{
	uint32 parts[] = {def->id, query_version(def), stream, size_class};
	uint32 key = hash_bytes((const unsigned char *) parts, sizeof(parts));
	int operators = 0;

	if (left_budgets[key % LEFT_BUDGETS].key == key)
		profile_read(def, &operators);
	return operators > 0 ? left_budgets[key % LEFT_BUDGETS] : (ProfileBudget){.key = key};
}

void
profile_leave_budget(const ProfileBudget *budget)
{
	left_budgets[budget->key % LEFT_BUDGETS] = *budget;
}

bool
profile_choose(const ProfileBudget *budget, const Batch *batch)
{
	if (current_run == NULL || batch->nrows == 0 || batch->replayed || !settings.monitor)
		return false;
	current_run->sampled =
		budget->spent_us + budget->overhead_per_row_us * (double) batch->nrows <= ADVANCE_US;
	return current_run->sampled;
}

void
profile_settle(ProfileBudget *budget, const Batch *batch)
{
	if (current_run == NULL || !settings.monitor)
		return;
	if (!current_run->sampled)
	{
		double run_us = elapsed_us(current_run->start);

		current_run->yardstick = budget->untimed_us >= YARDSTICK_EVERY_US && !current_run->cold &&
								 batch->nrows > 0 && !batch->replayed;
		budget->untimed_us = run_us + (current_run->yardstick ? 0 : budget->untimed_us);
		budget->spent_us -= OVERHEAD_SHARE * run_us;
		return;
	}

	/* The jitter keeps the samples out of step with any pattern in the batches. */
	budget->spent_us +=
		current_run->overhead_us + PUBLISH_COST_US * (0.5 + pg_prng_double(&pg_global_prng_state));
	budget->overhead_per_row_us = current_run->overhead_us / (double) batch->nrows;
}

static const char *
operator_kind(const PlanState *node)
{
	static const struct
	{
		NodeTag tag;
		const char *name;
	} kinds[] = {{T_NamedTuplestoreScan, "Batch Scan"},
				 {T_SeqScan, "Seq Scan"},
				 {T_IndexScan, "Index Scan"},
				 {T_IndexOnlyScan, "Index Only Scan"},
				 {T_BitmapIndexScan, "Bitmap Index Scan"},
				 {T_BitmapHeapScan, "Bitmap Heap Scan"},
				 {T_SubqueryScan, "Subquery Scan"},
				 {T_FunctionScan, "Function Scan"},
				 {T_ValuesScan, "Values Scan"},
				 {T_CteScan, "CTE Scan"},
				 {T_ForeignScan, "Foreign Scan"},
				 {T_NestLoop, "Nested Loop"},
				 {T_HashJoin, "Hash Join"},
				 {T_MergeJoin, "Merge Join"},
				 {T_Hash, "Hash"},
				 {T_Material, "Materialize"},
				 {T_Memoize, "Memoize"},
				 {T_Sort, "Sort"},
				 {T_IncrementalSort, "Incremental Sort"},
				 {T_Agg, "Aggregate"},
				 {T_Group, "Group"},
				 {T_WindowAgg, "WindowAgg"},
				 {T_Unique, "Unique"},
				 {T_SetOp, "SetOp"},
				 {T_Append, "Append"},
				 {T_MergeAppend, "Merge Append"},
				 {T_RecursiveUnion, "Recursive Union"},
				 {T_Limit, "Limit"},
				 {T_LockRows, "LockRows"},
				 {T_Result, "Result"},
				 {T_ProjectSet, "ProjectSet"}};

	if (IsA(node, CustomScanState))
		return ((const CustomScanState *) node)->methods->CustomName;
	if (IsA(node, ModifyTableState))
	{
		CmdType command = ((const ModifyTableState *) node)->operation;

		if (command == CMD_INSERT || command == CMD_UPDATE)
			return command == CMD_INSERT ? "Insert" : "Update";
		return command == CMD_DELETE ? "Delete" : "Merge";
	}
	for (size_t i = 0; i < lengthof(kinds); i++)
		if (kinds[i].tag == nodeTag(node->plan))
			return kinds[i].name;
	return "Other";
}

static Relation
operator_relation(const PlanState *node)
{
	switch (nodeTag(node))
	{
		case T_ModifyTableState:
			return ((const ModifyTableState *) node)->rootResultRelInfo->ri_RelationDesc;
		case T_SeqScanState:
		case T_IndexScanState:
		case T_IndexOnlyScanState:
		case T_BitmapHeapScanState:
		case T_ForeignScanState:
		case T_CustomScanState:
			return ((const ScanState *) node)->ss_currentRelation;
		default:
			return NULL;
	}
}

static ProfileOperator *
add_operator(const char *kind, Relation relation)
{
	MemoryContext caller = MemoryContextSwitchTo(current_run->context);
	ProfileOperator *added = palloc0(sizeof(ProfileOperator));

	if (relation != NULL)
		snprintf(added->name, sizeof(added->name), "%s on %s", kind,
				 RelationGetRelationName(relation));
	else
		strlcpy(added->name, kind, sizeof(added->name));
	current_run->operators = lappend(current_run->operators, added);
	MemoryContextSwitchTo(caller);
	return added;
}

/* A CTE hangs from the top of its plan, but its time passes in the scan that reads it. */
static bool
is_cte_of(const PlanState *parent, const PlanState *node)
{
	ListCell *cell;

	foreach (cell, parent != NULL ? parent->initPlan : NIL)
		if (lfirst_node(SubPlanState, cell)->planstate == node)
			return lfirst_node(SubPlanState, cell)->subplan->subLinkType == CTE_SUBLINK;
	return false;
}

/* What an operator is given: its outer input's rows, a lookup's keys, or the rows it scans. */
static double
rows_given(const PlanState *node, const Collection *inputs)
{
	const Instrumentation *timing = node->instrument;

	if (outerPlanState(node) != NULL)
		return outerPlanState(node)->instrument->ntuples;
	if (IsA(node, AppendState) || IsA(node, MergeAppendState) || IsA(node, SubqueryScanState))
		return inputs->input_rows;
	if (IsA(node, IndexScanState) || IsA(node, IndexOnlyScanState) ||
		IsA(node, FunctionScanState) ||
		(IsA(node, CustomScanState) && operator_relation(node) != NULL))
		return timing->nloops;
	return timing->ntuples + timing->nfiltered1;
}

static bool
collect_operator(PlanState *node, void *context)
{
	Collection *siblings = context;

	if (is_cte_of(siblings->parent, node) || list_member_ptr(siblings->seen, node))
		return false;

	Collection inputs = {.parent = node, .seen = lappend(siblings->seen, node)};
	Instrumentation *timing = node->instrument;
	TimerCost timer = timer_cost();

	InstrEndLoop(timing);
	if (IsA(node, CteScanState))
		collect_operator(((CteScanState *) node)->cteplanstate, &inputs);
	planstate_tree_walker(node, collect_operator, &inputs);

	ProfileOperator *added = add_operator(operator_kind(node), operator_relation(node));
	bool returns_at_once = IsA(node, HashState) || IsA(node, BitmapIndexScanState);
	double untimed_rows = IsA(node, CustomScanState) ? timing->ntuples2 : 0;
	double calls = timing->nloops + (returns_at_once ? 0 : timing->ntuples - untimed_rows);
	double clean_us = timing->total * 1e6 - calls * timer.inside_us;

	added->time_us = fmax(0, clean_us - inputs.inputs_us);
	added->rows_in = rows_given(node, &inputs);
	added->rows_out = timing->ntuples;
	if (IsA(node, ModifyTableState) && node->plan->targetlist == NIL)
		added->rows_out = ((ModifyTableState *) node)->canSetTag
							  ? (double) node->state->es_processed
							  : added->rows_in;

	siblings->seen = inputs.seen;
	siblings->inputs_us += clean_us + calls * timer.whole_us;
	siblings->input_rows += timing->ntuples;
	current_run->overhead_us += calls * timer.whole_us;
	return false;
}

void
profile_collect(QueryDesc *query)
{
	Collection roots = {0};
	instr_time start;
	ListCell *cell;

	INSTR_TIME_SET_CURRENT(start);
	collect_operator(query->planstate, &roots);
	foreach (cell, query->estate->es_auxmodifytables)
		collect_operator(lfirst(cell), &roots);
	current_run->overhead_us += elapsed_us(start);
}

/* Starting and ending the executor, AFTER triggers, and storing a view's results. */
static void
add_remainder(const Batch *batch)
{
	double rest_us = elapsed_us(current_run->start) - current_run->overhead_us;
	ListCell *cell;

	current_run->operators = list_truncate(current_run->operators, MAX_OPERATORS - 1);
	foreach (cell, current_run->operators)
		rest_us -= ((ProfileOperator *) lfirst(cell))->time_us;

	ProfileOperator *added = add_operator("Start and finish", NULL);

	added->time_us = fmax(0, rest_us);
	added->rows_in = added->rows_out = (double) batch->nrows;
}

void
profile_publish(const QueryDef *def, const Batch *batch)
{
	if (current_run->yardstick)
		profile_calibrate(def, batch, elapsed_us(current_run->start));
	if (!current_run->sampled)
		return;
	add_remainder(batch);
	profile_add_sample(def, batch, current_run->operators,
					   current_run->cold ? COLD_SAMPLE_WEIGHT : 1);
}
