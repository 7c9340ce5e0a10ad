/*
 * events.c
 *		The recent events of a database, in a ring under the database's lock.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "shmem/events.h"
#include "shmem/shared.h"
#include "shmem/worker_slot.h"

#define EVENTS_PER_S 50

typedef struct EventRing
{
	int64 first_id;
	int64 next_id;
	int64 announced_id;
	Event events[EVENTS_KEPT];
} EventRing;

void
copy_clipped(char *into, Size size, const char *text)
{
	int length =
		pg_mbcliplen(text, (int) strnlen(text, size + MAX_MULTIBYTE_CHAR_LEN), (int) size - 1);

	memcpy(into, text, length);
	into[length] = '\0';
}

/* Ids start from the clock, which outruns the rate limit, so they rise across restarts too. */
static EventRing *
ring_for_writing(SharedDatabase *database, TimestampTz now)
{
	Assert(LWLockHeldByMeInMode(&database->lock, LW_EXCLUSIVE));
	if (!DsaPointerIsValid(database->events))
	{
		dsa_pointer pointer = dsa_allocate(shared_area(), sizeof(EventRing));
		EventRing *ring = shared_address(pointer);

		ring->first_id = ring->next_id = clock_wall(now) / 1000;
		ring->announced_id = ring->first_id - 1;
		database->events = pointer;
	}
	return shared_address(database->events);
}

static bool
within_rate(const EventRing *ring, const char *kind, Oid stream, TimestampTz now)
{
	for (int64 id = ring->next_id - 1; id >= ring->first_id; id--)
	{
		const Event *event = &ring->events[id % EVENTS_KEPT];

		if (now - event->at >= USECS_PER_SEC)
			break;
		if (ring->next_id - id >= EVENTS_PER_S ||
			(event->stream == stream && strcmp(event->kind, kind) == 0))
			return false;
	}
	return true;
}

bool
event_record(const char *kind, Oid stream, const char *format, ...)
{
	SharedDatabase *database = shared_database();
	TimestampTz now = clock_now();
	Event event = {.at = now, .stream = stream};
	char detail[sizeof(event.detail) * 2];
	va_list arguments;
	EventRing *ring;
	bool recorded;

	va_start(arguments, format);
	vsnprintf(detail, sizeof(detail), format, arguments);
	va_end(arguments);
	copy_clipped(event.detail, sizeof(event.detail), detail);
	strlcpy(event.kind, kind, sizeof(event.kind));

	LWLockAcquire(&database->lock, LW_EXCLUSIVE);
	ring = ring_for_writing(database, now);
	recorded = within_rate(ring, kind, stream, now);
	if (recorded)
	{
		event.id = ring->next_id++;
		ring->events[event.id % EVENTS_KEPT] = event;
	}
	LWLockRelease(&database->lock);

	if (recorded)
		worker_wake(worker_slot(0));
	return recorded;
}

int
events_copy(Event *events)
{
	SharedDatabase *database = shared_database();
	EventRing *ring;
	int count = 0;

	LWLockAcquire(&database->lock, LW_SHARED);
	ring = shared_address(database->events);
	if (ring)
		for (int64 id = Max(ring->first_id, ring->next_id - EVENTS_KEPT); id < ring->next_id; id++)
			events[count++] = ring->events[id % EVENTS_KEPT];
	LWLockRelease(&database->lock);
	return count;
}

int
events_redact(Oid stream, bool (*chosen)(const char *detail, void *argument), void *argument,
			  const char *text)
{
	SharedDatabase *database = shared_database();
	int count = 0;

	LWLockAcquire(&database->lock, LW_EXCLUSIVE);

	EventRing *ring = shared_address(database->events);

	for (int64 id = ring ? Max(ring->first_id, ring->next_id - EVENTS_KEPT) : 0;
		 ring && id < ring->next_id; id++)
	{
		Event *event = &ring->events[id % EVENTS_KEPT];

		if (event->stream != stream || !chosen(event->detail, argument))
			continue;
		memset(event->detail, 0, sizeof(event->detail));
		strlcpy(event->detail, text, sizeof(event->detail));
		count++;
	}
	LWLockRelease(&database->lock);
	return count;
}

bool
events_unannounced(int64 *first, int64 *last)
{
	SharedDatabase *database = shared_database();
	EventRing *ring;

	*first = 1;
	*last = 0;
	LWLockAcquire(&database->lock, LW_SHARED);
	ring = shared_address(database->events);
	if (ring)
	{
		*first = Max(ring->announced_id + 1, ring->next_id - EVENTS_KEPT);
		*last = ring->next_id - 1;
	}
	LWLockRelease(&database->lock);
	return *first <= *last;
}

void
events_announced(int64 last)
{
	SharedDatabase *database = shared_database();

	LWLockAcquire(&database->lock, LW_EXCLUSIVE);
	((EventRing *) shared_address(database->events))->announced_id = last;
	LWLockRelease(&database->lock);
}
