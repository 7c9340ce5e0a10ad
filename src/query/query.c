/*
 * query.c
 *		Runs a query of either kind.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/pquery.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "base/locks.h"
#include "catalog/query_function.h"
#include "catalog/store.h"
#include "exec/plan_cache.h"
#include "exec/profile.h"
#include "exec/statement.h"
#include "join/gaps.h"
#include "join/timeline.h"
#include "join/trim.h"
#include "join/window.h"
#include "query/definition.h"
#include "query/join_losses.h"
#include "query/query.h"
#include "query/running.h"
#include "query/running_state.h"
#include "query/view_readers.h"
#include "shmem/commit_note.h"
#include "stream/frontier.h"
#include "stream/stragglers.h"
#include "view/settings.h"
#include "view/view.h"

static Query *
build_action(const QueryDef *def)
{
	return running_statement(def, query_function_load(def));
}

static const StatementRecipe action_recipe = {.build = build_action};

/*
 * A deferred trigger would fire at commit, as whoever commits, so the server refuses to queue
 * one for a restricted operation.  This must precede the change of user, because it fires
 * those that the caller has pending.
 */
static void
make_constraints_immediate(void)
{
	ConstraintsSetStmt all = {.type = T_ConstraintsSetStmt, .deferred = false};

	AfterTriggerSetState(&all);
}

/*
 * What a statement leaves in a worker would last for ever, or pass to the next query's owner.
 * In a session, which has a portal, it is the user's to keep.  The server refuses LISTEN,
 * PREPARE and temporary tables in a restricted operation.
 */
static bool
runs_in_worker(void)
{
	return MyBackendType == B_BG_WORKER && ActivePortal == NULL;
}

static int64
run_statement(const QueryDef *def, Batch *batch)
{
	if (running_state_exists(def))
	{
		if (batch->nrows > 0 && !batch->released)
		{
			running_hold(def);
			return 0;
		}
		running_compute(def, batch);
	}
	return OidIsValid(def->view) ? view_run(def, batch)
								 : statement_run(def, &action_recipe, batch, 0, None_Receiver);
}

static int64
run_as_owner(const QueryDef *def, Batch *batch)
{
	if (!OidIsValid(def->view) && batch->nrows > 0)
		make_constraints_immediate();

	Identity caller = query_become_owner(def);
	Judge *judge = query_is_timed(def) && batch->nrows > 0 ? judge_create(def, batch) : NULL;

	inputs_check_rights(def);
	if (judge)
		judge_delay_results(judge, window_result_delay_us(def));
	judge_use(judge);

	int64 produced = run_statement(def, batch);

	if (judge)
		judge_finish(judge);
	if (runs_in_worker())
		PortalHashTableDeleteAll();
	identity_leave(caller);
	if (!commit_notes_have_take())
		profile_publish(def, batch);
	return produced;
}

int64
query_run(const QueryDef *def, Batch *batch)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos query", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	bool in_worker = runs_in_worker();
	Judge *outer_judge = judge_use(NULL);
	RunningValues *outer_values = running_use(NULL);
	volatile int64 produced = 0;
	ProfileRun run;

	Assert(batch->nrows == 0 || batches_are_locked(def->sources));
	profile_begin(&run);
	PG_TRY();
	{
		produced = run_as_owner(def, batch);
	}
	PG_FINALLY();
	{
		profile_end();
		judge_use(outer_judge);
		running_use(outer_values);
		if (in_worker)
			LockReleaseSession(USER_LOCKMETHOD);
	}
	PG_END_TRY();

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return produced;
}

void
query_count_begin(void)
{
	statement_rows_hidden = stragglers_counted = 0;
}

QueryCounters
query_count_end(int64 rows_in, int64 rows_out)
{
	return (QueryCounters){.batches = 1,
						   .rows_in = rows_in,
						   .rows_out = rows_out,
						   .hidden = Min(statement_rows_hidden, rows_in),
						   .stragglers = stragglers_counted};
}

void
query_try(const QueryDef *def)
{
	ListCell *cell;

	foreach (cell, def->sources)
	{
		Relation stream = table_open(lfirst_oid(cell), AccessShareLock);
		Batch *empty = batch_create(lfirst_oid(cell), batch_describe(stream));

		table_close(stream, NoLock);
		query_run(def, empty);
		empty->released = true;
		if (gaps_are_kept(def))
			query_run(def, empty);
		batch_free(empty);
	}
	query_forget(def->id);
}

/* A failed query's rows get their positions when they are retried. */
void
query_note_taken(const QueryDef *def, const Batch *batch, const Bitmapset *failed)
{
	ListCell *cell;

	Assert(batches_are_locked(def->sources) && !batch->replayed);
	join_losses_note(def, batch, failed);
	if (def->window_rows == 0 || batch->last_position == 0 || def->failure_state != NULL)
		return;

	Identity caller = identity_enter(def->owner, NULL);

	if (window_exists(def))
	{
		foreach (cell, window_timelines(def))
			if (((Window *) lfirst(cell))->stream == batch->stream)
				store_rows_written += timeline_record_taken(lfirst(cell), batch->last_position);
	}
	else if (OidIsValid(def->view))
	{
		Batch seen = *batch;

		seen.uncounted = bms_union(batch->uncounted, failed);
		view_note_taken(def, &seen);
	}
	identity_leave(caller);
}

bool
query_needs_whole_keys(const QueryDef *def)
{
	return def->holds_rows || def->session_gap_us > 0 ||
		   (def->window_us > 0 && window_serves_pattern(def));
}

bool
query_needs_upkeep(const QueryDef *def)
{
	return window_exists(def) || (OidIsValid(def->view) && view_needs_upkeep(def));
}

TimestampTz
query_upkeep(const QueryDef *def, TimestampTz now, Allowance *allowance)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos upkeep", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(scratch);

	Assert(batches_are_locked(def->sources));
	query_require_known_layout(def);

	Identity caller = query_become_owner(def);
	TimestampTz join_next = window_exists(def) ? trim_upkeep(def, now, allowance) : DT_NOEND;
	TimestampTz view_next = OidIsValid(def->view) && view_needs_upkeep(def)
								? view_upkeep(def, now, allowance)
								: DT_NOEND;

	identity_leave(caller);
	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(scratch);
	return Min(join_next, view_next);
}

/* A group must stay open for the unmatched rows that belong to it. */
static TimestampTz
advance_view(const QueryDef *def, TimestampTz frontier, Allowance *allowance)
{
	int64 delay_us = window_result_delay_us(def);
	TimestampTz due = view_advance(
		def, TIMESTAMP_NOT_FINITE(frontier) ? frontier : frontier - delay_us, allowance);

	return TIMESTAMP_NOT_FINITE(due) ? due : due + delay_us;
}

TimestampTz
query_advance(const QueryDef *def, TimestampTz frontier, Allowance *allowance,
			  TimestampTz held_from)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos upkeep", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(scratch);
	int64 spent = allowance->spent;
	TimestampTz due = DT_NOEND;

	Assert(batches_are_locked(def->sources));
	query_require_known_layout(def);

	Identity caller = query_become_owner(def);

	if (OidIsValid(def->view))
		due = advance_view(def, Min(frontier, held_from), allowance);
	if (window_follows_watermark(def) && window_exists(def))
	{
		TimestampTz trim_due = trim_advance(def, Min(frontier, held_from), allowance);

		due = Min(due, trim_due);
	}
	if (running_state_exists(def))
	{
		TimestampTz forget_due = running_forget(def, Min(frontier, held_from), allowance);

		due = Min(due, forget_due);
	}
	identity_leave(caller);
	if (allowance->spent > spent)
		frontier_store(def, frontier);
	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(scratch);
	return due;
}

static void
add_if_present(ObjectAddresses *objects, Oid catalog, int cache_id, Oid object)
{
	ObjectAddress address;

	ObjectAddressSet(address, catalog, object);
	if (OidIsValid(object) && SearchSysCacheExists1(cache_id, ObjectIdGetDatum(object)))
		add_exact_object_address(&address, objects);
}

/* Whatever reads or writes it goes too, as with DROP ... CASCADE. */
static void
drop_change_stream(Oid stream)
{
	ObjectAddress table = {RelationRelationId, stream, 0};
	ListCell *cell;

	foreach (cell, query_catalog_all())
	{
		const QueryDef *user = lfirst(cell);

		if (list_member_oid(user->sources, stream) || list_member_oid(user->targets, stream))
			query_drop(user);
	}
	stream_forget(stream);
	if (SearchSysCacheExists1(RELOID, ObjectIdGetDatum(stream)))
		performDeletion(&table, DROP_CASCADE, PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
}

void
query_drop(const QueryDef *def)
{
	ObjectAddresses *doomed = new_object_addresses();
	ListCell *cell;

	definition_lock(def);
	query_catalog_delete(def);
	foreach (cell, def->change_streams)
		drop_change_stream(lfirst_oid(cell));
	foreach (cell, store_list(def->id, INPUT_PREFIX))
		stream_forget(lfirst_oid(cell));
	add_if_present(doomed, RelationRelationId, RELOID, def->view);
	add_if_present(doomed, ProcedureRelationId, PROCOID, def->function);
	foreach (cell, view_settings_functions(def->id))
		add_if_present(doomed, ProcedureRelationId, PROCOID, lfirst_oid(cell));
	foreach (cell, store_list(def->id, ""))
		add_if_present(doomed, RelationRelationId, RELOID, lfirst_oid(cell));
	performMultipleDeletions(doomed, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	free_object_addresses(doomed);
	CommandCounterIncrement();
	query_forget(def->id);
}
