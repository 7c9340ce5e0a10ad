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

#include "catalog/store.h"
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
	ParamListInfo parameters;
	bool check_only;
	bool sampled;
	bool joined;
} Execution;

int64 statement_rows_hidden;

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

/* See substitute_batch(). */
static ParamListInfo
parameters_for(int64 last_position)
{
	ParamListInfo parameters = makeParamList(1);

	parameters->params[0] =
		(ParamExternData){.value = Int64GetDatum(last_position), .ptype = INT8OID};
	return parameters;
}

static int64
execute(const Execution *execution, PlannedStmt *statement, DestReceiver *dest)
{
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

static int64
run_join(Execution *execution, const BatchPlan *plan, Batch *batch, DestReceiver *dest)
{
	const QueryDef *def = execution->def;
	int64 last_position = 0;

	if (def->window_rows > 0)
		timelines_use(timelines_open(def, batch, &last_position));
	else
		last_position = trim_last_position(def, plan->windows);
	execution->parameters = parameters_for(last_position);
	store_rows_written += execute_all(execution, plan->insertions, None_Receiver);
	return execute_all(execution, plan->terms, dest);
}

static int64
run_plan(const QueryDef *def, BatchPlan *plan, Batch *batch, int64 last_position,
		 DestReceiver *dest)
{
	Execution execution = {.def = def,
						   .environment = environment_for(batch),
						   .parameters = parameters_for(last_position),
						   .check_only = batch->nrows == 0,
						   .sampled = profile_choose(&plan->budget, batch),
						   .joined = plan->windows != NIL};
	int64 processed = execution.joined ? run_join(&execution, plan, batch, dest)
									   : execute_all(&execution, plan->terms, dest);

	profile_settle(&plan->budget, batch);
	execution.sampled = false;
	if (plan->visible != NIL)
		statement_rows_hidden +=
			batch->nrows - execute_all(&execution, plan->visible, None_Receiver);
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
