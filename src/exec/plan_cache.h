/*
 * plan_cache.h
 *		Keeps this process's plans, within a bound, until something that they rest on changes.
 */
#ifndef DSQOS_EXEC_PLAN_CACHE_H
#define DSQOS_EXEC_PLAN_CACHE_H

#include "lib/ilist.h"

#include "exec/profile.h"
#include "exec/recipe.h"
#include "join/pattern.h"
#include "stream/batch.h"

/* Everything that runs for a batch of one stream and one size class. */
typedef struct BatchPlan
{
	List *insertions; /* PlannedStmts that put the batch in a join's windows */
	List *terms;      /* PlannedStmts that yield the results */
	List *windows;    /* in a join, the Windows of the batch's stream */
	List *visible;    /* under row security, a PlannedStmt that yields the rows that it lets by */
	JoinSides sides;
	ProfileBudget budget;

	/* The rest is the cache's own. */
	int32 query_id;
	int part;
	const StatementRecipe *recipe;
	Oid stream;
	bool released;
	int size_class;
	Oid owner;
	int64 window_us;
	int64 window_rows;
	bool batch_operators;
	uint32 function_hash;
	List *relations;
	MemoryContext context;
	Size bytes;
	dlist_node by_use;
	dlist_node by_query; /* while it is listed */
	bool listed;
	TimestampTz made_at;
	int64 runs;
	int pins;
	bool stale;
} BatchPlan;

/* A current plan with its relations locked.  Release it, after an error too. */
extern BatchPlan *plan_cache_acquire(const QueryDef *def, const StatementRecipe *recipe,
									 const Batch *batch);

/* The same for a statement of the query that reads no stream.  It is the one term. */
extern BatchPlan *plan_cache_acquire_plain(const QueryDef *def, const StatementRecipe *recipe);
extern void plan_cache_release(BatchPlan *plan);

#endif
