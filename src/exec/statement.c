/*
 * statement.c
 *		Runs a statement's plans over a batch.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/queryenvironment.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "compat.h"
#include "exec/batch_scan.h"
#include "exec/plan_cache.h"
#include "exec/profile.h"
#include "exec/statement.h"
#include "join/gap_sift.h"
#include "join/gaps.h"
#include "join/held_rows.h"
#include "join/timeline.h"
#include "join/trim.h"
#include "stream/stragglers.h"

typedef struct Execution
{
	const QueryDef *def;
	QueryEnvironment *environment;
	ParamListInfo parameters;
	bool check_only;
	bool sampled;
	bool joined;
} Execution;

int64 statement_rows_hidden;

/* See substitute_batch() and term_build(). */
static ParamListInfo
parameters_for(int64 last_position, TimestampTz match_from)
{
	ParamListInfo parameters = makeParamList(2);

	parameters->params[0] =
		(ParamExternData){.value = Int64GetDatum(last_position), .ptype = INT8OID};
	parameters->params[1] =
		(ParamExternData){.value = TimestampTzGetDatum(match_from), .ptype = TIMESTAMPTZOID};
	return parameters;
}

static int64
execute(const Execution *execution, PlannedStmt *statement, DestReceiver *dest)
{
	batch_scan_prepare(execution->environment, statement);

	/* A caller in REPEATABLE READ must not miss what has entered the windows since it began. */
	PushCopiedSnapshot(execution->joined ? GetLatestSnapshot() : GetTransactionSnapshot());
	UpdateActiveSnapshotCommandId();

	QueryDesc *query = CreateQueryDesc(
		statement, execution->def->sql, GetActiveSnapshot(), InvalidSnapshot, dest,
		execution->parameters, execution->environment, execution->sampled ? INSTRUMENT_TIMER : 0);

	ExecutorStart(query, execution->check_only ? EXEC_FLAG_EXPLAIN_ONLY : 0);
	if (!execution->check_only)
	{
		executor_run_all(query);
		ExecutorFinish(query);
	}
	if (execution->sampled)
		profile_collect(query);

	int64 processed = (int64) query->estate->es_processed;

	ExecutorEnd(query);
	FreeQueryDesc(query);
	PopActiveSnapshot();
	CommandCounterIncrement();
	return processed;
}

static int64
execute_all(const Execution *execution, List *statements, DestReceiver *dest)
{
	int64 processed = 0;
	ListCell *cell;

	foreach (cell, statements)
		processed += execute(execution, lfirst(cell), dest);
	return processed;
}

/* Each held read of the stream has a term, in order. */
static int64
run_released(Execution *execution, const BatchPlan *plan, Batch *batch, DestReceiver *dest)
{
	const QueryDef *def = execution->def;
	int64 last_position = trim_last_position(def, plan->windows);
	int64 processed = 0;
	int term = 0;
	ListCell *cell;

	if (!sides_hold_rows(&plan->sides))
		return 0;
	gaps_check_crash(def, NULL);
	for (int read = 0; read < 2; read++)
	{
		if (!plan->sides.of[read].held || plan->sides.of[read].stream != batch->stream)
			continue;
		foreach (cell, gaps_sift(def, &plan->sides, read, batch))
		{
			const TrustedRows *rows = lfirst(cell);

			execution->environment = batch_scan_environment(rows->batch);
			execution->parameters = parameters_for(last_position, rows->match_from);
			processed += execute(execution, list_nth(plan->terms, term), dest);
		}
		term++;
	}
	return processed;
}

static void
hold_rows(const QueryDef *def, const JoinSides *sides, Batch *batch)
{
	gaps_check_crash(def, batch);
	if (batch->replayed)
		gaps_note_retried(def, sides, batch);
	if (list_member_oid(sides_held_streams(sides), batch->stream))
		held_add(def, batch, sides_delay_us(sides, def->window_us));
}

static int64
run_join(Execution *execution, const BatchPlan *plan, Batch *batch, DestReceiver *dest)
{
	const QueryDef *def = execution->def;
	int64 last_position = 0;

	if (batch->released)
		return run_released(execution, plan, batch, dest);
	if (window_follows_watermark(def) && batch->nrows > 0)
	{
		batch = judge_sift();
		execution->environment = batch_scan_environment(batch);
	}
	if (sides_hold_rows(&plan->sides) && batch->nrows > 0)
		hold_rows(def, &plan->sides, batch);
	if (def->window_rows > 0)
		timelines_use(timelines_open(def, batch, &last_position));
	else
		last_position = trim_last_position(def, plan->windows);
	execution->parameters = parameters_for(last_position, DT_NOBEGIN);
	execute_all(execution, plan->insertions, None_Receiver);
	return execute_all(execution, plan->terms, dest);
}

static int64
run_plan(const QueryDef *def, BatchPlan *plan, Batch *batch, int64 last_position,
		 DestReceiver *dest)
{
	Execution execution = {.def = def,
						   .environment = batch_scan_environment(batch),
						   .parameters = parameters_for(last_position, DT_NOBEGIN),
						   .check_only = batch->nrows == 0,
						   .sampled = profile_choose(&plan->budget, batch),
						   .joined = plan->windows != NIL};
	int64 processed = execution.joined ? run_join(&execution, plan, batch, dest)
									   : execute_all(&execution, plan->terms, dest);

	profile_settle(&plan->budget, batch);
	execution.sampled = false;
	if (plan->visible != NIL)
	{
		execution.environment = batch_scan_environment(batch);
		statement_rows_hidden +=
			batch->nrows - execute_all(&execution, plan->visible, None_Receiver);
	}
	return processed;
}

int64
statement_run(const QueryDef *def, const StatementRecipe *recipe, Batch *batch, int64 last_position,
			  DestReceiver *dest)
{
	Assert(GetUserId() == def->owner);
	Assert(list_member_oid(def->sources, batch->stream));
	CommandCounterIncrement();

	BatchPlan *plan = plan_cache_acquire(def, recipe, batch);
	Timelines *outer_timelines = timelines_use(NULL);
	volatile int64 processed = 0;

	PG_TRY();
	{
		processed = run_plan(def, plan, batch, last_position, dest);
	}
	PG_FINALLY();
	{
		timelines_use(outer_timelines);
		plan_cache_release(plan);
	}
	PG_END_TRY();
	return processed;
}
