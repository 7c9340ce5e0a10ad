/*
 * statement.c
 *		Runs a statement's plans over a batch.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "utils/queryenvironment.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "exec/plan_cache.h"
#include "exec/profile.h"
#include "exec/statement.h"
#include "join/timeline.h"
#include "join/trim.h"
#include "rewrite/substitute.h"

typedef struct Execution
{
	const QueryDef *def;
	QueryEnvironment *environment;
	bool check_only;
	bool sampled;
	bool joined;
} Execution;

static QueryEnvironment *
environment_for(const Batch *batch)
{
	QueryEnvironment *environment = create_queryEnv();
	EphemeralNamedRelation rows = palloc0(sizeof(EphemeralNamedRelationData));

	rows->md.name = BATCH_TUPLESTORE_NAME;
	rows->md.tupdesc = batch->desc;
	rows->md.enrtype = ENR_NAMED_TUPLESTORE;
	rows->md.enrtuples = (double) batch->nrows;
	rows->reldata = batch->rows;
	register_ENR(environment, rows);
	return environment;
}

static int64
execute(const Execution *execution, PlannedStmt *statement, DestReceiver *dest)
{
	/* A caller in REPEATABLE READ must not miss what has entered the windows since it began. */
	PushCopiedSnapshot(execution->joined ? GetLatestSnapshot() : GetTransactionSnapshot());
	UpdateActiveSnapshotCommandId();

	QueryDesc *query =
		CreateQueryDesc(statement, execution->def->sql, GetActiveSnapshot(), InvalidSnapshot, dest,
						NULL, execution->environment, execution->sampled ? INSTRUMENT_TIMER : 0);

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

static int64
run_join(Execution *execution, const BatchPlan *plan, Batch *batch, DestReceiver *dest)
{
	const QueryDef *def = execution->def;
	int64 last_position = 0;

	if (def->window_rows > 0)
		timelines_use(timelines_open(def, batch, &last_position));
	else
		last_position = window_rows_last_position(plan->windows);

	Batch *numbered = window_rows_number(batch, last_position);

	execution->environment = environment_for(numbered);
	execute_all(execution, plan->insertions, None_Receiver);

	int64 processed = execute_all(execution, plan->terms, dest);

	trim_note_entered(def, plan->windows, batch->nrows);
	batch_free(numbered);
	return processed;
}

static int64
run_plan(const QueryDef *def, BatchPlan *plan, Batch *batch, DestReceiver *dest)
{
	Execution execution = {.def = def,
						   .check_only = batch->nrows == 0,
						   .sampled = profile_choose(&plan->budget, batch),
						   .joined = plan->windows != NIL};
	int64 processed;

	if (execution.joined)
		processed = run_join(&execution, plan, batch, dest);
	else
	{
		execution.environment = environment_for(batch);
		processed = execute_all(&execution, plan->terms, dest);

		/* Each scan leaves a read pointer of its own selected. */
		tuplestore_select_read_pointer(batch->rows, 0);
	}
	profile_settle(&plan->budget, batch);
	return processed;
}

int64
statement_run(const QueryDef *def, const StatementRecipe *recipe, Batch *batch, DestReceiver *dest)
{
	CommandCounterIncrement();

	BatchPlan *plan = plan_cache_acquire(def, recipe, batch);
	Timelines *outer_timelines = timelines_use(NULL);
	volatile int64 processed = 0;

	PG_TRY();
	{
		processed = run_plan(def, plan, batch, dest);
	}
	PG_FINALLY();
	{
		timelines_use(outer_timelines);
		plan_cache_release(plan);
	}
	PG_END_TRY();
	return processed;
}
