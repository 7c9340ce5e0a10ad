/*
 * shared.c
 *		Creates and attaches the shared memory.
 *
 * The header's lock guards creation and the list of databases.  A database's part
 * is freed only once the database is gone, when no process can be using it.
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "storage/proc.h"
#include "storage/shmem.h"
#include "utils/memutils.h"

#include "base/xid.h"
#include "compat.h"
#include "shmem/shared.h"

typedef struct SharedHeader
{
	LWLock lock;
	int tranche;
	bool has_area;
	dsa_handle area;
	dsa_pointer databases;
	dsa_pointer announcing;      /* a pg_atomic_uint32 for each process */
	FullTransactionId first_xid; /* see shared_note_first_xid() */
} SharedHeader;

static SharedHeader *header;
static dsa_area *area;
static pg_atomic_uint32 *announcing;
static SharedDatabase *database; /* set last, when all else is attached */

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

	Assert(LWLockHeldByMeInMode(&header->lock, LW_EXCLUSIVE));
	dsa_pin_mapping(attached);
	if (!header->has_area)
	{
		header->announcing = dsa_allocate0(attached, sizeof(pg_atomic_uint32) * MaxBackends);
		dsa_pin(attached);
		header->area = dsa_get_handle(attached);
		header->has_area = true;
	}
	announcing = dsa_get_address(attached, header->announcing);
	area = attached;
}

/* The link that points to the database's part, or else the invalid one that ends the list. */
static dsa_pointer *
link_to(Oid oid)
{
	dsa_pointer *link = &header->databases;

	Assert(LWLockHeldByMe(&header->lock));
	while (DsaPointerIsValid(*link))
	{
		SharedDatabase *each = dsa_get_address(area, *link);

		if (each->database == oid)
			break;
		link = &each->next;
	}
	return link;
}

static SharedDatabase *
find_or_add_database(void)
{
	dsa_pointer *link = link_to(MyDatabaseId);
	SharedDatabase *added;

	Assert(LWLockHeldByMeInMode(&header->lock, LW_EXCLUSIVE));
	if (DsaPointerIsValid(*link))
		return dsa_get_address(area, *link);

	*link = dsa_allocate0(area, sizeof(SharedDatabase));
	added = dsa_get_address(area, *link);
	added->database = MyDatabaseId;
	LWLockInitialize(&added->lock, header->tranche);
	LWLockInitialize(&added->prepared_lock, header->tranche);
	pg_atomic_init_u64(&added->run_chunks, 0);
	pg_atomic_init_u32(&added->lost_notes, 0);
	pg_atomic_init_u32(&added->channel_change, 0);
	return added;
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
shared_open_table(const SharedTable *kind, SharedDatabase *of)
{
	dshash_table_handle *handle = (dshash_table_handle *) ((char *) of + kind->handle_offset);
	dshash_parameters parameters = {.key_size = kind->key_size,
									.entry_size = kind->entry_size,
									.compare_function = dshash_memcmp,
									.hash_function = dshash_memhash};
	MemoryContext previous = MemoryContextSwitchTo(TopMemoryContext);
	dshash_table *table;

	shared_database();
	parameters.tranche_id = header->tranche;
	compat_dshash_copy_keys(&parameters);
	LWLockAcquire(&header->lock, LW_EXCLUSIVE);
	table = DsaPointerIsValid(*handle) ? dshash_attach(area, &parameters, *handle, NULL)
									   : dshash_create(area, &parameters, NULL);
	*handle = dshash_get_hash_table_handle(table);
	LWLockRelease(&header->lock);
	MemoryContextSwitchTo(previous);
	return table;
}

void
shared_destroy_table(const SharedTable *kind, SharedDatabase *dropped, void (*free_entry)(void *))
{
	dshash_table *table = shared_open_table(kind, dropped);
	dshash_seq_status scan;
	void *entry;

	dshash_seq_init(&scan, table, true);
	while ((entry = dshash_seq_next(&scan)) != NULL)
		free_entry(entry);
	dshash_seq_term(&scan);
	dshash_destroy(table);
}

void
shared_free(dsa_pointer pointer)
{
	if (DsaPointerIsValid(pointer))
		dsa_free(shared_area(), pointer);
}

void
shared_note_first_xid(void)
{
	Assert(!RecoveryInProgress());
	shared_database();
	LWLockAcquire(&header->lock, LW_EXCLUSIVE);
	if (!FullTransactionIdIsValid(header->first_xid))
		header->first_xid = ReadNextFullTransactionId();
	LWLockRelease(&header->lock);
}

bool
shared_predates(TransactionId xid)
{
	Assert(header != NULL && FullTransactionIdIsValid(header->first_xid));
	return FullTransactionIdPrecedes(xid_widen(xid, ReadNextFullTransactionId()),
									 header->first_xid);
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

List *
shared_known_databases(void)
{
	List *oids = NIL;
	SharedDatabase *each;

	shared_database();
	LWLockAcquire(&header->lock, LW_SHARED);
	for (dsa_pointer pointer = header->databases; DsaPointerIsValid(pointer); pointer = each->next)
	{
		each = dsa_get_address(area, pointer);
		oids = lappend_oid(oids, each->database);
	}
	LWLockRelease(&header->lock);
	return oids;
}

SharedDatabase *
shared_find_database(Oid oid)
{
	dsa_pointer found;

	shared_database();
	LWLockAcquire(&header->lock, LW_SHARED);
	found = *link_to(oid);
	LWLockRelease(&header->lock);
	return shared_address(found);
}

dsa_pointer
shared_unlink_database(Oid oid)
{
	dsa_pointer *link;
	dsa_pointer found;

	Assert(oid != MyDatabaseId);
	shared_database();
	LWLockAcquire(&header->lock, LW_EXCLUSIVE);
	link = link_to(oid);
	found = *link;
	if (DsaPointerIsValid(found))
		*link = ((SharedDatabase *) shared_address(found))->next;
	LWLockRelease(&header->lock);
	return found;
}
