/*
 * plan_cache.c
 *		Keeps this process's plans, within a bound, until something that they rest on changes.
 *
 * The server's own plan cache starts from SQL text or from a tree that it rewrites itself,
 * which leaves no place to substitute the batch.  Invalidation can strike whenever a lock is
 * taken, so it only marks a plan; a plan is freed later, and never while it is pinned.
 */
#include "postgres.h"

#include <math.h>

#include "access/xact.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "base/settings.h"
#include "catalog/query_cache.h"
#include "exec/plan.h"
#include "exec/plan_cache.h"
#include "join/window.h"

#define CACHE_MAX_BYTES ((Size) 192 * 1024 * 1024)

/* The batches of one size class differ in rows by at most this factor. */
#define SIZE_CLASS_RATIO 8

/* A busy plan is made again now and then: its tables may have grown long before an ANALYZE. */
#define REPLAN_AFTER_RUNS 200
#define REPLAN_AFTER_US (10 * USECS_PER_SEC)

static MemoryContext cache_context;
static dlist_head plans_by_use = DLIST_STATIC_INIT(plans_by_use);
static Size cache_bytes;

static void
relation_changed(Datum unused, Oid relation)
{
	dlist_iter iter;

	dlist_foreach (iter, &plans_by_use)
	{
		BatchPlan *plan = dlist_container(BatchPlan, by_use, iter.cur);

		if (!OidIsValid(relation) || (!plan->stale && list_member_oid(plan->relations, relation)))
			plan->stale = true;
	}
}

static bool
statements_use(List *statements, int cache_id, uint32 hash)
{
	ListCell *statement;
	ListCell *cell;

	foreach (statement, statements)
		foreach (cell, lfirst_node(PlannedStmt, statement)->invalItems)
			if (lfirst_node(PlanInvalItem, cell)->cacheId == cache_id &&
				lfirst_node(PlanInvalItem, cell)->hashValue == hash)
				return true;
	return false;
}

static void
object_changed(Datum unused, int cache_id, uint32 hash)
{
	dlist_iter iter;

	dlist_foreach (iter, &plans_by_use)
	{
		BatchPlan *plan = dlist_container(BatchPlan, by_use, iter.cur);

		if (hash == 0 || (cache_id == PROCOID && hash == plan->function_hash) ||
			statements_use(plan->terms, cache_id, hash) ||
			statements_use(plan->visible, cache_id, hash) ||
			statements_use(plan->insertions, cache_id, hash))
			plan->stale = true;
	}
}

static void
anything_changed(Datum unused, int cache_id, uint32 hash)
{
	relation_changed(unused, InvalidOid);
}

static void
start_cache(void)
{
	/* Roles decide which policies apply, and the database says who is pg_database_owner. */
	static const int rarely_changed[] = {NAMESPACEOID,          OPEROID,    AMOPOPID,
										 FOREIGNSERVEROID,      AUTHOID,    AUTHMEMROLEMEM,
										 FOREIGNDATAWRAPPEROID, DATABASEOID};

	cache_context = AllocSetContextCreate(TopMemoryContext, "dsqos plans", ALLOCSET_DEFAULT_SIZES);
	CacheRegisterRelcacheCallback(relation_changed, 0);
	CacheRegisterSyscacheCallback(PROCOID, object_changed, 0);
	CacheRegisterSyscacheCallback(TYPEOID, object_changed, 0);
	for (size_t i = 0; i < lengthof(rarely_changed); i++)
		CacheRegisterSyscacheCallback(rarely_changed[i], anything_changed, 0);
}

/* Takes the plan out of its query's list at once, and frees it once it is no longer pinned. */
static void
discard(BatchPlan *plan)
{
	plan->stale = true;
	if (plan->listed)
		dlist_delete(&plan->by_query);
	plan->listed = false;
	if (plan->pins > 0)
		return;
	profile_leave_budget(&plan->budget);
	dlist_delete(&plan->by_use);
	cache_bytes -= plan->bytes;
	MemoryContextDelete(plan->context);
}

static void
discard_all(void *plans)
{
	while (!dlist_is_empty(plans))
		discard(dlist_head_element(BatchPlan, by_query, plans));
}

static const QueryCache plans_by_query = {sizeof(dlist_head), discard_all};

static void
make_room(Size bytes)
{
	while (cache_bytes + bytes > CACHE_MAX_BYTES && !dlist_is_empty(&plans_by_use))
	{
		BatchPlan *oldest = dlist_tail_element(BatchPlan, by_use, &plans_by_use);

		if (oldest->pins > 0)
			return;
		discard(oldest);
	}
}

static void
enter(BatchPlan *plan)
{
	plan->bytes = MemoryContextMemAllocated(plan->context, false);
	make_room(plan->bytes);
	dlist_push_tail(query_cache_enter_part(&plans_by_query, plan->query_id, plan->part),
					&plan->by_query);
	plan->listed = true;
	MemoryContextSetParent(plan->context, cache_context);
	dlist_push_head(&plans_by_use, &plan->by_use);
	cache_bytes += plan->bytes;
}

static void
copy_statements(BatchPlan *plan, const PlannedBatch *planned)
{
	ListCell *cell;

	plan->insertions = copyObject(planned->insertions);
	plan->visible = copyObject(planned->visible);
	plan->sides = planned->sides;
	plan->terms = copyObject(planned->terms);
	foreach (cell, planned->windows)
	{
		const Window *window = lfirst(cell);

		plan->windows =
			lappend(plan->windows, memcpy(palloc(sizeof(Window)), window, sizeof(Window)));
		plan->relations =
			list_concat_unique_oid(plan->relations, list_make2_oid(window->table, window->stream));
	}
	foreach (cell, list_concat(list_concat_copy(plan->insertions, plan->terms), plan->visible))
	{
		PlannedStmt *statement = lfirst(cell);

		plan->relations = list_concat_unique_oid(plan->relations, statement->relationOids);
		plan->stale |= statement->transientPlan;
	}
}

static BatchPlan *
make_plan(const QueryDef *def, const StatementRecipe *recipe, Oid stream, bool released,
		  int size_class)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos planning", ALLOCSET_DEFAULT_SIZES);
	MemoryContext kept =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos plan", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	double expected_rows = ceil(pow(SIZE_CLASS_RATIO, size_class) / 2);
	PlannedBatch planned = OidIsValid(stream)
							   ? plan_batch(def, recipe, stream, released, expected_rows)
							   : plan_plain(def, recipe);

	MemoryContextSwitchTo(kept);

	BatchPlan *plan = palloc0(sizeof(BatchPlan));

	copy_statements(plan, &planned);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);

	plan->budget = profile_take_budget(def, stream, size_class);
	plan->query_id = def->id;
	plan->part = def->part;
	plan->recipe = recipe;
	plan->stream = stream;
	plan->released = released;
	plan->size_class = size_class;
	plan->owner = def->owner;
	plan->window_us = def->window_us;
	plan->window_rows = def->window_rows;
	plan->batch_operators = settings.batch_operators;
	plan->function_hash = GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(def->function));
	plan->context = kept;
	plan->made_at = GetCurrentTransactionStartTimestamp();
	enter(plan);
	profile_note_planning();
	return plan;
}

static void
lock_relations(List *statements)
{
	ListCell *statement;
	ListCell *cell;

	foreach (statement, statements)
		foreach (cell, lfirst_node(PlannedStmt, statement)->rtable)
		{
			RangeTblEntry *rte = lfirst(cell);

			if (OidIsValid(rte->relid) && rte->rellockmode != NoLock)
				LockRelationOid(rte->relid, rte->rellockmode);
		}
}

static bool
is_current(const BatchPlan *plan, const QueryDef *def)
{
	return !plan->stale && plan->owner == def->owner && plan->window_us == def->window_us &&
		   plan->window_rows == def->window_rows &&
		   plan->batch_operators == settings.batch_operators &&
		   (plan->runs < REPLAN_AFTER_RUNS ||
			GetCurrentTransactionStartTimestamp() - plan->made_at < REPLAN_AFTER_US);
}

static BatchPlan *
find_plan(const QueryDef *def, const StatementRecipe *recipe, Oid stream, bool released,
		  int size_class)
{
	dlist_head *plans = query_cache_enter_part(&plans_by_query, def->id, def->part);
	dlist_iter each;

	dlist_foreach (each, plans)
	{
		BatchPlan *plan = dlist_container(BatchPlan, by_query, each.cur);

		if (plan->recipe != recipe || plan->stream != stream || plan->released != released ||
			plan->size_class != size_class)
			continue;

		/* Taking the locks is what brings in news of a change. */
		if (is_current(plan, def))
		{
			lock_relations(plan->insertions);
			lock_relations(plan->terms);
			lock_relations(plan->visible);
		}
		if (is_current(plan, def))
			return plan;
		discard(plan);
		return NULL;
	}
	return NULL;
}

static BatchPlan *
acquire(const QueryDef *def, const StatementRecipe *recipe, Oid stream, bool released,
		int size_class)
{
	if (cache_context == NULL)
		start_cache();

	BatchPlan *plan = find_plan(def, recipe, stream, released, size_class);

	if (plan == NULL)
		plan = make_plan(def, recipe, stream, released, size_class);
	dlist_move_head(&plans_by_use, &plan->by_use);
	plan->runs++;
	plan->pins++;
	return plan;
}

BatchPlan *
plan_cache_acquire(const QueryDef *def, const StatementRecipe *recipe, const Batch *batch)
{
	int size_class = 0;

	for (int64 largest = 1; largest < batch->nrows; largest *= SIZE_CLASS_RATIO)
		size_class++;
	return acquire(def, recipe, batch->stream, batch->released, size_class);
}

BatchPlan *
plan_cache_acquire_plain(const QueryDef *def, const StatementRecipe *recipe)
{
	return acquire(def, recipe, InvalidOid, false, 0);
}

void
plan_cache_release(BatchPlan *plan)
{
	Assert(plan->pins > 0);
	plan->pins--;
	if (plan->stale)
		discard(plan);
}
