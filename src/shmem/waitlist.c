/*
 * waitlist.c
 *		The workers, of all databases, for which max_worker_processes had no room.
 *
 * The list is in the server's spare shared memory, where a worker can read it before it connects.
 * A spinlock guards it.  A place that does not fit is started by its database's next use.
 */
#include "postgres.h"

#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "storage/spin.h"

#include "shmem/waitlist.h"

#define MOST_ENTRIES 256
#define WAITING 0

typedef struct Entry
{
	WorkerPlace place;
	uint64 ticket; /* of the worker that has taken it over, or WAITING */
} Entry;

typedef struct Waitlist
{
	slock_t mutex;
	int length;
	Entry entries[MOST_ENTRIES]; /* oldest first */
} Waitlist;

static Waitlist *list;

static void
lock_list(void)
{
	if (list == NULL)
	{
		bool found;

		LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
		list = ShmemInitStruct("dsqos waitlist", sizeof(Waitlist), &found);
		if (!found)
		{
			SpinLockInit(&list->mutex);
			list->length = 0;
		}
		LWLockRelease(AddinShmemInitLock);
	}
	SpinLockAcquire(&list->mutex);
}

static Entry *
find_waiting(WorkerPlace place)
{
	for (Entry *entry = list->entries; entry < list->entries + list->length; entry++)
		if (entry->ticket == WAITING && entry->place.database == place.database &&
			entry->place.number == place.number)
			return entry;
	return NULL;
}

static Entry *
find_ticket(uint64 ticket)
{
	for (Entry *entry = list->entries; entry < list->entries + list->length; entry++)
		if (entry->ticket == ticket)
			return entry;
	return NULL;
}

/* entry may be NULL. */
static void
remove_entry(Entry *entry)
{
	if (entry == NULL)
		return;
	list->length--;
	memmove(entry, entry + 1, sizeof(Entry) * (list->entries + list->length - entry));
}

void
waitlist_add(WorkerPlace place)
{
	lock_list();
	if (list->length < MOST_ENTRIES && find_waiting(place) == NULL)
		list->entries[list->length++] = (Entry){place, WAITING};
	SpinLockRelease(&list->mutex);
}

void
waitlist_remove(WorkerPlace place)
{
	lock_list();
	remove_entry(find_waiting(place));
	SpinLockRelease(&list->mutex);
}

bool
waitlist_taken_over(uint64 ticket, WorkerPlace *place)
{
	Entry *entry;

	lock_list();
	entry = find_ticket(ticket);
	if (entry)
		*place = entry->place;
	SpinLockRelease(&list->mutex);
	return entry != NULL;
}

bool
waitlist_first(WorkerPlace *place)
{
	return waitlist_taken_over(WAITING, place);
}

bool
waitlist_take_over(uint64 ticket)
{
	Entry *entry;

	Assert(ticket != WAITING);
	lock_list();
	remove_entry(find_ticket(ticket));
	entry = find_ticket(WAITING);
	if (entry)
		entry->ticket = ticket;
	SpinLockRelease(&list->mutex);
	return entry != NULL;
}
