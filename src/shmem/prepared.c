/*
 * prepared.c
 *		Notes of prepared transactions, kept until they commit or roll back.
 *
 * They form a list, oldest first, under prepared_lock.  The lock is held while a
 * note is announced, so that a recount finds its runs either here or in the queue.
 */
#include "postgres.h"

#include "access/transam.h"
#include "utils/builtins.h"
#include "utils/xid8.h"

#include "base/xid.h"
#include "shmem/prepared.h"
#include "shmem/shared.h"
#include "shmem/slot.h"
#include "shmem/worker_slot.h"

typedef struct PreparedNote
{
	dsa_pointer next;
	FullTransactionId xid;
	Oid stream;
	int flags;
	StreamCounters counts;
	int64 nruns;
	Run runs[FLEXIBLE_ARRAY_MEMBER];
} PreparedNote;

void
prepared_watch(TransactionId xid, Oid stream, int flags, const RunList *added,
			   const StreamCounters *counts)
{
	SharedDatabase *database = shared_database();
	bool fits = run_queue_has_room(added->length);
	int64 nruns = fits ? added->length : 0;
	dsa_pointer pointer =
		dsa_allocate0(shared_area(), offsetof(PreparedNote, runs) + sizeof(Run) * nruns);
	PreparedNote *kept = shared_address(pointer);
	dsa_pointer *link = &database->prepared;

	Assert(TransactionIdIsNormal(xid));
	kept->xid = xid_widen(xid, ReadNextFullTransactionId());
	kept->stream = stream;
	kept->flags = flags | (fits ? 0 : NOTE_RECOUNT);
	kept->counts = *counts;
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

/* False while the transaction runs.  If pg_xact has lost its status, a recount decides. */
static bool
announce_if_ended(const PreparedNote *kept)
{
	LOCAL_FCINFO(call, 1);
	Datum result;
	char *status;
	bool ended;

	InitFunctionCallInfoData(*call, NULL, 1, InvalidOid, NULL, NULL);
	call->args[0] = (NullableDatum){.value = FullTransactionIdGetDatum(kept->xid)};
	result = pg_xact_status(call);
	if (call->isnull)
	{
		slot_announce(kept->stream, (kept->flags & ~NOTE_CREATED) | NOTE_RECOUNT, NULL, 0,
					  DT_NOBEGIN);
		return true;
	}
	status = TextDatumGetCString(result);
	ended = strcmp(status, "in progress") != 0;
	if (strcmp(status, "committed") == 0)
	{
		slot_announce(kept->stream, kept->flags, kept->runs, kept->nruns, DT_NOBEGIN);
		slot_count(kept->stream, &kept->counts);
	}
	pfree(status);
	pfree(DatumGetPointer(result));
	return ended;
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

		if (!announce_if_ended(kept))
		{
			link = &kept->next;
			continue;
		}
		*link = kept->next;
		dsa_free(shared_area(), pointer);
	}
	LWLockRelease(&database->prepared_lock);
}
