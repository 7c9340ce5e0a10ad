/*
 * lifecycle.c
 *		How a worker starts, and how it ends when it is told to.
 *
 * The postmaster restarts a worker that exits with 1, as after pg_terminate_backend()
 * or a crash of the server, and forgets one that exits with 0.  Several may be started
 * for one place; the first to claim its slot stays.
 */
#include "postgres.h"

#include <signal.h>

#include "access/xact.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_database.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/lock.h"
#include "storage/procarray.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "base/extension.h"
#include "catalog/access.h"
#include "catalog/stream_catalog.h"
#include "shmem/commit_note.h"
#include "shmem/shared.h"
#include "shmem/slot.h"
#include "shmem/waitlist.h"
#include "shmem/worker_start.h"
#include "worker/guard.h"
#include "worker/lifecycle.h"
#include "worker/live_stream.h"
#include "worker/saved_counters.h"
#include "worker/worker.h"

#define RESTART_WAIT_MS 3000

static volatile sig_atomic_t terminated;
static bool connected;
static object_access_hook_type next_object_access_hook;

static void
on_sigterm(SIGNAL_ARGS)
{
	terminated = true;
	die(postgres_signal_arg);
}

static bool
note_stubborn_stream(void)
{
	StreamSlot *slot = slot_find(guard_stubborn_stream(), true);

	if (slot == NULL)
		return false;
	slot->ignored_cancel = true;
	slot_release(slot);
	return true;
}

/* The next worker must know that a rewritten table's rows come before those in the queue. */
static void
note_unknown_queues(void)
{
	ListCell *cell;

	foreach (cell, live_streams())
	{
		const LiveStream *live = lfirst(cell);
		StreamSlot *slot = live->queue_unknown ? slot_find(live->stream, true) : NULL;

		if (slot == NULL)
			continue;
		slot->notes |= NOTE_REWRITTEN;
		slot_release(slot);
	}
}

/* Registered before connecting, so it runs after any transaction has been aborted. */
static void
on_exit_unplanned(int code, Datum argument)
{
	bool stubborn;

	/* The database is gone or closed, and a restart would only fail again. */
	if (!connected && !terminated && code != 0)
		proc_exit(0);
	if (this_worker.slot == NULL)
		return;

	LWLockReleaseAll();
	stubborn = note_stubborn_stream();
	note_unknown_queues();
	saved_counters_save();
	worker_release_slot(TimestampTzPlusMilliseconds(clock_now(), RESTART_WAIT_MS));

	/* The other streams have waited long enough, and a restart takes a second. */
	if (stubborn && worker_register(MyDatabaseId, (WorkerArguments){.number = this_worker.number}))
		proc_exit(0);
}

/* Runs after on_exit_unplanned(), with the code that it chose. */
static void
on_exit_pass_slot_on(int code, Datum ticket)
{
	if (code == 0 && waitlist_take_over(DatumGetUInt64(ticket)))
		proc_exit(1);
}

/* DROP, ALTER and CREATE DATABASE lock it, and then wait five seconds for others to leave. */
void
worker_yield_database(void)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, InvalidOid, DatabaseRelationId, MyDatabaseId, 0);
	if (LockAcquire(&tag, RowExclusiveLock, true, true) == LOCKACQUIRE_NOT_AVAIL)
		proc_exit(1);
	LockRelease(&tag, RowExclusiveLock, true);
}

/* A worker yields only between batches, and a batch may be allowed more than five seconds. */
static void
on_object_access(ObjectAccessType access, Oid catalog, Oid object, int part, void *argument)
{
	ListCell *cell;

	if (next_object_access_hook)
		next_object_access_hook(access, catalog, object, part, argument);
	if (access != OAT_DROP || catalog != DatabaseRelationId || object == MyDatabaseId)
		return;
	foreach (cell, worker_pids(object))
		if (BackendPidGetProc(lfirst_int(cell)) != NULL)
			(void) kill(lfirst_int(cell), SIGTERM);
}

void
worker_install_drop_hook(void)
{
	next_object_access_hook = object_access_hook;
	object_access_hook = on_object_access;
}

/* Overrides the server's and the database's defaults.  A name that a version lacks is skipped. */
static void
fix_settings(void)
{
	static const char *const fixed[][2] = {
		{"search_path", "pg_catalog, pg_temp"},
		{"synchronous_commit", "off"},
		{"default_transaction_isolation", "read committed"},
		{"default_transaction_read_only", "off"},
		{"session_replication_role", "origin"},
		{"row_security", "on"},
		{"exit_on_error", "off"},
		{"jit", "off"},
		{"max_parallel_workers_per_gather", "0"},
		{"lock_timeout", "0"},
		{"transaction_timeout", "0"},
	};

	for (size_t i = 0; i < lengthof(fixed); i++)
		if (GetConfigOption(fixed[i][0], true, false))
			SetConfigOption(fixed[i][0], fixed[i][1], PGC_SUSET, PGC_S_OVERRIDE);

	/* Payloads and serialized states would be converted to it. */
	SetConfigOption("client_encoding", GetDatabaseEncodingName(), PGC_SUSET, PGC_S_OVERRIDE);
}

static bool
has_streams(void)
{
	bool any;

	StartTransactionCommand();
	any = OidIsValid(extension_relation("stream")) && stream_catalog_oids() != NIL;
	CommitTransactionCommand();
	return any;
}

static bool
claim_slot(WorkerSlot *slot)
{
	bool claimed;

	SpinLockAcquire(&slot->mutex);
	claimed = slot->status.pid == 0;
	if (claimed)
	{
		slot->status.pid = MyProcPid;
		slot->status.no_slot = false;
		slot->latch = MyLatch;
		this_worker.slot = slot;
	}
	SpinLockRelease(&slot->mutex);
	return claimed;
}

void
worker_begin(Oid database, WorkerArguments arguments)
{
	WorkerPlace place = {database, arguments.number};

	if (IsBinaryUpgrade)
		proc_exit(0);
	arguments.probe |= waitlist_taken_over(arguments.ticket, &place);
	in_dsqos_worker = true;
	this_worker.number = place.number;

	before_shmem_exit(on_exit_pass_slot_on, UInt64GetDatum(arguments.ticket));
	before_shmem_exit(on_exit_unplanned, 0);
	pqsignal(SIGTERM, on_sigterm);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnectionByOid(place.database, InvalidOid, 0);
	connected = true;

	fix_settings();
	pgstat_report_appname("dsqos worker");
	if ((arguments.probe && !has_streams()) || !claim_slot(worker_slot(place.number)))
		proc_exit(0);
	waitlist_remove(place);
	shared_note_first_xid();
	guard_install();
}
