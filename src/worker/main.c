/*
 * main.c
 *		The worker's loop.
 *
 * Each turn does a little of everything that is due, and at most one batch.  A wait for a
 * lock can swallow a wake-up, so the worker sleeps only after a turn with no transaction.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/pmsignal.h"
#include "storage/sinval.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "base/settings.h"
#include "shmem/prepared.h"
#include "shmem/shared.h"
#include "shmem/worker_start.h"
#include "stream/batch.h"
#include "worker/agenda.h"
#include "worker/balance.h"
#include "worker/batch_run.h"
#include "worker/channels.h"
#include "worker/cpu.h"
#include "worker/crash_watch.h"
#include "worker/dropped_databases.h"
#include "worker/guard.h"
#include "worker/lifecycle.h"
#include "worker/news.h"
#include "worker/reservations.h"
#include "worker/saved_counters.h"
#include "worker/status.h"
#include "worker/upkeep.h"
#include "worker/worker.h"

#define ROUND_US 250000
#define ROUNDS_PER_EXTENSION_CHECK 20
#define PREPARED_POLL_US 10000

/* Kept between turns: faulting a full batch's memory in again would add a tenth to its cost. */
#define TURN_KEPT_BYTES (BATCH_MAX_BYTES + BATCH_MAX_BYTES / 8)

PGDLLEXPORT void dsqos_worker_main(Datum database);

static bool
find_streams(void *argument)
{
	ListCell *cell;

	dropped_databases_free();
	foreach (cell, stream_catalog_oids())
		slot_release(slot_acquire(lfirst_oid(cell)));
	return true;
}

static bool
load_counters_and_streams(void *argument)
{
	saved_counters_load();
	return find_streams(NULL);
}

static void
start(void)
{
	EngineConfig config = settings_engine_config();
	Guard guard = guard_for(InvalidOid);

	this_worker.engine = engine_create(&config, clock_now());
	if (this_worker.engine == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	cpu_apply_settings();
	crash_watch_install();
	if (!guard_run(&guard, load_counters_and_streams, NULL))
	{
		guard_log(&guard, "list the streams");
		proc_exit(1);
	}
	news_read(true);
}

static void
reload_settings(void)
{
	EngineConfig config;
	ListCell *cell;

	ConfigReloadPending = false;
	ProcessConfigFile(PGC_SIGHUP);
	config = settings_engine_config();
	engine_configure(this_worker.engine, &config);
	cpu_apply_settings();
	foreach (cell, live_streams())
	{
		LiveStream *live = lfirst(cell);

		if (live->def && live->dead_letters > 0)
			agenda_due_by(live, TASK_RELOAD, DT_NOBEGIN);
	}
}

static void
handle_signals(void)
{
	MemoryContext context = CurrentMemoryContext;

	/* Between transactions there is nothing to cancel. */
	QueryCancelPending = false;
	CHECK_FOR_INTERRUPTS();
	if (ConfigReloadPending)
		reload_settings();
	if (catchupInterruptPending)
		ProcessCatchupInterrupt();
	MemoryContextSwitchTo(context);
}

/* lost_notes does not say which streams a failed announcement was for, so all are reread. */
static void
recover_lost_notes(void)
{
	static uint32 known;
	uint32 lost = pg_atomic_read_u32(&shared_database()->lost_notes);
	Guard guard = guard_for(InvalidOid);
	ListCell *cell;

	if (lost == known || !guard_run(&guard, find_streams, NULL))
		return;
	known = lost;
	foreach (cell, slot_streams(this_worker.number))
		slot_recover_lost_notes(lfirst_oid(cell));
}

/* What views and windows store goes by the time of day, so their upkeep is planned afresh. */
static void
follow_clock_steps(void)
{
	static TimestampTz known_epoch;
	ListCell *cell;

	if (clock_wall(0) == known_epoch)
		return;
	known_epoch = clock_wall(0);
	foreach (cell, live_streams())
		agenda_due_by(lfirst(cell), TASK_RELOAD, DT_NOBEGIN);
}

static bool
nothing(void *argument)
{
	return true;
}

static void
make_round(void)
{
	static uint64 rounds;
	Guard guard = guard_for(InvalidOid);

	worker_yield_database();
	worker_start_waiting();
	recover_lost_notes();
	follow_clock_steps();

	/* guard_run() ends the worker if the extension has been dropped. */
	if (++rounds % ROUNDS_PER_EXTENSION_CHECK == 0)
		guard_run(&guard, nothing, NULL);

	/* Autovacuum learns of the worker's writes only from these statistics. */
	pgstat_report_stat(rounds % 4 == 0);
}

/* Returns when to take the next turn, unless woken sooner. */
static TimestampTz
take_turn(TimestampTz now)
{
	static TimestampTz round_at;
	static TimestampTz tick_at;
	TimestampTz next = DT_NOEND;
	Decision decision;

	if (now >= round_at)
	{
		make_round();
		round_at = now + ROUND_US;
	}
	if (this_worker.number == 0)
	{
		prepared_resolve();
		next = channels_turn(now);
		if (prepared_any())
			next = Min(next, now + PREPARED_POLL_US);
		if (status_announce_events(now))
			next = now;
	}

	news_read(false);
	if (agenda_next_at() <= now)
	{
		upkeep_run(clock_now());
		next = now;
	}

	now = clock_now();
	reservations_turn(now);
	if (status_tick(now))
	{
		tick_at = now + (int64) settings.control_period_ms * 1000;
		balance_workers(now);
	}
	decision =
		engine_next(this_worker.engine, now, now < worker_status(this_worker.slot).hurry_until);
	if (decision.flow)
	{
		batch_run(&decision);
		return now;
	}
	next = Min(Min(next, decision.wake_us), Min(round_at, agenda_next_at()));
	return tick_at > now ? Min(next, tick_at) : next;
}

void
dsqos_worker_main(Datum database)
{
	WorkerArguments arguments;
	MemoryContext turn;

	memcpy(&arguments, MyBgworkerEntry->bgw_extra, sizeof(arguments));
	worker_begin(DatumGetObjectId(database), arguments);
	turn = AllocSetContextCreate(TopMemoryContext, "dsqos turn", TURN_KEPT_BYTES,
								 ALLOCSET_DEFAULT_INITSIZE, TURN_KEPT_BYTES);
	MemoryContextSwitchTo(turn);
	start();

	for (;;)
	{
		TimestampTz next;
		long wait_ms;

		ResetLatch(MyLatch);
		MemoryContextSwitchTo(turn);
		MemoryContextReset(turn);
		handle_signals();
		next = take_turn(clock_now());

		wait_ms = next == DT_NOBEGIN ? 0 : TimestampDifferenceMilliseconds(clock_now(), next);
		if (wait_ms > 0)
			(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, wait_ms,
							 PG_WAIT_EXTENSION);
		else if (!PostmasterIsAlive())
			proc_exit(1);
	}
}
