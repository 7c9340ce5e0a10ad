/*
 * backoff.c
 *		What becomes of a stream whose batch was rolled back.
 *
 * Its rows stay where they are, and it is tried again after a wait that doubles.  The
 * wait is what keeps a stuck stream from using up the time of the others.
 *
 * Where a row may be the cause, batches also shrink until that row is alone.  It is then
 * blamed, and the next batch makes it a dead letter without trying it.
 */
#include "postgres.h"

#include "access/table.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "base/settings.h"
#include "base/subtransaction.h"
#include "shmem/events.h"
#include "shmem/query_counters.h"
#include "worker/backoff.h"
#include "worker/open_stream.h"

#define STUBBORN_WAIT_US (30 * USECS_PER_SEC)

/* After this many rollbacks in a row, a stream has waited about half a second. */
#define REPORT_AT_ROLLBACKS 9

/* Dead letters cost far more than the engine's model expects of a row. */
#define SET_ASIDE_ROWS 2000

#define UNBOUNDED_FROM_ROWS 1000000

/* The longest that the worker can stand still without making another stream late. */
static int64
longest_harmless_wait_us(const LiveStream *live)
{
	int64 wait_us = USECS_PER_SEC / 2;
	ListCell *cell;

	foreach (cell, live_streams())
	{
		const LiveStream *other = lfirst(cell);

		if (other != live && other->def && other->hold == STREAM_IS_RUNNING)
			wait_us = Min(wait_us, other->def->qos.deadline_us / 4);
	}
	return Max(wait_us, BRIEF_LOCK_WAIT_US);
}

/* Now and then lock_wait_us is longer, or a row that others keep locking would never be ours. */
Guard
backoff_guard(const LiveStream *live)
{
	Guard guard = guard_for(live->stream);

	guard.timeout_us = live->def->qos.batch_timeout_us;
	if (live->backoff.in_a_row % REPORT_AT_ROLLBACKS == REPORT_AT_ROLLBACKS - 1)
		guard.lock_wait_us = longest_harmless_wait_us(live);
	guard.lock_wait_us = Min(guard.lock_wait_us, guard.timeout_us / 2);
	return guard;
}

int64
backoff_most_rows(const LiveStream *live)
{
	int64 most = live->backoff.most_rows > 0 ? live->backoff.most_rows : PG_INT32_MAX;
	int64 room = settings.max_dead_letters - live->dead_letters;
	ListCell *cell;

	foreach (cell, live->queries)
		if (((LiveQuery *) lfirst(cell))->def->failure)
			most = Min(most, Min(room, SET_ASIDE_ROWS));
	if (live->backoff.blame.rows > 0)
		most = Min(most, live->backoff.blame.rows);
	return Max(most, 1);
}

static void
back_off(LiveStream *live, int64 wait_us, const char *cause)
{
	StreamSlot *slot = slot_acquire(live->stream);

	live->backoff.in_a_row++;
	live->backoff.retry_at = clock_now() + wait_us;
	copy_clipped(slot->cause, sizeof(slot->cause), cause);
	live_stream_publish(live, slot);
	slot_release(slot);
	live_stream_update_readiness(live);
}

static int64
doubled_wait_us(const LiveStream *live, int64 first_us, int64 longest_us)
{
	return Min(first_us << Min(live->backoff.in_a_row, 12), longest_us);
}

void
backoff_locked(LiveStream *live, const char *cause)
{
	back_off(live, doubled_wait_us(live, FIRST_WAIT_US, LONGEST_LOCK_WAIT_US), cause);
	if (live->backoff.in_a_row == REPORT_AT_ROLLBACKS)
		event_record("blocked", live->stream, "%s", cause);
}

void
backoff_count_error(const LiveQuery *query, const ErrorData *error)
{
	QueryCounters counters = {.errors = 1};

	copy_clipped(counters.last_error, sizeof(counters.last_error), error_text(error));
	query_counters_add(query->def->id, &counters);
}

static void
blame_rows(LiveStream *live, int64 rows, int sqlerrcode, const char *message)
{
	Blame *blame = &live->backoff.blame;

	blame->rows = Max(blame->rows, rows);
	blame->sqlerrcode = sqlerrcode;
	copy_clipped(blame->message, sizeof(blame->message), message);
}

static void
set_blamed(List *queries, bool blamed)
{
	ListCell *cell;

	foreach (cell, queries)
		((LiveQuery *) lfirst(cell))->blamed = blamed;
}

/* Shrinks most_rows, to tell a batch that is too large from one row that is too costly. */
static void
narrow_down_cost(LiveStream *live, LiveQuery *query, int64 rows)
{
	live->backoff.most_rows = Max(1, rows / NARROWING);
	if (rows != 1 || ++live->backoff.lone_row_timeouts < LONE_ROW_TIMEOUTS)
		return;
	set_blamed(query ? list_make1(query) : live->queries, true);
	blame_rows(live, 1, ERRCODE_QUERY_CANCELED, COSTLY_ROW_MESSAGE);
}

/* The queries that may have left work for the commit.  A function or trigger can hide some. */
static List *
commit_suspects(const LiveStream *live)
{
	List *remote = NIL;
	List *actions = NIL;
	ListCell *cell;

	foreach (cell, live->queries)
	{
		LiveQuery *query = lfirst(cell);

		if (query->writes_remotely)
			remote = lappend(remote, query);
		if (!OidIsValid(query->def->view))
			actions = lappend(actions, query);
	}
	if (remote != NIL)
		return remote;
	return actions != NIL ? actions : live->queries;
}

/*
 * An error at commit names no query.  So each suspect is blamed in turn, then all of them, then
 * every query.  A wrong guess fails again, and its dead letter is rolled back.
 */
static void
blame_for_commit(LiveStream *live)
{
	List *suspects = commit_suspects(live);
	int guess = live->backoff.lone_row_commit_errors++;

	set_blamed(suspects, guess >= list_length(suspects));
	if (guess < list_length(suspects))
		((LiveQuery *) list_nth(suspects, guess))->blamed = true;
	else if (guess > list_length(suspects))
		set_blamed(live->queries, true);
}

/* The error came from taking, sieving or committing, where no subtransaction can find the row. */
static void
narrow_down_error(LiveStream *live, const Guard *guard, int64 rows)
{
	live->backoff.most_rows = Max(1, rows / NARROWING);
	if (rows != 1)
		return;
	if (guard->in_commit)
		blame_for_commit(live);
	else
	{
		set_blamed(live->queries, true);
		live->backoff.blame.unsieved = true;
	}
	blame_rows(live, 1, guard->error->sqlerrcode, error_text(guard->error));
}

/* A foreign server usually finishes a commit that nobody waits for, so another try would repeat it.
 */
static void
blame_for_unknown_commit(LiveStream *live, int64 rows)
{
	set_blamed(live->backoff.blame.rows > 0 ? live->queries : commit_suspects(live), true);
	blame_rows(live, rows, ERRCODE_TRANSACTION_RESOLUTION_UNKNOWN, UNKNOWN_COMMIT_MESSAGE);
}

void
backoff_too_large(LiveStream *live, int64 rows)
{
	live->backoff.most_rows = Max(1, rows / NARROWING);

	/* The streams that it kept waiting go first. */
	live->backoff.retry_at = clock_now() + FIRST_WAIT_US;
	live_stream_update_readiness(live);
}

void
backoff_error(LiveStream *live, const Guard *guard, LiveQuery *query, int64 rows)
{
	const ErrorData *error = guard->error;
	char *who = query ? psprintf("query \"%s\"", query->def->name) : "a batch";
	bool stream_full = guard_met_full_stream(guard);

	if (query && !stream_full)
		backoff_count_error(query, error);
	if (error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE)
	{
		backoff_locked(live, psprintf("%s is waiting for a lock", who));
		return;
	}
	if (stream_full)
	{
		backoff_locked(live, psprintf("%s is waiting for room: %s", who, error->message));
		return;
	}

	if (guard->timed_out && guard->in_commit)
		blame_for_unknown_commit(live, rows);
	else if (guard_was_too_costly(guard))
		narrow_down_cost(live, query, rows);
	else if (query == NULL && rows > 0 && !error_is_transient(error))
		narrow_down_error(live, guard, rows);
	if (guard->timed_out)
		back_off(live, doubled_wait_us(live, guard->timeout_us, 8 * guard->timeout_us),
				 psprintf("%s was %s", who, error->message));
	else
		back_off(live, doubled_wait_us(live, 10 * FIRST_WAIT_US, LONGEST_FAULT_WAIT_US),
				 psprintf("%s failed with SQLSTATE %s", who, error_sqlstate(error)));

	/* The message may quote a row, so it goes only to the log and to the query's owner. */
	event_record(guard->timed_out ? "timeout" : "rolled_back", live->stream,
				 "%s was rolled back with SQLSTATE %s", who, error_sqlstate(error));
	guard_log(guard, psprintf("run %s", who));
}

typedef struct Failure
{
	LiveStream *live;
	int32 query_id;
	const ErrorData *error;
} Failure;

/* An error that came of a change of definition leaves the stream stale, and marks nothing. */
static bool
mark_failed(void *argument)
{
	Failure *failure = argument;
	bool stale;
	Relation stream = open_stream(failure->live, &stale);
	QueryDef *def = stream ? query_catalog_get(failure->query_id) : NULL;

	if (def == NULL)
		return false;
	def->failure_state = error_sqlstate(failure->error);
	def->failure = error_text(failure->error);
	query_catalog_update(def);
	table_close(stream, NoLock);
	return true;
}

static bool
fail_query(LiveStream *live, const LiveQuery *query, const ErrorData *error)
{
	Failure failure = {live, query->def->id, error};
	Guard guard = guard_for(live->stream);

	backoff_count_error(query, error);
	if (!guard_run(&guard, mark_failed, &failure))
	{
		backoff_locked(live, psprintf("query \"%s\" is failing", query->def->name));
		return false;
	}
	ereport(LOG, errcode(error->sqlerrcode),
			errmsg("dsqos query \"%s\" failed: %s", query->def->name, error_text(error)),
			errhint("Its rows are kept as dead letters. Mend it, and call dsqos.retry()."));
	return true;
}

void
backoff_broken(LiveStream *live, const LiveQuery *query, const ErrorData *error)
{
	if (fail_query(live, query, error))
		event_record("query_failed", live->stream, "query \"%s\" failed with SQLSTATE %s",
					 query->def->name, error_sqlstate(error));
}

bool
backoff_fail_crashed(LiveStream *live, int32 query_id)
{
	ErrorData error = {.sqlerrcode = ERRCODE_CRASH_SHUTDOWN,
					   .message = psprintf("the worker ended inside the query %d times in a row",
										   CRASHES_BEFORE_FAILURE)};
	ListCell *cell;

	foreach (cell, live->queries)
	{
		const LiveQuery *query = lfirst(cell);

		if (query->def->id != query_id || query->def->failure)
			continue;
		if (!fail_query(live, query, &error))
			return false;
		event_record("query_failed", live->stream, "query \"%s\" failed: %s", query->def->name,
					 error.message);
	}
	return true;
}

void
backoff_fatal(LiveStream *live, int32 query_id)
{
	if (backoff_fail_crashed(live, query_id))
		crash_watch_forget(&live->crash_watch, live->stream);
}

void
backoff_stubborn(LiveStream *live)
{
	const char *cause = "a query ignored its cancellation, so the worker was restarted";

	live->backoff.most_rows = 1;
	back_off(live, STUBBORN_WAIT_US, cause);
	event_record("timeout", live->stream, "%s", cause);
}

void
backoff_reload(LiveStream *live, List *new_queries)
{
	Blame blame = live->backoff.blame;
	ListCell *old;
	ListCell *new;

	live->backoff = (Backoff){0};
	if (blame.sqlerrcode != ERRCODE_TRANSACTION_RESOLUTION_UNKNOWN)
		return;
	live->backoff.blame = blame;
	foreach (old, live->queries)
		foreach (new, new_queries)
			if (((LiveQuery *) lfirst(new))->def->id == ((LiveQuery *) lfirst(old))->def->id)
				((LiveQuery *) lfirst(new))->blamed = ((LiveQuery *) lfirst(old))->blamed;
}

void
backoff_clear(LiveStream *live, int64 rows, bool faultless)
{
	int64 most = live->backoff.most_rows;
	Blame blame = live->backoff.blame;

	if (most > 0)
		most = faultless ? most * 2 : most + 1 + most / 8;
	live->backoff = (Backoff){.most_rows = most < UNBOUNDED_FROM_ROWS ? most : 0};
	if (blame.rows > rows)
	{
		blame.rows -= rows;
		live->backoff.blame = blame;
	}
	else if (blame.rows > 0)
		set_blamed(live->queries, false);
}
