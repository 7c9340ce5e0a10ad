/*
 * channels.c
 *		Worker 0's listening on streams' channels.
 *
 * The server hands over all waiting notifications in one call, so they are copied to an
 * inbox for each stream and stored in later turns.  More are fetched only when the
 * inboxes are empty or blocked; until then they wait in the server's queue, on disk.
 */
#include "postgres.h"

#include "access/table.h"
#include "commands/async.h"
#include "lib/ilist.h"
#include "storage/lmgr.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "base/subtransaction.h"
#include "catalog/stream_catalog.h"
#include "shmem/events.h"
#include "shmem/shared.h"
#include "shmem/slot.h"
#include "stream/arrivals.h"
#include "stream/payload.h"
#include "worker/channels.h"
#include "worker/guard.h"
#include "worker/listen.h"
#include "worker/worker.h"

#define INBOXES_BYTES ((Size) 256 * 1024 * 1024)
#define STORE_PAYLOADS 500
#define STORE_BYTES ((Size) 256 * 1024)
#define RETRY_US 50000
#define MOST_LONE_FAULTS 3

typedef struct Payload
{
	dlist_node in_inbox;
	char text[FLEXIBLE_ARRAY_MEMBER];
} Payload;

typedef struct Inbox
{
	Oid stream;
	int64 timeout_us;
	int most_payloads; /* at a time */
	dlist_head payloads;
	int64 overflowed;
	bool blocked;
	int lone_faults; /* of its first payload, tried alone */
	TimestampTz retry_at;
	bool pending;
	dlist_node in_pending;
} Inbox;

typedef struct Channel
{
	char name[NAMEDATALEN];
	List *inboxes;
} Channel;

typedef struct Delivery
{
	Inbox *inbox;
	List *payloads;
	ErrorData *fault; /* to reject them for, untried */
	int64 rejected;
	bool gone;
} Delivery;

static MemoryContext memory; /* of the payloads and the inboxes */
static Size payload_bytes;
static HTAB *inboxes;
static HTAB *channels;
static MemoryContext channels_memory;
static dlist_head pending = DLIST_STATIC_INIT(pending);
static uint64 sync_under_way;

static void
copy_to_inbox(Inbox *inbox, const char *text)
{
	Size bytes = offsetof(Payload, text) + strlen(text) + 1;
	Payload *payload = payload_bytes < INBOXES_BYTES
						   ? MemoryContextAllocExtended(memory, bytes, MCXT_ALLOC_NO_OOM)
						   : NULL;

	if (payload)
	{
		memcpy(payload->text, text, bytes - offsetof(Payload, text));
		payload_bytes += GetMemoryChunkSpace(payload);
		dlist_push_tail(&inbox->payloads, &payload->in_inbox);
	}
	else
		inbox->overflowed++;
	if (!inbox->pending)
		dlist_push_tail(&pending, &inbox->in_pending);
	inbox->pending = true;
}

static void
on_notification(const char *name, const char *text)
{
	Channel *channel = channels ? hash_search(channels, name, HASH_FIND, NULL) : NULL;
	ListCell *cell;

	if (channel)
		foreach (cell, channel->inboxes)
			copy_to_inbox(lfirst(cell), text);
}

static Inbox *
inbox_of(const StreamDef *def)
{
	bool found;
	Inbox *inbox = hash_search(inboxes, &def->stream, HASH_ENTER, &found);

	if (!found)
	{
		*inbox = (Inbox){.stream = def->stream, .most_payloads = STORE_PAYLOADS};
		dlist_init(&inbox->payloads);
	}
	inbox->timeout_us = def->qos.batch_timeout_us;
	return inbox;
}

static void
forget_idle_inboxes(void)
{
	HASH_SEQ_STATUS scan;
	Inbox *inbox;

	hash_seq_init(&scan, inboxes);
	while ((inbox = hash_seq_search(&scan)) != NULL)
		if (!inbox->pending)
			hash_search(inboxes, &inbox->stream, HASH_REMOVE, NULL);
}

static bool
listen_to_channels(void *argument)
{
	List *defs = stream_catalog_all();
	HASHCTL shape = {.keysize = NAMEDATALEN, .entrysize = sizeof(Channel), .hcxt = channels_memory};
	MemoryContext previous = MemoryContextSwitchTo(channels_memory);
	ListCell *cell;

	channels = NULL;
	MemoryContextReset(channels_memory);
	forget_idle_inboxes();
	channels = hash_create("dsqos channels", 16, &shape, HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
	Async_UnlistenAll();
	foreach (cell, defs)
	{
		StreamDef *def = lfirst(cell);
		Channel *channel;
		bool found;

		if (def->channel == NULL)
			continue;
		channel = hash_search(channels, def->channel, HASH_ENTER, &found);
		channel->inboxes = lappend(found ? channel->inboxes : NIL, inbox_of(def));
		Async_Listen(def->channel);
	}
	MemoryContextSwitchTo(previous);
	return true;
}

static void
begin_listening(void)
{
	HASHCTL shape = {.keysize = sizeof(Oid), .entrysize = sizeof(Inbox)};
	ListCell *cell;

	memory = AllocSetContextCreate(TopMemoryContext, "dsqos payloads", ALLOCSET_DEFAULT_SIZES);
	channels_memory =
		AllocSetContextCreate(TopMemoryContext, "dsqos channels", ALLOCSET_DEFAULT_SIZES);
	inboxes = hash_create("dsqos inboxes", 16, &shape, HASH_ELEM | HASH_BLOBS);

	/* An earlier worker's inboxes went with it, so flush must not wait for them. */
	foreach (cell, slot_streams(ANY_WORKER))
	{
		StreamSlot *slot = slot_find(lfirst_oid(cell), true);

		if (slot == NULL)
			continue;
		slot->payloads_blocked = false;
		slot_release(slot);
	}
}

/* Returns whether the worker listens on the channels now defined. */
static bool
follow_definitions(TimestampTz now)
{
	static bool current;
	static uint32 known_change;
	static TimestampTz retry_at;
	uint32 change = pg_atomic_read_u32(&shared_database()->channel_change);
	Guard guard = guard_for(InvalidOid);

	if ((current && change == known_change) || now < retry_at)
		return current;
	if (memory == NULL)
		begin_listening();

	/* What was sent to a channel that is being given up is still its stream's. */
	listen_receive(on_notification);
	current = guard_run(&guard, listen_to_channels, NULL);
	known_change = change;
	if (!current)
		retry_at = now + RETRY_US;
	return current;
}

static bool
is_full(Oid stream)
{
	StreamDef *def = stream_catalog_get(stream);
	StreamSlot slot;

	return def && slot_copy(stream, &slot) && slot.backlog >= def->max_backlog;
}

/* A sender of NOTIFY cannot be made to wait, so payloads past max_backlog are rejected. */
static int64
store_or_reject(Relation table, const Delivery *delivery)
{
	Oid stream = RelationGetRelid(table);

	if (delivery->fault)
		return payloads_reject(stream, delivery->payloads, error_sqlstate(delivery->fault),
							   error_text(delivery->fault));
	if (is_full(stream))
		return payloads_reject(stream, delivery->payloads,
							   pstrdup(unpack_sql_state(ERRCODE_STREAM_FULL)),
							   psprintf("stream \"%s\" is full", stream_name(stream)));
	return payloads_store(table, delivery->payloads, true).rejected;
}

static bool
store(void *argument)
{
	Delivery *delivery = argument;
	Oid stream = delivery->inbox->stream;
	Relation table;

	if (!ConditionalLockRelationOid(stream, RowExclusiveLock))
		return false;
	table = is_stream(stream) ? try_table_open(stream, NoLock) : NULL;
	delivery->gone = table == NULL;
	if (table)
	{
		delivery->rejected = store_or_reject(table, delivery);
		table_close(table, NoLock);
	}
	return true;
}

static List *
first_payloads(Inbox *inbox)
{
	List *texts = NIL;
	Size bytes = 0;
	dlist_iter each;

	dlist_foreach (each, &inbox->payloads)
	{
		Payload *payload = dlist_container(Payload, in_inbox, each.cur);

		texts = lappend(texts, payload->text);
		bytes += strlen(payload->text);
		if (list_length(texts) >= inbox->most_payloads || bytes >= STORE_BYTES)
			break;
	}
	return texts;
}

static void
drop_payloads(Inbox *inbox, int count)
{
	for (; count > 0; count--)
	{
		Payload *payload =
			dlist_container(Payload, in_inbox, dlist_pop_head_node(&inbox->payloads));

		payload_bytes -= GetMemoryChunkSpace(payload);
		pfree(payload);
	}
	if (payload_bytes == 0)
		MemoryContextReset(memory);
}

static void
publish(Inbox *inbox, int64 rejected)
{
	StreamSlot *slot = slot_acquire(inbox->stream);

	slot->counters.rejected += rejected + inbox->overflowed;
	slot->payloads_blocked = inbox->blocked;
	slot_release(slot);
	if (rejected + inbox->overflowed > 0)
		event_record("rejected", inbox->stream,
					 "%lld payloads became dead letters, and %lld found no room in memory",
					 (long long) rejected, (long long) inbox->overflowed);
	inbox->overflowed = 0;
}

static bool
is_fault(const ErrorData *error)
{
	return error && error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE;
}

/* A payload that keeps timing out becomes a dead letter, or it would block its channel for good. */
static bool
try_delivery(Delivery *delivery, Guard *guard)
{
	Inbox *inbox = delivery->inbox;
	Guard second_guard = guard_for(inbox->stream);

	if (guard_run(guard, store, delivery))
		return true;
	if (!is_fault(guard->error) || list_length(delivery->payloads) != 1 ||
		++inbox->lone_faults < MOST_LONE_FAULTS)
		return false;
	delivery->fault = guard->error;
	return guard_run(&second_guard, store, delivery);
}

static void
deliver(Inbox *inbox)
{
	Delivery delivery = {.inbox = inbox, .payloads = first_payloads(inbox)};
	Guard guard = guard_for(inbox->stream);

	guard.timeout_us = inbox->timeout_us;
	if (try_delivery(&delivery, &guard))
	{
		drop_payloads(inbox, list_length(delivery.payloads));
		inbox->most_payloads = Min(inbox->most_payloads * 2, STORE_PAYLOADS);
		inbox->blocked &= !dlist_is_empty(&inbox->payloads);
		inbox->lone_faults = 0;
		inbox->retry_at = 0;
	}
	else
	{
		bool fault = is_fault(guard.error);

		if (fault)
		{
			guard_log(&guard, "store a channel's payloads");
			inbox->most_payloads = Max(1, list_length(delivery.payloads) / 16);
		}
		delivery.rejected = 0;
		inbox->blocked = true;
		inbox->retry_at = clock_now() + (fault ? 4 * inbox->timeout_us : 4 * RETRY_US);
	}
	if (!delivery.gone)
		publish(inbox, delivery.rejected);

	dlist_delete(&inbox->in_pending);
	inbox->pending = !dlist_is_empty(&inbox->payloads);
	if (inbox->pending)
		dlist_push_tail(&pending, &inbox->in_pending);
}

/* The inbox to deliver first, or NULL.  Those due by then take turns. */
static Inbox *
next_inbox(TimestampTz due_by)
{
	Inbox *next = NULL;
	dlist_iter each;

	dlist_foreach (each, &pending)
	{
		Inbox *inbox = dlist_container(Inbox, in_pending, each.cur);

		if (inbox->retry_at <= due_by)
			return inbox;
		if (next == NULL || inbox->retry_at < next->retry_at)
			next = inbox;
	}
	return next;
}

static bool
caught_up(void)
{
	Inbox *next = next_inbox(0);

	return next == NULL || next->retry_at != 0;
}

TimestampTz
channels_turn(TimestampTz now)
{
	WorkerSlot *slot = this_worker.slot;
	uint64 wanted = worker_status(slot).syncs_wanted;
	Inbox *inbox;

	if (!follow_definitions(now))
		return now + RETRY_US;
	if (caught_up() && (notifyInterruptPending || wanted > sync_under_way))
	{
		sync_under_way = wanted;
		listen_receive(on_notification);
	}

	inbox = next_inbox(now);
	if (inbox && inbox->retry_at <= now)
	{
		deliver(inbox);
		engine_overhead(this_worker.engine, clock_now() - now);
	}
	if (caught_up())
	{
		SpinLockAcquire(&slot->mutex);
		slot->status.syncs_done = sync_under_way;
		SpinLockRelease(&slot->mutex);
	}
	return inbox ? Max(now, inbox->retry_at) : DT_NOEND;
}
