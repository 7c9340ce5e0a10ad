/*
 * release_pace.c
 *		Sizes and watches the steps of upkeep that run a query on its held rows.
 *
 * Such a step runs a user's statement, so it gets what a batch gets from batch_run.c and backoff.c:
 * limits on time and CPU, a crash watch, and narrowing down to a row that is then blamed.  Its
 * stream goes on meanwhile, since new rows only join those that are held.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "base/settings.h"
#include "base/subtransaction.h"
#include "exec/statement.h"
#include "shmem/events.h"
#include "shmem/query_counters.h"
#include "stream/stragglers.h"
#include "worker/agenda.h"
#include "worker/backoff.h"
#include "worker/release_pace.h"
#include "worker/worker.h"

#define FIRST_STEP_ROWS 32
#define LARGEST_STEP_ROWS 100000

/* A step may take this many times the quickest, so that most of its time goes on rows. */
#define QUICKEST_STEPS 4

#define SHORTEST_STEP_US INT64CONST(1000)
static int64
rows_for(const ReleasePace *pace, const Allowance *allowance)
{
	int64 wanted_us = Max(allowance->until - clock_now(), QUICKEST_STEPS * pace->quickest_us);
	int64 step_us = Max(SHORTEST_STEP_US, Min(wanted_us, allowance->longest_pause_us));
	double rows = (double) Min(pace->most_rows, allowance->entries);

	if (pace->row_us > 0)
		rows = Min(rows, (double) step_us / pace->row_us);
	return Max(1, (int64) rows);
}

static bool
has_room_for_letters(const QueryDef *def)
{
	ListCell *cell;

	foreach (cell, def->sources)
	{
		const LiveStream *live = live_stream_find(lfirst_oid(cell));

		if (live && live->dead_letters >= settings.max_dead_letters)
			return false;
	}
	return true;
}

Release
release_plan(LiveStream *live, LiveQuery *query, const Allowance *allowance, Guard *guard)
{
	ReleasePace *pace = &query->release;
	const QueryDef *def = query->def;
	int64 others_wait_us = engine_others_can_wait_us(this_worker.engine, live->flow);
	Release release = {.streak = &pace->streak, .search_us = SEARCH_US};

	if (crash_watch_culprit_in(&pace->crash_watch, def->function) != 0)
	{
		if (backoff_fail_crashed(live, def->id))
			crash_watch_forget(&pace->crash_watch, def->function);
		return release;
	}
	if (def->failure || !has_room_for_letters(def))
		return release;
	if (pace->most_rows == 0)
		pace->most_rows = FIRST_STEP_ROWS;
	release.most_rows = rows_for(pace, allowance);
	statement_rows_hidden = stragglers_counted = 0;
	if (pace->blame.rows > 0)
	{
		release.most_rows = pace->blame.rows;
		release.blame_state = pstrdup(unpack_sql_state(pace->blame.sqlerrcode));
		release.blame_message = pace->blame.message;
		guard->timeout_us = Max(guard->timeout_us, OWN_WORK_TIMEOUT_US);
		return release;
	}
	guard->timeout_us = live->def->qos.batch_timeout_us;
	guard->lock_wait_us = Min(guard->lock_wait_us, guard->timeout_us / 2);
	if (release.most_rows > 1 && others_wait_us != TIME_NEVER)
		guard->cpu_limit_us = Max(others_wait_us, LEAST_CPU_LIMIT_US);
	crash_watch_enter(&pace->crash_watch, def->function, def->id, release.most_rows);
	return release;
}

static void
count(const LiveQuery *query, const Release *release)
{
	const QueryAttempt *attempt = &release->attempt;
	LiveStream *live = live_stream_find(release->stream);
	QueryCounters counters = {.rows_out = attempt->rows_out,
							  .errors = bms_num_members(attempt->failed),
							  .hidden = Min(statement_rows_hidden, release->rows),
							  .stragglers = stragglers_counted};

	if (counters.errors > 0)
		copy_clipped(counters.last_error, sizeof(counters.last_error),
					 attempt->error ? error_text(attempt->error) : release->blame_message);
	query_counters_add(query->def->id, &counters);
	if (counters.errors == 0 || live == NULL)
		return;

	StreamSlot *slot = slot_acquire(live->stream);

	counters_add(&slot->counters, &(StreamCounters){.failed = counters.errors});
	slot_release(slot);
	event_record("dead_letters", live->stream, "%lld rows failed", (long long) counters.errors);
	live->dead_letters += counters.errors;
	if (live->dead_letters >= settings.max_dead_letters)
	{
		agenda_due_by(live, TASK_RELOAD, DT_NOBEGIN);
		live_stream_update_readiness(live);
	}
}

void
release_committed(LiveQuery *query, const Release *release, TimestampTz started, bool finished)
{
	ReleasePace *pace = &query->release;
	int64 step_us = Max(1, clock_now() - started);

	if (release->rows == 0)
		return;
	count(query, release);
	crash_watch_survived(&pace->crash_watch, query->def->function, release->rows, !finished);
	pace->row_us = (double) step_us / (double) release->rows;
	pace->quickest_us = pace->quickest_us > 0 ? Min(pace->quickest_us, step_us) : step_us;
	pace->blame.rows = Max(0, pace->blame.rows - release->rows);
	pace->lone_row_timeouts = 0;
	if (release->rows >= pace->most_rows)
		pace->most_rows = Min(LARGEST_STEP_ROWS,
							  pace->most_rows + (release->attempt.failed ? 1 + pace->most_rows / 8
																		 : pace->most_rows));
}

static void
blame(ReleasePace *pace, int64 rows, int sqlerrcode, const char *message)
{
	pace->blame = (Blame){.rows = rows, .sqlerrcode = sqlerrcode};
	copy_clipped(pace->blame.message, sizeof(pace->blame.message), message);
}

static int64
after_error(LiveStream *live, LiveQuery *query, const Release *release, const Guard *guard)
{
	ReleasePace *pace = &query->release;
	const ErrorData *error = guard->error;
	int doublings = Min(query->upkeep_failures, 12);
	bool stream_full = guard_met_full_stream(guard);
	bool costly = guard_was_too_costly(guard);

	if (!stream_full)
		backoff_count_error(query, error);
	if (stream_full || error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE)
		return Min(FIRST_WAIT_US << doublings, LONGEST_LOCK_WAIT_US) + guard->lock_wait_us;

	if (costly || !error_is_transient(error))
		pace->most_rows = Max(1, Min(release->rows, release->most_rows) / NARROWING);
	if (guard->timed_out && guard->in_commit)
		blame(pace, release->rows, ERRCODE_TRANSACTION_RESOLUTION_UNKNOWN, UNKNOWN_COMMIT_MESSAGE);
	else if (release->indivisible && costly && ++pace->lone_row_timeouts >= LONE_ROW_TIMEOUTS)
		blame(pace, release->rows, ERRCODE_QUERY_CANCELED, COSTLY_ROW_MESSAGE);
	else if (release->indivisible && !error_is_transient(error))
		blame(pace, release->rows, error->sqlerrcode, error_text(error));

	event_record(guard->timed_out ? "timeout" : "rolled_back", live->stream,
				 "query \"%s\" was rolled back with SQLSTATE %s", query->def->name,
				 error_sqlstate(error));
	guard_log(guard, psprintf("run query \"%s\" on the rows that it held", query->def->name));
	return guard->timed_out ? guard->timeout_us << Min(doublings, 3)
							: Min((10 * FIRST_WAIT_US) << doublings, LONGEST_FAULT_WAIT_US);
}

int64
release_rolled_back(LiveStream *live, LiveQuery *query, const Release *release, const Guard *guard)
{
	int64 rows = Min(release->rows, release->most_rows);

	if (guard->error)
		return after_error(live, query, release, guard);
	if (release->attempt.broken && !guard->over_cpu_limit)
		backoff_broken(live, query, release->attempt.error);
	else
		query->release.most_rows = Max(1, rows / (guard->over_cpu_limit ? NARROWING : 4));
	return FIRST_WAIT_US;
}
