/*
 * batch_run.c
 *		The batch transaction: take, sieve, run each query, commit, account.
 *
 * Nothing shared changes until the commit, and no interrupt is taken between the
 * commit and the accounting.  So a worker that is terminated at any point leaves the
 * queue and the counters true to the table.
 *
 * Queries run without subtransactions, so that a batch takes one transaction ID.  If one fails,
 * the transaction is repeated with them, on the same rows and with the same draws.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "common/pg_prng.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "base/locks.h"
#include "base/settings.h"
#include "base/subtransaction.h"
#include "catalog/store.h"
#include "query/query.h"
#include "shmem/commit_note.h"
#include "shmem/events.h"
#include "shmem/pipeline.h"
#include "shmem/query_counters.h"
#include "stream/sample.h"
#include "stream/take.h"
#include "worker/agenda.h"
#include "worker/backoff.h"
#include "worker/batch_run.h"
#include "worker/news.h"
#include "worker/open_stream.h"
#include "worker/query_upkeep.h"
#include "worker/status.h"
#include "worker/tasks.h"
#include "worker/watermarks.h"
#include "worker/worker.h"

/* A batch is never rolled back for using less than this many times the expected CPU. */
#define TOLERATED_OVERRUN 2.5

#define LONE_ROW_REMEMBERED_US (10 * USECS_PER_SEC)

typedef enum Outcome
{
	OUTCOME_DONE,
	OUTCOME_STALE,
	OUTCOME_LOCKED,
	OUTCOME_BROKEN,
	OUTCOME_TOO_MANY_FAULTS
} Outcome;

typedef struct BatchRun
{
	LiveStream *live;
	const Decision *decision;
	TimestampTz give_up_at; /* on the search for failing rows, in all its queries */
	uint64 seed;
	bool repeated;
	Outcome outcome;
	int64 most_rows;
	int64 rows; /* 0 before the take, most_rows during it, and then those taken */
	Take take;
	Sieve *sieve;
	KeyPlace dedup_place;

	LiveQuery *query;     /* the one running, or the one that ended the batch */
	QueryAttempt attempt; /* and how it went */

	QueryCounters *counters; /* for each query */
	Bitmapset *failed_rows;
	int64 dead_letters;
	List *feeds;
} BatchRun;

/* Twice longest_us is half of the tightest deadline among the other streams. */
static int64
time_for_search_us(const Decision *decision)
{
	int64 wanted_us = Max(SEARCH_US, 3 * decision->expected_us);

	return Min(wanted_us, 2 * decision->longest_us);
}

/*
 * Rows can cost far more than those before them, as when they meet a join's most common key.
 * Such a batch is given up before it makes other streams late.  That gains nothing where one
 * row alone takes as long, so the limit stays above a recent lone_row_cpu_us.
 */
static int64
cpu_limit_us(const BatchRun *run, TimestampTz now)
{
	const LiveStream *live = run->live;
	int64 limit_us = engine_others_can_wait_us(this_worker.engine, live->flow);
	int64 usual_us = run->decision->expected_us;

	if (run->most_rows == 1 || live->backoff.blame.rows > 0 || limit_us == TIME_NEVER)
		return 0;
	if (now < live->lone_row_at + LONE_ROW_REMEMBERED_US && live->lone_row_cpu_us > limit_us)
		usual_us = Max(usual_us, live->lone_row_cpu_us);
	return Max(Max(limit_us, LEAST_CPU_LIMIT_US), (int64) (TOLERATED_OVERRUN * (double) usual_us));
}

static void
note_lone_row(LiveStream *live, int64 cpu_us, TimestampTz now)
{
	if (cpu_us < live->lone_row_cpu_us && now < live->lone_row_at + LONE_ROW_REMEMBERED_US)
		return;
	live->lone_row_cpu_us = cpu_us;
	live->lone_row_at = now;
}

/* Taking a blamed row and writing its dead letter must not run out of batch_timeout again. */
static void
time_next_step(const LiveStream *live, bool runs_query)
{
	if (live->backoff.blame.rows > 0)
		guard_restart_timer(runs_query ? live->def->qos.batch_timeout_us
									   : Max(live->def->qos.batch_timeout_us, OWN_WORK_TIMEOUT_US));
}

/* New draws would give a failing row a second chance to be shed, and its weight would be wrong. */
static bool
may_start_over(const BatchRun *run)
{
	return !run->repeated && sieve_is_repeatable(run->sieve);
}

static void
attempt_query(BatchRun *run)
{
	const QueryDef *def = run->query->def;
	const Blame *blame = &run->live->backoff.blame;
	QueryAttempt *attempt = &run->attempt;

	Assert(batches_are_locked(def->sources));
	*attempt = (QueryAttempt){.def = def,
							  .batch = run->sieve->batch,
							  .streak = &run->query->streak,
							  .give_up_at = run->give_up_at,
							  .may_start_over = may_start_over(run)};
	time_next_step(run->live, !def->failure && !run->query->blamed);
	if (def->failure)
		failing_rows_set_aside(attempt, def->failure_state, def->failure);
	else if (run->query->blamed && blame->rows > 0)
		failing_rows_set_aside(attempt, pstrdup(unpack_sql_state(blame->sqlerrcode)),
							   blame->message);
	else
	{
		crash_watch_enter(&run->live->crash_watch, run->live->stream, def->id, run->take.taken);
		failing_rows_isolate(attempt);
		crash_watch_leave();
	}
}

static bool
run_query(BatchRun *run, QueryCounters *counters)
{
	TimestampTz started = clock_now();
	QueryAttempt *attempt = &run->attempt;
	int64 rows = run->sieve->batch->nrows;
	int64 stored_before = store_rows_written;

	query_count_begin();
	attempt_query(run);
	run->query->stored_per_row = (double) (store_rows_written - stored_before) / (double) rows;
	if (attempt->settled < rows || attempt->broken)
	{
		run->outcome = attempt->broken ? OUTCOME_BROKEN : OUTCOME_TOO_MANY_FAULTS;
		return false;
	}

	*counters = query_count_end(rows, attempt->rows_out);
	counters->errors = bms_num_members(attempt->failed);
	counters->recent_us = (double) (clock_now() - started);
	counters->recent_rows = (double) rows;
	if (attempt->error && attempt->failed)
		copy_clipped(counters->last_error, sizeof(counters->last_error),
					 error_text(attempt->error));
	else if (run->query->blamed)
		copy_clipped(counters->last_error, sizeof(counters->last_error),
					 run->live->backoff.blame.message);
	run->dead_letters += counters->errors;
	run->failed_rows = bms_add_members(run->failed_rows, attempt->failed);
	return true;
}

static bool
run_queries(BatchRun *run)
{
	const Batch *batch = run->sieve->batch;
	ListCell *cell;

	if (batch->nrows > 0)
		run->counters = palloc0(sizeof(QueryCounters) * list_length(run->live->queries));
	foreach (cell, run->live->queries)
	{
		run->query = lfirst(cell);
		if (batch->nrows > 0 && !run_query(run, &run->counters[foreach_current_index(cell)]))
			return false;

		/* At once, because the next query may read this one's view. */
		query_note_taken(run->query->def, batch, run->attempt.failed);
	}
	run->query = NULL;
	return true;
}

/* Chains are learned from what was written, so one through a trigger or a function counts too. */
static List *
streams_fed(void)
{
	List *feeds = NIL;
	ListCell *cell;

	foreach (cell, commit_notes_pending())
	{
		CommitNote *note = lfirst(cell);
		Feed feed = {note->stream, note->added.rows};

		if (feed.rows > 0)
			feeds = lappend(feeds, memcpy(palloc(sizeof(feed)), &feed, sizeof(feed)));
	}
	return feeds;
}

static bool
needs_whole_keys(const LiveStream *live)
{
	ListCell *cell;

	foreach (cell, live->queries)
		if (query_needs_whole_keys(((LiveQuery *) lfirst(cell))->def))
			return true;
	return false;
}

static bool
transaction(void *argument)
{
	BatchRun *run = argument;
	LiveStream *live = run->live;
	bool stale;
	Relation stream = open_stream(live, &stale);
	StreamSlot *slot = slot_acquire(live->stream);
	RunQueue queue = slot->queue;
	Watermark watermark = slot->watermark;

	slot_release(slot);
	if (stream == NULL)
	{
		run->outcome = stale ? OUTCOME_STALE : OUTCOME_LOCKED;
		return false;
	}

	update_filter_begin(&live->filter, stream, &live->def->update, run->decision->frequency);
	run->sieve = sieve_create(stream, live->def, live->filter, &live->shedder, run->decision,
							  live->due_from, live->backoff.blame.unsieved, run->seed);
	if (stream_has_own_time(live->def))
		run->sieve->timekeeper = timekeeper_begin(stream, live->def, &watermark);
	run->sieve->whole_keys = needs_whole_keys(live);
	time_next_step(live, false);
	run->rows = run->most_rows;
	run->take = take_rows(stream, &queue, run->most_rows, run->sieve, &live->space);
	run->dedup_place = live->dedup_place;
	sieve_end(run->sieve, &run->dedup_place);
	run->rows = run->take.taken + run->take.missing;
	if (!run_queries(run))
		return false;
	if (run->sieve->timekeeper)
		timekeeper_end(run->sieve->timekeeper, live->stream,
					   run->take.cut ? run->take.rest.at : DT_NOEND);

	/* After a rollback, the sample may have been the cause. */
	if (run->sieve->batch->nrows > 0 && settings.monitor && live->backoff.in_a_row == 0 &&
		live->backoff.blame.rows == 0)
		sample_batch(run->sieve->batch, live_stream_count(), clock_now());
	run->feeds = streams_fed();
	table_close(stream, NoLock);
	return true;
}

/* Returns how many rows were late. */
static int64
record_latency(const BatchRun *run, StreamSlot *slot, TimestampTz now)
{
	int64 late = 0;
	ListCell *cell;

	foreach (cell, run->sieve->arrivals)
	{
		Arrival *arrival = lfirst(cell);
		int64 latency_us = Max(0, now - Max(arrival->at, run->live->due_from));

		latency_add(&slot->latency, latency_us, arrival->rows);
		if (latency_us > run->live->def->qos.deadline_us)
			late += arrival->rows;
	}
	return late;
}

/* The slot comes last, because flush returns as soon as its queue has moved. */
static int64
publish(BatchRun *run, BatchReport *report)
{
	LiveStream *live = run->live;
	StreamCounters *counts = &run->sieve->counts;
	const Timekeeper *timekeeper = run->sieve->timekeeper;
	StreamSlot *slot;
	ListCell *cell;
	int64 backlog;

	Assert(!IsTransactionOrTransactionBlock());
	foreach (cell, live->queries)
		if (run->counters)
			query_counters_add(((LiveQuery *) lfirst(cell))->def->id,
							   &run->counters[foreach_current_index(cell)]);

	if (report->processed > 0)
		pipeline_record(live->stream, live->version, report, run->feeds);

	worker_note_commit();

	slot = slot_acquire(live->stream);
	take_commit(&run->take, slot);
	report->late = record_latency(run, slot, report->ended_us);
	counts->missed = report->late + counts->expired;
	counts->failed = bms_num_members(run->failed_rows);
	counts->future = timekeeper ? timekeeper->future_rows : 0;
	if (counts->future > 0)
		slot->future_at = report->ended_us;
	counters_add(&slot->counters, counts);
	watermarks_after_batch(live, slot, timekeeper ? &timekeeper->watermark : NULL,
						   report->ended_us);
	slot->ignored_cancel = false;
	live_stream_publish(live, slot);
	foreach (cell, run->feeds)
		slot_add_feed(slot, ((Feed *) lfirst(cell))->stream);
	backlog = slot->backlog;
	slot_release(slot);
	return backlog;
}

static void
report_to_engine(const BatchRun *run, const BatchReport *report)
{
	ListCell *cell;

	foreach (cell, run->feeds)
	{
		Feed *feed = lfirst(cell);
		LiveStream *downstream = live_stream_find(feed->stream);

		if (downstream && downstream->flow)
			engine_fed(this_worker.engine, run->live->flow, downstream->flow, feed->rows);
	}
	engine_done(this_worker.engine, run->live->flow, report);
	status_publish_cost(run->live, report->ended_us);
}

static void
after_commit(BatchRun *run, TimestampTz started, int64 pages)
{
	LiveStream *live = run->live;
	const StreamCounters *counts = &run->sieve->counts;
	BatchReport report = {.started_us = started,
						  .ended_us = clock_now(),
						  .taken = run->take.taken + run->take.missing,
						  .expired = counts->expired,
						  .filtered = counts->filtered,
						  .shed = counts->shed,
						  .processed = counts->processed,
						  .spared = run->sieve->spared};
	bool stalled = run->take.locked && report.taken == 0;
	int64 backlog;

	if (!stalled)
		backoff_clear(live, report.taken, run->dead_letters == 0);
	live->dead_letters += run->dead_letters;
	live->dedup_place = run->dedup_place;
	backlog = publish(run, &report);
	crash_watch_survived(&live->crash_watch, live->stream, report.taken, backlog);

	if (report.taken > 0)
		report_to_engine(run, &report);
	else
		news_redescribe(live);
	if (stalled)
		backoff_locked(live, "another transaction has locked or is changing its next row");
	if (run->take.missing > 0)
		news_look_at(live->stream);
	if (run->dead_letters > 0)
		event_record("dead_letters", live->stream, "%lld rows failed", (long long) counts->failed);
	if (run->sieve->keep_if_error)
		event_record("keep_if_failed", live->stream, "rows were kept because keep_if failed: %s",
					 run->sieve->keep_if_error);
	if (live->dead_letters >= settings.max_dead_letters)
	{
		/* reload_stream() counts the dead letters afresh, and sets STREAM_IS_CLOGGED. */
		agenda_due_by(live, TASK_RELOAD, DT_NOBEGIN);
		live_stream_update_readiness(live);
	}
	query_upkeep_after_batch(live, report.ended_us);
	tasks_after_batch(live, pages, backlog, report.ended_us);
}

static void
after_rollback(const BatchRun *run, const Guard *guard)
{
	LiveStream *live = run->live;
	int64 rows = run->rows;

	if (guard->over_cpu_limit)
	{
		if (run->query)
			engine_overran(this_worker.engine, live->flow, run->sieve->batch->nrows,
						   guard->cpu_limit_us);
		backoff_too_large(live, rows);
	}
	else if (guard->error)
		backoff_error(live, guard, run->query, rows);
	else if (run->outcome == OUTCOME_LOCKED)
		backoff_locked(live, "another transaction has locked the stream, or a stream that it joins "
							 "is locked or changing workers");
	else if (run->outcome == OUTCOME_BROKEN)
		backoff_broken(live, run->query, run->attempt.error);
	else if (run->outcome == OUTCOME_TOO_MANY_FAULTS)
		live->backoff.most_rows =
			Max(1, Max(rows / 8, rows * run->attempt.settled / run->sieve->batch->nrows / 2));
	news_look_at(live->stream);
}

static bool
try_transaction(BatchRun *run, Guard *guard)
{
	bool committed = guard_run(guard, transaction, run);

	crash_watch_leave();
	update_filter_end(run->live->filter, committed);
	return committed;
}

/* A row that failed in the first try must not count twice towards marking its query failed. */
static void
forget_streaks(const LiveStream *live)
{
	ListCell *cell;

	foreach (cell, live->queries)
		((LiveQuery *) lfirst(cell))->streak.rows = 0;
}

/* The other streams have waited since the first try began. */
static BatchRun
second_try(const BatchRun *first, TimestampTz first_began, TimestampTz now)
{
	return (BatchRun){.live = first->live,
					  .decision = first->decision,
					  .give_up_at = Min(now + time_for_search_us(first->decision),
										first_began + 2 * first->decision->longest_us),
					  .seed = first->seed,
					  .repeated = true,
					  .most_rows = first->most_rows};
}

void
batch_run(const Decision *decision)
{
	LiveStream *live = flow_owner(decision->flow);
	Guard guard = backoff_guard(live);
	int64 dead_pages = space_dead_pages(&live->space);
	TimestampTz started = clock_now();
	BatchRun run = {
		.live = live, .decision = decision, .seed = pg_prng_uint64(&pg_global_prng_state)};
	int32 culprit = crash_watch_culprit(&live->crash_watch, live->stream);

	if (culprit != 0)
	{
		backoff_fatal(live, culprit);
		news_look_at(live->stream);
		return;
	}

	query_upkeep_pay(live, decision);

	TimestampTz began = clock_now();

	run.give_up_at = began + time_for_search_us(decision);
	run.most_rows = Min(decision->rows, backoff_most_rows(live));
	guard.cpu_limit_us = cpu_limit_us(&run, started);

	bool narrowed_to_one = run.most_rows == 1 && live->backoff.most_rows > 0;
	int64 cpu_before_us = narrowed_to_one ? guard_cpu_us() : 0;
	bool committed = try_transaction(&run, &guard);

	if (!guard.timed_out && failing_rows_start_over(&run.attempt, guard.error))
	{
		TimestampTz now = clock_now();

		/* The first try says nothing of what a row costs. */
		engine_overhead(this_worker.engine, now - began);
		started += now - began;
		forget_streaks(live);
		run = second_try(&run, began, now);
		committed = try_transaction(&run, &guard);
	}
	if (committed && narrowed_to_one)
		note_lone_row(live, guard_cpu_us() - cpu_before_us, started);
	if (committed)
		after_commit(&run, started, space_dead_pages(&live->space) - dead_pages);
	else
	{
		after_rollback(&run, &guard);
		engine_overhead(this_worker.engine, clock_now() - started);
	}
}
