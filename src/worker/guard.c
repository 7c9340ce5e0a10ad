/*
 * guard.c
 *		Runs a piece of the worker's work in a transaction that cannot take it down.
 *
 * PL/pgSQL can catch a cancel, so the timer goes on cancelling.  If that does not
 * help either, it ends the process cleanly, and the postmaster starts another.
 */
#include "postgres.h"

#include <signal.h>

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
#include "worker/guard.h"
#include "worker/worker.h"

#define CANCEL_EVERY_MS 20
#define CANCELS_BEFORE_EXIT 20
#define OWN_WORK_TIMEOUT_US (30 * USECS_PER_SEC)

static TimeoutId timer;
static volatile sig_atomic_t cancels;
static Oid guarded_stream;
static Oid known_catalog;

static void
on_timeout(void)
{
	if (++cancels > CANCELS_BEFORE_EXIT)
		ProcDiePending = true;
	QueryCancelPending = true;
	InterruptPending = true;
	SetLatch(MyLatch);
}

void
guard_install(void)
{
	timer = RegisterTimeout(USER_TIMEOUT, on_timeout);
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

static void
stop_timer(void)
{
	disable_timeout(timer, false);
	QueryCancelPending = false;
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

	SetCurrentStatementStartTimestamp();
	LockTimeout = (int) Max(1, guard->lock_wait_us / 1000);
	enable_timeout_every(timer, GetCurrentStatementStartTimestamp() + guard->timeout_us,
						 CANCEL_EVERY_MS);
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
	stop_timer();
	if (commit)
	{
		PopActiveSnapshot();
		CommitTransactionCommand();
	}
	else
		AbortCurrentTransaction();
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
	guarded_stream = guard->stream;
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

	guard->timed_out = cancels > 0 && guard->error != NULL;
	if (guard->timed_out)
		guard->error->message =
			psprintf("cancelled after batch_timeout of %.0f ms", (double) guard->timeout_us / 1000);
	return committed;
}

void
guard_log(const Guard *guard, const char *doing)
{
	ereport(LOG, errcode(guard->error->sqlerrcode),
			errmsg("dsqos could not %s, and will try again: %s", doing, error_text(guard->error)),
			OidIsValid(guard->stream) ? errdetail("The stream's OID is %u.", guard->stream) : 0);
}
