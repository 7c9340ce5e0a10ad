/*
 * dropped_databases.c
 *		Frees what dropped databases left in shared memory and on disk.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/syscache.h"

#include "shmem/blob.h"
#include "shmem/shared.h"
#include "shmem/slot.h"
#include "stream/drift_file.h"
#include "worker/dropped_databases.h"
#include "worker/saved_counters.h"

static void
free_database(dsa_pointer pointer)
{
	SharedDatabase *dropped = shared_address(pointer);

	slots_destroy(dropped);
	blobs_destroy(dropped);
	for (int i = 0; i < MAX_WORKERS; i++)
		shared_free(dropped->workers[i]);
	shared_free(dropped->events);
	saved_counters_remove(dropped->database);
	drift_files_remove(dropped->database);
	shared_free(pointer);
}

void
dropped_databases_free(void)
{
	ListCell *cell;

	Assert(IsTransactionState());
	foreach (cell, shared_known_databases())
	{
		dsa_pointer dropped = InvalidDsaPointer;

		if (!SearchSysCacheExists1(DATABASEOID, ObjectIdGetDatum(lfirst_oid(cell))))
			dropped = shared_unlink_database(lfirst_oid(cell));
		if (DsaPointerIsValid(dropped))
			free_database(dropped);
	}
}
