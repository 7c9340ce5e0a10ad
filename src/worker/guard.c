/*
 * guard.c
 *		Runs a piece of the worker's work in a transaction that cannot take it down.
 *
 * PL/pgSQL can catch a cancel, so the timer goes on cancelling.  If that does not
 * help either, it ends the process cleanly, and the postmaster starts another.
 *
 * A commit may wait for a foreign server, so it is timed too, but only while it can still be
 * rolled back.  Later, a cancel would end the wait for a synchronous standby.
 */
#include "postgres.h"

#include <signal.h>
#include <time.h>

#include "access/xact.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "storage/proc.h"
#include "utils/snapmgr.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "base/extension.h"
#include "base/subtransaction.h"
#include "catalog/access.h"
#include "stream/arrivals.h"
#include "worker/guard.h"
#include "worker/worker.h"

#define CANCEL_EVERY_MS 20
#define CANCELS_BEFORE_EXIT 20
#define CHECK_CPU_EVERY_MS 4

/* A cancelled commit leaves a foreign server's outcome unknown, so it is never hurried. */
#define SHORTEST_COMMIT_TIMEOUT_US INT64CONST(500000)

static TimeoutId timer;
static TimeoutId cpu_timer;
static volatile sig_atomic_t cancels;
static volatile sig_atomic_t cancelled_for_cpu;
static volatile int64 cancel_at_cpu_us;
static Oid guarded_stream;
static Oid known_catalog;

int64
guard_cpu_us(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * USECS_PER_SEC + used.tv_nsec / 1000;
}

static void
cancel(void)
{
	QueryCancelPending = true;
	InterruptPending = true;
	SetLatch(MyLatch);
}

/* A cancel that is still pending has not been ignored: copying a huge value checks for none. */
static void
on_timeout(void)
{
	if ((cancels == 0 || !QueryCancelPending) && ++cancels > CANCELS_BEFORE_EXIT)
		ProcDiePending = true;
	cancel();
}

static void
on_cpu_timer(void)
{
	if (cancelled_for_cpu || guard_cpu_us() < cancel_at_cpu_us)
		return;
	cancelled_for_cpu = true;
	cancel();
}

static void
stop_timer(void)
{
	disable_timeout(timer, false);
	disable_timeout(cpu_timer, false);
	QueryCancelPending = false;
}

/* Callbacks run newest first, so this follows that of a wrapper which a query has loaded. */
static void
on_transaction_event(XactEvent event, void *argument)
{
	if (event == XACT_EVENT_PRE_COMMIT)
		stop_timer();
}

void
guard_install(void)
{
	timer = RegisterTimeout(USER_TIMEOUT, on_timeout);
	cpu_timer = RegisterTimeout(USER_TIMEOUT, on_cpu_timer);
	RegisterXactCallback(on_transaction_event, NULL);
}

void
guard_restart_timer(int64 timeout_us)
{
	stop_timer();
	cancels = 0;
	SetCurrentStatementStartTimestamp();
	enable_timeout_every(timer, GetCurrentStatementStartTimestamp() + timeout_us, CANCEL_EVERY_MS);
}

Oid
guard_stubborn_stream(void)
{
	return cancels > CANCELS_BEFORE_EXIT ? guarded_stream : InvalidOid;
}

Guard
guard_for(Oid stream)
{
	return (Guard){
		.stream = stream, .timeout_us = OWN_WORK_TIMEOUT_US, .lock_wait_us = BRIEF_LOCK_WAIT_US};
}

/* The worker caches the OIDs of the extension's objects, so it exits when they are dropped. */
static void
check_extension(void)
{
	Oid catalog = extension_relation("stream");

	if (!OidIsValid(catalog) || (OidIsValid(known_catalog) && catalog != known_catalog))
	{
		stop_timer();
		AbortOutOfAnyTransaction();
		worker_leave(OidIsValid(catalog) ? LEAVE_FOR_SUCCESSOR : LEAVE_UNINSTALLED);
	}
	known_catalog = catalog;
}

static void
begin(const Guard *guard)
{
	ConstraintsSetStmt all_immediate = {.type = T_ConstraintsSetStmt};

	LockTimeout = (int) Max(1, guard->lock_wait_us / 1000);
	guard_restart_timer(guard->timeout_us);
	if (guard->cpu_limit_us > 0)
	{
		cancel_at_cpu_us = guard_cpu_us() + guard->cpu_limit_us;
		enable_timeout_every(cpu_timer, GetCurrentStatementStartTimestamp() + guard->cpu_limit_us,
							 CHECK_CPU_EVERY_MS);
	}
	StartTransactionCommand();
	check_extension();
	PushActiveSnapshot(GetTransactionSnapshot());

	/* A deferred trigger would otherwise run at commit, with the worker's rights. */
	AfterTriggerSetState(&all_immediate);
}

static bool
run(Guard *guard, bool (*work)(void *), void *argument)
{
	MemoryContext caller = CurrentMemoryContext;
	bool commit;

	begin(guard);
	MemoryContextSwitchTo(caller);
	commit = work(argument);
	disable_timeout(cpu_timer, false);

	/* A query that caught the cancel may have left out some of its effects. */
	if (cancelled_for_cpu && !QueryCancelPending)
		commit = false;
	else
		cancelled_for_cpu = false;

	if (commit)
	{
		guard->in_commit = true;
		guard_restart_timer(Max(guard->timeout_us, SHORTEST_COMMIT_TIMEOUT_US));
		PopActiveSnapshot();
		CommitTransactionCommand();
	}
	else
	{
		stop_timer();
		AbortCurrentTransaction();
	}
	return commit;
}

bool
guard_run(Guard *guard, bool (*work)(void *), void *argument)
{
	MemoryContext caller = CurrentMemoryContext;
	volatile bool committed = false;

	Assert(!IsTransactionOrTransactionBlock());
	Assert(guard->timeout_us > 0);
	guard->error = NULL;
	guard->in_commit = false;
	guarded_stream = guard->stream;
	cancelled_for_cpu = false;
	cancels = 0;
	PG_TRY();
	{
		committed = run(guard, work, argument);
	}
	PG_CATCH();
	{
		HOLD_INTERRUPTS();
		stop_timer();
		MemoryContextSwitchTo(caller);
		guard->error = CopyErrorData();
		FlushErrorState();
		AbortOutOfAnyTransaction();
		RESUME_INTERRUPTS();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);

	guard->over_cpu_limit = cancelled_for_cpu && (cancels == 0 || guard->error == NULL);
	if (guard->over_cpu_limit)
		guard->error = NULL;
	guard->timed_out = cancels > 0 && guard->error != NULL;
	if (guard->timed_out)
		guard->error->message =
			psprintf("cancelled after batch_timeout of %.0f ms", (double) guard->timeout_us / 1000);
	return committed;
}

/* temp_file_limit has the same code, but names no table. */
bool
guard_met_full_stream(const Guard *guard)
{
	return guard->error->sqlerrcode == ERRCODE_STREAM_FULL && guard->error->table_name != NULL;
}

bool
guard_was_too_costly(const Guard *guard)
{
	return guard->timed_out || guard->error->sqlerrcode == ERRCODE_CONFIGURATION_LIMIT_EXCEEDED ||
		   guard->error->sqlerrcode == ERRCODE_OUT_OF_MEMORY;
}

void
guard_log(const Guard *guard, const char *doing)
{
	ereport(LOG, errcode(guard->error->sqlerrcode),
			errmsg("dsqos could not %s, and will try again: %s", doing, error_text(guard->error)),
			OidIsValid(guard->stream) ? errdetail("The stream's OID is %u.", guard->stream) : 0);
}
