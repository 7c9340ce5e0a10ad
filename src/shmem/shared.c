/*
 * shared.c
 *		Creates and attaches the shared memory.
 *
 * The header's lock guards creation and the list of databases.  A database's part
 * is freed only once the database is gone, when no process can be using it.
 */
#include "postgres.h"

#include "access/transam.h"
#include "miscadmin.h"
#include "storage/proc.h"
#include "storage/shmem.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "compat.h"
#include "shmem/blob.h"
#include "shmem/shared.h"
#include "shmem/slot.h"
#include "shmem/worker_slot.h"
#include "worker/saved_counters.h"

typedef struct SharedHeader
{
	LWLock lock;
	int tranche;
	bool has_area;
	dsa_handle area;
	dsa_pointer databases;
	dsa_pointer announcing; /* a pg_atomic_uint32 for each process */
	FullTransactionId first_xid;
} SharedHeader;

static SharedHeader *header;
static dsa_area *area;
static pg_atomic_uint32 *announcing;
static SharedDatabase *database; /* set last, when all else is attached */
static dshash_table *streams;
static dshash_table *blobs;

static void
attach_header(void)
{
	bool found;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	header = ShmemInitStruct("dsqos", sizeof(SharedHeader), &found);
	if (!found)
	{
		*header = (SharedHeader){.tranche = LWLockNewTrancheId()};
		LWLockInitialize(&header->lock, header->tranche);
	}
	LWLockRelease(AddinShmemInitLock);
	LWLockRegisterTranche(header->tranche, "dsqos");
}

static void
attach_area(void)
{
	dsa_area *attached = header->has_area ? dsa_attach(header->area) : dsa_create(header->tranche);

	dsa_pin_mapping(attached);
	if (!header->has_area)
	{
		header->announcing = dsa_allocate0(attached, sizeof(pg_atomic_uint32) * MaxBackends);
		dsa_pin(attached);
		header->area = dsa_get_handle(attached);
		header->first_xid = ReadNextFullTransactionId();
		header->has_area = true;
	}
	announcing = dsa_get_address(attached, header->announcing);
	area = attached;
}

/* Attaches to the table, or creates it if *handle is invalid. */
static dshash_table *
open_table(dshash_table_handle *handle, Size key_size, Size entry_size)
{
	dshash_parameters parameters = {.key_size = key_size,
									.entry_size = entry_size,
									.compare_function = dshash_memcmp,
									.hash_function = dshash_memhash,
									.tranche_id = header->tranche};
	dshash_table *table;

	compat_dshash_copy_keys(&parameters);
	if (DsaPointerIsValid(*handle))
		return dshash_attach(area, &parameters, *handle, NULL);
	table = dshash_create(area, &parameters, NULL);
	*handle = dshash_get_hash_table_handle(table);
	return table;
}

static dshash_table *
open_streams(SharedDatabase *of)
{
	return open_table(&of->streams, sizeof(Oid), sizeof(StreamSlot));
}

static dshash_table *
open_blobs(SharedDatabase *of)
{
	return open_table(&of->blobs, sizeof(BlobKey), sizeof(BlobEntry));
}

static SharedDatabase *
find_or_add_database(void)
{
	SharedDatabase *found;
	dsa_pointer pointer;

	for (pointer = header->databases; DsaPointerIsValid(pointer); pointer = found->next)
	{
		found = dsa_get_address(area, pointer);
		if (found->database == MyDatabaseId)
			return found;
	}

	pointer = dsa_allocate0(area, sizeof(SharedDatabase));
	found = dsa_get_address(area, pointer);
	found->database = MyDatabaseId;
	LWLockInitialize(&found->lock, header->tranche);
	LWLockInitialize(&found->prepared_lock, header->tranche);
	pg_atomic_init_u64(&found->run_chunks, 0);
	pg_atomic_init_u32(&found->lost_notes, 0);
	pg_atomic_init_u32(&found->channel_change, 0);
	found->next = header->databases;
	header->databases = pointer;
	return found;
}

static void
attach(void)
{
	MemoryContext previous = MemoryContextSwitchTo(TopMemoryContext);
	SharedDatabase *mine;

	if (header == NULL)
		attach_header();
	LWLockAcquire(&header->lock, LW_EXCLUSIVE);
	if (area == NULL)
		attach_area();
	mine = find_or_add_database();
	streams = open_streams(mine);
	blobs = open_blobs(mine);
	LWLockRelease(&header->lock);
	database = mine;
	MemoryContextSwitchTo(previous);
}

SharedDatabase *
shared_database(void)
{
	if (unlikely(database == NULL))
		attach();
	return database;
}

dsa_area *
shared_area(void)
{
	shared_database();
	return area;
}

dshash_table *
shared_streams(void)
{
	shared_database();
	return streams;
}

dshash_table *
shared_blobs(void)
{
	shared_database();
	return blobs;
}

bool
shared_predates(TransactionId xid)
{
	FullTransactionId next = ReadNextFullTransactionId();
	uint32 age = XidFromFullTransactionId(next) - xid;

	shared_database();
	return age > U64FromFullTransactionId(next) - U64FromFullTransactionId(header->first_xid);
}

void
shared_set_announcing(TransactionId xid)
{
	shared_database();
	pg_atomic_exchange_u32(&announcing[compat_process_number()], xid);
}

TransactionId
shared_oldest_announcing(void)
{
	TransactionId oldest = InvalidTransactionId;

	shared_database();
	pg_memory_barrier();
	for (int i = 0; i < MaxBackends; i++)
	{
		TransactionId xid = pg_atomic_read_u32(&announcing[i]);

		if (TransactionIdIsValid(xid) &&
			(!TransactionIdIsValid(oldest) || TransactionIdPrecedes(xid, oldest)))
			oldest = xid;
	}
	pg_memory_barrier();
	return oldest;
}

static void
free_if_valid(dsa_pointer pointer)
{
	if (DsaPointerIsValid(pointer))
		dsa_free(area, pointer);
}

static void
free_database(dsa_pointer pointer)
{
	SharedDatabase *gone = dsa_get_address(area, pointer);
	dshash_table *table = open_streams(gone);
	dshash_seq_status scan;
	StreamSlot *slot;
	BlobEntry *blob;

	dshash_seq_init(&scan, table, true);
	while ((slot = dshash_seq_next(&scan)) != NULL)
	{
		run_queue_free(&slot->queue);
		free_if_valid(slot->feeds);
	}
	dshash_seq_term(&scan);
	dshash_destroy(table);

	table = open_blobs(gone);
	dshash_seq_init(&scan, table, true);
	while ((blob = dshash_seq_next(&scan)) != NULL)
		free_if_valid(blob->data);
	dshash_seq_term(&scan);
	dshash_destroy(table);

	for (int i = 0; i < MAX_WORKERS; i++)
		free_if_valid(gone->workers[i]);
	free_if_valid(gone->events);
	saved_counters_remove(gone->database);
	dsa_free(area, pointer);
}

static List *
known_databases(void)
{
	List *oids = NIL;
	SharedDatabase *each;

	LWLockAcquire(&header->lock, LW_SHARED);
	for (dsa_pointer pointer = header->databases; DsaPointerIsValid(pointer); pointer = each->next)
	{
		each = dsa_get_address(area, pointer);
		oids = lappend_oid(oids, each->database);
	}
	LWLockRelease(&header->lock);
	return oids;
}

List *
shared_worker_pids(Oid of)
{
	List *pids = NIL;
	SharedDatabase *each;

	shared_database();
	LWLockAcquire(&header->lock, LW_SHARED);
	for (dsa_pointer pointer = header->databases; DsaPointerIsValid(pointer); pointer = each->next)
	{
		each = dsa_get_address(area, pointer);
		for (int i = 0; each->database == of && i < MAX_WORKERS; i++)
			if (DsaPointerIsValid(each->workers[i]))
				pids =
					lappend_int(pids, worker_status(dsa_get_address(area, each->workers[i])).pid);
	}
	LWLockRelease(&header->lock);
	return pids;
}

static dsa_pointer
unlink_database(Oid oid)
{
	dsa_pointer *link = &header->databases;
	dsa_pointer found = InvalidDsaPointer;

	LWLockAcquire(&header->lock, LW_EXCLUSIVE);
	while (DsaPointerIsValid(*link))
	{
		SharedDatabase *each = dsa_get_address(area, *link);

		if (each->database == oid)
		{
			found = *link;
			*link = each->next;
			break;
		}
		link = &each->next;
	}
	LWLockRelease(&header->lock);
	return found;
}

void
shared_forget_dropped_databases(void)
{
	ListCell *cell;

	shared_database();
	foreach (cell, known_databases())
	{
		dsa_pointer gone = InvalidDsaPointer;

		if (!SearchSysCacheExists1(DATABASEOID, ObjectIdGetDatum(lfirst_oid(cell))))
			gone = unlink_database(lfirst_oid(cell));
		if (DsaPointerIsValid(gone))
			free_database(gone);
	}
}
