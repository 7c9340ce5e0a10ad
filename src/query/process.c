/*
 * process.c
 *		Runs the open transaction's own rows through their queries and chains.
 *
 * A round visits each stream after those that feed it, and a query acts on its watermark once all
 * its streams have been visited.  Only rows that a trigger or a function has written need another
 * round.  No row is shed or becomes a dead letter: a query's error is the caller's.
 */
#include "postgres.h"

#include "access/table.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "base/encoding.h"
#include "base/limits.h"
#include "base/locks.h"
#include "catalog/sweep.h"
#include "compat.h"
#include "query/process.h"
#include "query/query.h"
#include "query/release.h"
#include "stream/frontier.h"
#include "stream/own_rows.h"

#define RELEASE_ROWS 50000

typedef struct Route
{
	List *met;     /* OIDs */
	List *streams; /* those of them to visit, in order */
	List *locked;  /* these, and the streams that they are joined with */
} Route;

/* One query's work on a batch, or without one, on its watermark. */
typedef struct Turn
{
	const QueryDef *def;
	Batch *batch;
	CommitNote *note;
} Turn;

/* The caller sees the queries' errors, sets their session, and keeps the worker waiting. */
static void
check_rights(Oid stream, List *queries)
{
	const char *hint = "Call dsqos.process() as a role that owns the streams and their queries.";
	ListCell *cell;

	if (!compat_owns_relation(stream, GetUserId()))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of stream %s", stream_name(stream)), errhint("%s", hint));
	foreach (cell, queries)
		if (!has_privs_of_role(GetUserId(), ((QueryDef *) lfirst(cell))->owner))
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("must be owner of query %s", query_display_name(lfirst(cell))),
					errhint("%s", hint));
}

/* Puts the stream before all that it feeds. */
static void
route_from(Route *route, Oid stream)
{
	const StreamDef *def = list_member_oid(route->met, stream) ? NULL : stream_catalog_get(stream);
	List *queries = def ? query_catalog_reading(stream) : NIL;
	ListCell *cell;
	ListCell *output;

	if (queries == NIL)
		return;
	check_stack_depth();
	check_rights(stream, queries);
	route->met = lappend_oid(route->met, stream);
	foreach (cell, queries)
	{
		const QueryDef *query = lfirst(cell);

		route->locked = list_concat_unique_oid(route->locked, query->sources);
		foreach (output, query_outputs(query))
			route_from(route, lfirst_oid(output));
	}
	route->streams = lcons_oid(stream, route->streams);
}

/* Streams that do not feed each other keep the order in which the transaction first wrote them. */
static Route
find_route(void)
{
	List *written = NIL;
	Route route = {0};
	ListCell *cell;

	foreach (cell, commit_notes_pending())
	{
		const CommitNote *note = lfirst(cell);

		if (note->added.rows > 0 || note->advance_to != DT_NOBEGIN)
			written = list_append_unique_oid(written, note->stream);
	}
	for (int i = list_length(written) - 1; i >= 0; i--)
		route_from(&route, list_nth_oid(written, i));
	return route;
}

/* Definitions may change until their streams are locked. */
static List *
lock_route(void)
{
	Route route = find_route();
	ListCell *cell;

	while (!batches_are_locked(route.locked))
	{
		lock_batches_of(route.locked);
		route = find_route();
	}
	foreach (cell, route.streams)
		LockRelationOid(lfirst_oid(cell), RowExclusiveLock);
	return route.streams;
}

static void
count_run(const Turn *turn, int64 rows_in, int64 rows_out)
{
	MemoryContext previous = MemoryContextSwitchTo(TopTransactionContext);
	QueryCount *count = palloc(sizeof(QueryCount));

	*count = (QueryCount){turn->def->id, query_count_end(rows_in, rows_out)};
	count->counters.batches = rows_in > 0;
	turn->note->take->query_counts = lappend(turn->note->take->query_counts, count);
	MemoryContextSwitchTo(previous);
}

static void
run_batch(void *argument)
{
	const Turn *turn = argument;

	query_count_begin();
	if (turn->batch->nrows > 0)
		count_run(turn, turn->batch->nrows, query_run(turn->def, turn->batch));
	query_note_taken(turn->def, turn->batch, NULL);
}

static void
follow_watermark(void *argument)
{
	const Turn *turn = argument;
	TimestampTz frontier = frontier_of(turn->def);
	Allowance allowance;
	TimestampTz due;

	do
	{
		/* With no streak of failures behind it, a release raises its query's error. */
		Release release = {.most_rows = RELEASE_ROWS, .streak = &(FailureStreak){0}};

		CHECK_FOR_INTERRUPTS();
		allowance = (Allowance){.entries = PG_INT64_MAX, .until = DT_NOEND, .longest_pause_us = -1};
		query_count_begin();
		due = release_and_advance(turn->def, frontier, &allowance, &release);
		if (release.attempt.error)
			ReThrowError(release.attempt.error);
		if (release.rows > 0)
			count_run(turn, 0, release.attempt.rows_out);
	} while (due <= frontier && allowance.spent > 0);
}

static void
name_query(void *name)
{
	errcontext("dsqos.process() running query \"%s\"", (const char *) name);
}

static void
take_turn(Turn *turn)
{
	void (*work)(void *) = turn->batch ? run_batch : follow_watermark;
	ErrorContextCallback context = {error_context_stack, name_query, turn->def->name};

	if (turn->def->failure)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("query %s is marked failed: %s", query_display_name(turn->def),
					   turn->def->failure),
				errhint("Mend it, and call dsqos.retry()."));
	error_context_stack = &context;
	if (OidIsValid(turn->def->view))
		encoding_run_unconverted(work, turn);
	else
		work(turn);
	error_context_stack = context.previous;
}

static void
run_batches(OwnRows *rows, List *queries, UpdateFilter *filter)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos process", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(scratch);
	ListCell *cell;

	for (bool more = true; more; MemoryContextReset(scratch))
	{
		Sieve *sieve = own_rows_take(rows, filter);

		foreach (cell, queries)
			take_turn(&(Turn){lfirst(cell), sieve->batch, rows->note});
		more = own_rows_end_batch(rows, sieve);
		update_filter_end(filter, true);
	}
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(scratch);
}

static bool
checks_are_pending(Relation table)
{
	for (int i = 0; table->trigdesc && i < table->trigdesc->numtriggers; i++)
		if (OidIsValid(table->trigdesc->triggers[i].tgconstraint))
			return AfterTriggerPendingOnRel(RelationGetRelid(table));
	return false;
}

/* The server skips the check of a row that has been deleted, as a row that is taken is. */
static void
run_pending_checks(Relation table)
{
	if (!checks_are_pending(table))
		return;
	AfterTriggerSetState(&(ConstraintsSetStmt){.type = T_ConstraintsSetStmt, .deferred = false});
	if (checks_are_pending(table))
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("cannot process stream \"%s\" while it has pending trigger events",
					   RelationGetRelationName(table)),
				errhint("Call dsqos.process() after the statement that writes to it."));
}

static void
warn_of_overtaking(const OwnRows *rows, List *queries)
{
	ListCell *cell;

	if (rows->count == 0 || !others_rows_wait(rows->def->stream))
		return;
	foreach (cell, queries)
		if (((QueryDef *) lfirst(cell))->window_rows > 0)
			ereport(
				WARNING,
				errmsg("rows of stream \"%s\" overtake other transactions' waiting rows",
					   stream_name(rows->def->stream)),
				errdetail(
					"If this transaction commits, those enter the window of query %s out of turn.",
					query_display_name(lfirst(cell))),
				errhint("Call dsqos.flush() before the transaction begins."));
}

/* The worker's update filter is in its own memory, so this one knows only these rows. */
static CommitNote *
run_rows(const StreamDef *def, List *queries)
{
	Relation table = table_open(def->stream, NoLock);

	run_pending_checks(table);

	OwnRows *rows = own_rows_begin(table, def);
	UpdateFilter *made = NULL;

	warn_of_overtaking(rows, queries);
	update_filter_begin(&made, table, &def->update, 1);

	UpdateFilter *volatile filter = made;

	PG_TRY();
	{
		run_batches(rows, queries, filter);
	}
	PG_FINALLY();
	{
		update_filter_end(filter, false);
		update_filter_free(filter);
	}
	PG_END_TRY();
	table_close(table, NoLock);
	return rows->note;
}

/* A session hears nothing of what the worker stores, so it must not remember where it has been. */
static void
forget_queries(List *queries)
{
	ListCell *cell;

	foreach (cell, queries)
		query_forget(((QueryDef *) lfirst(cell))->id);
	sweep_forget_kept();
}

static void
visit(const StreamDef *def, List *later_streams)
{
	List *queries = query_catalog_reading(def->stream);
	ListCell *cell;

	forget_queries(queries);

	CommitNote *note = run_rows(def, queries);

	foreach (cell, queries)
	{
		const QueryDef *query = lfirst(cell);
		List *visited = list_difference_oid(query->sources, later_streams);

		if (query_follows_watermark(query) && list_length(visited) == list_length(query->sources))
			take_turn(&(Turn){query, NULL, note});
	}
	forget_queries(queries);
}

static List *
running_streams(List *streams, bool warn)
{
	List *running = NIL;
	ListCell *cell;

	foreach (cell, streams)
	{
		const StreamDef *def = stream_catalog_get(lfirst_oid(cell));

		if (def && !def->paused)
			running = lappend_oid(running, def->stream);
		else if (def && warn)
			ereport(WARNING,
					errmsg("stream \"%s\" is paused, so its rows wait", stream_name(def->stream)),
					errhint("Resume it with dsqos.resume(), which a rollback undoes."));
	}
	return running;
}

static Oid
first_with_rows(List *streams)
{
	ListCell *cell;

	foreach (cell, streams)
		if (own_rows_wait(lfirst_oid(cell)))
			return lfirst_oid(cell);
	return InvalidOid;
}

void
process_own_rows(void)
{
	List *streams = running_streams(lock_route(), true);

	for (int round = 1;; round++)
	{
		while (streams != NIL)
		{
			const StreamDef *def = stream_catalog_get(linitial_oid(streams));

			streams = list_delete_first(streams);
			if (def)
				visit(def, streams);
		}
		streams = running_streams(lock_route(), false);

		Oid unfinished = first_with_rows(streams);

		if (!OidIsValid(unfinished))
			return;
		if (round == MAX_CHAIN_DEPTH)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("stream \"%s\" still gets new rows after %d rounds",
						   stream_name(unfinished), round),
					errhint("Look for a trigger or a function that feeds it in a circle."));
	}
}
