/*
 * launcher.c
 *		With preloading, starts the workers after a start or a promotion.
 *
 * Only a process in a database can tell whether it has streams, so every database
 * gets a worker, which leaves if it finds none.  Then the launcher exits and frees
 * its slot: from there on the postmaster restarts the workers.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/ipc.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"

#include "shmem/waitlist.h"
#include "shmem/worker_slot.h"
#include "shmem/worker_start.h"
#include "worker/launcher.h"

#define SLOT_POLL_MS 50
#define SLOT_WAIT_MS 30000

PGDLLEXPORT void dsqos_launcher_main(Datum argument);

void
launcher_register(void)
{
	BackgroundWorker launcher = {
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = 1,
		.bgw_library_name = "dsqos",
		.bgw_function_name = "dsqos_launcher_main",
		.bgw_name = "dsqos launcher",
		.bgw_type = "dsqos launcher",
	};

	RegisterBackgroundWorker(&launcher);
}

static List *
open_databases(void)
{
	List *databases = NIL;
	Relation catalog;
	TableScanDesc scan;
	HeapTuple tuple;

	StartTransactionCommand();
	MemoryContextSwitchTo(TopMemoryContext);
	catalog = table_open(DatabaseRelationId, AccessShareLock);
	scan = table_beginscan_catalog(catalog, 0, NULL);
	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		Form_pg_database database = (Form_pg_database) GETSTRUCT(tuple);

		if (database->datallowconn && !database->datistemplate)
			databases = lappend_oid(databases, database->oid);
	}
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
	CommitTransactionCommand();
	return databases;
}

/* Workers that find no stream soon give their slots back. */
static bool
probe(Oid database)
{
	for (int waited_ms = 0; waited_ms < SLOT_WAIT_MS; waited_ms += SLOT_POLL_MS)
	{
		if (worker_register(database, (WorkerArguments){.probe = true}))
			return true;
		(void) WaitLatch(MyLatch, WL_TIMEOUT | WL_LATCH_SET | WL_EXIT_ON_PM_DEATH, SLOT_POLL_MS,
						 PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
	}
	return false;
}

void
dsqos_launcher_main(Datum argument)
{
	bool refused = false;
	ListCell *cell;

	if (IsBinaryUpgrade)
		proc_exit(0);
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);

	foreach (cell, open_databases())
	{
		refused = refused || !probe(lfirst_oid(cell));
		if (refused)
			waitlist_add((WorkerPlace){lfirst_oid(cell), 0});
	}
	if (refused)
		worker_warn_of_no_slot();
	proc_exit(0);
}
