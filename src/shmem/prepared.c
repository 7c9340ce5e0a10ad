/*
 * prepared.c
 *		Notes of prepared transactions, kept until they commit or roll back.
 *
 * They form a list, oldest first, under prepared_lock.  The lock is held while a
 * note is announced, so that a recount finds its runs either here or in the queue.
 */
#include "postgres.h"

#include "access/transam.h"
#include "storage/procarray.h"

#include "shmem/prepared.h"
#include "shmem/shared.h"
#include "shmem/slot.h"
#include "shmem/worker_slot.h"

typedef struct PreparedNote
{
	dsa_pointer next;
	TransactionId xid;
	Oid stream;
	int flags;
	int64 nruns;
	Run runs[FLEXIBLE_ARRAY_MEMBER];
} PreparedNote;

void
prepared_watch(TransactionId xid, Oid stream, int flags, const RunList *added)
{
	SharedDatabase *database = shared_database();
	bool fits = run_queue_has_room(added->length);
	int64 nruns = fits ? added->length : 0;
	dsa_pointer pointer =
		dsa_allocate0(shared_area(), offsetof(PreparedNote, runs) + sizeof(Run) * nruns);
	PreparedNote *kept = shared_address(pointer);
	dsa_pointer *link = &database->prepared;

	Assert(TransactionIdIsNormal(xid));
	kept->xid = xid;
	kept->stream = stream;
	kept->flags = flags | (fits ? 0 : NOTE_RECOUNT);
	kept->nruns = nruns;
	if (nruns > 0)
		memcpy(kept->runs, added->runs, sizeof(Run) * nruns);

	LWLockAcquire(&database->prepared_lock, LW_EXCLUSIVE);
	while (DsaPointerIsValid(*link))
		link = &((PreparedNote *) shared_address(*link))->next;
	*link = pointer;
	LWLockRelease(&database->prepared_lock);
	worker_wake(worker_slot(0));
}

bool
prepared_any(void)
{
	pg_memory_barrier();
	return DsaPointerIsValid(shared_database()->prepared);
}

void
prepared_resolve(void)
{
	SharedDatabase *database = shared_database();
	dsa_pointer *link = &database->prepared;

	if (!prepared_any())
		return;
	LWLockAcquire(&database->prepared_lock, LW_EXCLUSIVE);
	while (DsaPointerIsValid(*link))
	{
		dsa_pointer pointer = *link;
		PreparedNote *kept = shared_address(pointer);

		if (TransactionIdIsInProgress(kept->xid))
		{
			link = &kept->next;
			continue;
		}
		if (TransactionIdDidCommit(kept->xid))
			slot_announce(kept->stream, kept->flags, kept->runs, kept->nruns);
		*link = kept->next;
		dsa_free(shared_area(), pointer);
	}
	LWLockRelease(&database->prepared_lock);
}
