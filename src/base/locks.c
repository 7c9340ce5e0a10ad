/*
 * locks.c
 *		The heavyweight locks that dsqos takes on its own objects.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/inval.h"

#include "base/clock.h"
#include "base/locks.h"
#include "base/restore_activity.h"
#include "compat.h"

/* The server never locks a relation as an object, so these tags meet none of its own. */
#define SUBID_BATCHES 0xD501
#define SUBID_QUERY 0xD502

/*
 * An advisory lock, to outlast failed statements.  Those of users have 1 or 2 here.
 * The dsqos.health() of a 0.1.0 catalog has the number in its body.
 */
#define KIND_RESTORE 23811

/* Every stream that waits for a restore asks often, and the answer is costly. */
#define RESTORE_RECHECK_US 100000

static bool restoring;
static NameData restoring_application;

void
lock_batches(Oid stream)
{
	Assert(IsTransactionState());
	LockDatabaseObject(RelationRelationId, stream, SUBID_BATCHES, ExclusiveLock);
}

void
lock_batches_of(List *streams)
{
	List *ordered = list_copy(streams);
	ListCell *cell;

	list_sort(ordered, list_oid_cmp);
	foreach (cell, ordered)
		lock_batches(lfirst_oid(cell));
}

static LOCKTAG
batches_tag(Oid stream)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, stream, SUBID_BATCHES);
	return tag;
}

bool
batches_are_locked(List *streams)
{
	ListCell *cell;

	foreach (cell, streams)
	{
		LOCKTAG tag = batches_tag(lfirst_oid(cell));

		if (!compat_lock_held(&tag, ExclusiveLock))
			return false;
	}
	return true;
}

bool
try_lock_batches(Oid stream)
{
	LOCKTAG tag = batches_tag(stream);

	Assert(IsTransactionState());
	if (LockAcquire(&tag, ExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
		return false;
	AcceptInvalidationMessages();
	return true;
}

void
lock_query(int32 id)
{
	Assert(IsTransactionState());
	LockDatabaseObject(RelationRelationId, (Oid) id, SUBID_QUERY, ExclusiveLock);
}

static LOCKTAG
restore_tag(void)
{
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, 0, 0, KIND_RESTORE);
	return tag;
}

void
lock_for_restore(void)
{
	LOCKTAG tag = restore_tag();

	if (!compat_lock_held(&tag, RowExclusiveLock))
		(void) LockAcquire(&tag, RowExclusiveLock, true, false);
	restoring = true;
	namestrcpy(&restoring_application, application_name);
}

static void
end_restore(void)
{
	LOCKTAG tag = restore_tag();

	if (compat_lock_held(&tag, RowExclusiveLock))
		LockRelease(&tag, RowExclusiveLock, true);
	restoring = false;
}

void
unlock_for_restore_if_reused(void)
{
	if (restoring &&
		strncmp(NameStr(restoring_application), application_name, NAMEDATALEN - 1) != 0)
		end_restore();
}

void
unlock_for_restore(void)
{
	/* A data-only restore gets here as it commits.  Every dump turns check_function_bodies off. */
	if (restoring && (IsTransactionState() || check_function_bodies))
		end_restore();
}

bool
restore_under_way(void)
{
	static TimestampTz recheck_at;
	static bool active;
	LOCKTAG tag = restore_tag();

	if (LockAcquire(&tag, ShareLock, false, true) != LOCKACQUIRE_NOT_AVAIL)
	{
		LockRelease(&tag, ShareLock, false);
		return false;
	}
	if (!active || clock_now() >= recheck_at)
	{
		active = restoring_pids() != NIL;
		recheck_at = clock_now() + RESTORE_RECHECK_US;
	}
	return active;
}

List *
restoring_pids(void)
{
	LOCKTAG tag = restore_tag();
	LockData *all = GetLockStatusData();
	List *pids = NIL;

	for (LockInstanceData *lock = all->locks; lock < all->locks + all->nelements; lock++)
		if (memcmp(&lock->locktag, &tag, sizeof(tag)) == 0 &&
			(lock->holdMask & LOCKBIT_ON(RowExclusiveLock)) && restore_is_active(lock->pid))
			pids = lappend_int(pids, lock->pid);
	return pids;
}
