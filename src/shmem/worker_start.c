/*
 * worker_start.c
 *		Starts workers, and waits for them to run.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "common/pg_prng.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "base/locks.h"
#include "base/settings.h"
#include "shmem/waitlist.h"
#include "shmem/worker_slot.h"
#include "shmem/worker_start.h"

#define START_WAIT_MS 5000
#define NO_SLOT_RETRY_MS 200
#define WARNING_GAP_MS 10000

bool
worker_register(Oid database, WorkerArguments arguments)
{
	BackgroundWorker worker = {
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = 1,
		.bgw_main_arg = ObjectIdGetDatum(database),
		.bgw_library_name = "dsqos",
		.bgw_function_name = "dsqos_worker_main",
		.bgw_type = "dsqos worker",
	};

	snprintf(worker.bgw_name, BGW_MAXLEN, "dsqos worker %d for database %u", arguments.number,
			 database);
	arguments.ticket = pg_prng_uint64_range(&pg_global_prng_state, 1, PG_UINT64_MAX);
	memcpy(worker.bgw_extra, &arguments, sizeof(arguments));
	return RegisterDynamicBackgroundWorker(&worker, NULL);
}

void
worker_start_waiting(void)
{
	WorkerPlace place;

	while (
		waitlist_first(&place) &&
		worker_register(place.database, (WorkerArguments){.number = place.number, .probe = true}))
		waitlist_remove(place);
}

void
worker_warn_of_no_slot(void)
{
	TimestampTz now = clock_now();
	static TimestampTz warned_at;

	if (!TimestampDifferenceExceeds(warned_at, now, WARNING_GAP_MS) && warned_at != 0)
		return;
	warned_at = now;
	ereport(WARNING, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
			errmsg("dsqos cannot start its worker: no background worker slot is free"),
			errdetail("Rows wait in their streams until the worker runs."),
			errhint("Raise max_worker_processes, now %d, and restart the server.",
					max_worker_processes));
}

void
worker_ensure(int number)
{
	WorkerSlot *worker = worker_slot(number);
	TimestampTz now;
	bool mine;

	unlock_for_restore();
	if (worker_status(worker).pid != 0 || IsBinaryUpgrade || !IsUnderPostmaster ||
		RecoveryInProgress())
		return;

	now = clock_now();
	SpinLockAcquire(&worker->mutex);
	mine = worker->status.pid == 0 && now >= worker->status.expected_by;
	if (mine)
		worker->status.expected_by = TimestampTzPlusMilliseconds(now, START_WAIT_MS);
	SpinLockRelease(&worker->mutex);

	if (mine)
	{
		bool started = worker_register(MyDatabaseId, (WorkerArguments){.number = number});

		if (!started)
			waitlist_add((WorkerPlace){MyDatabaseId, number});
		SpinLockAcquire(&worker->mutex);
		worker->status.no_slot = !started;
		if (!started)
			worker->status.expected_by = TimestampTzPlusMilliseconds(now, NO_SLOT_RETRY_MS);
		SpinLockRelease(&worker->mutex);
	}
	if (worker_status(worker).no_slot)
		worker_warn_of_no_slot();
}

/* This may run after a commit, when no error may be raised, so it takes no interrupt. */
bool
worker_await_sync(void)
{
	uint64 request = worker_request_sync();

	worker_ensure(0);
	for (int waited_ms = 0; waited_ms < START_WAIT_MS; waited_ms++)
	{
		WorkerStatus status = worker_status(worker_slot(0));

		if (status.syncs_done >= request)
			return true;
		if (status.no_slot || (status.pid == 0 && status.expected_by == 0) || QueryCancelPending ||
			ProcDiePending)
			break;
		pg_usleep(1000);
	}
	return false;
}

static bool
is_on_its_way(WorkerStatus status)
{
	return status.pid == 0 && !status.no_slot && clock_now() < status.expected_by;
}

void
worker_start_all(void)
{
	if (!worker_await_sync())
		return;
	for (int number = 1; number < settings.workers; number++)
		worker_ensure(number);
	for (int number = 1; number < settings.workers; number++)
		while (is_on_its_way(worker_status(worker_slot(number))))
		{
			CHECK_FOR_INTERRUPTS();
			pg_usleep(1000);
		}
}
