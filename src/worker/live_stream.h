/*
 * live_stream.h
 *		What a worker keeps about each of its streams.
 */
#ifndef DSQOS_WORKER_LIVE_STREAM_H
#define DSQOS_WORKER_LIVE_STREAM_H

#include "lib/ilist.h"
#include "lib/pairingheap.h"

#include "catalog/reservation_catalog.h"
#include "catalog/stream_catalog.h"
#include "catalog/passed_keys.h"
#include "query/failing_rows.h"
#include "shmem/slot.h"
#include "stream/recount.h"
#include "stream/shedder.h"
#include "stream/update_filter.h"
#include "worker/crash_watch.h"

/* A stream's work besides its batches. */
typedef enum UpkeepTask
{
	TASK_RELOAD,    /* read its definition and queries */
	TASK_RECOUNT,   /* the slot's recounts_wanted has risen */
	TASK_WATERMARK, /* move it while no row does */
	TASK_QUERIES,   /* query_upkeep() */
	TASK_DEDUP,     /* remove the keys that dedup_within no longer needs */
	TASK_RECLAIM,
	TASK_SHRINK,
	TASK_SWEEP, /* a periodic recount that nobody asked for */
	UPKEEP_TASKS
} UpkeepTask;

/* The stream's next rows go straight to the dead letters of each query that is blamed. */
typedef struct Blame
{
	int64 rows;
	bool unsieved; /* they make the sieve fail */
	int sqlerrcode;
	char message[512];
} Blame;

/* See release_pace.c.  All zeroes is a query that has released nothing. */
typedef struct ReleasePace
{
	int64 most_rows;
	double row_us; /* in the last step */
	int64 quickest_us;
	int lone_row_timeouts;
	FailureStreak streak;
	Blame blame; /* of the next held rows */
	CrashWatch crash_watch;
} ReleasePace;

typedef struct LiveQuery
{
	QueryDef *def;
	FailureStreak streak;
	bool writes_remotely; /* a target, or a partition of one, is a foreign table */
	bool blamed;          /* see Blame */
	bool has_upkeep;      /* true until known otherwise */
	TimestampTz upkeep_at;
	TimestampTz behind_since; /* when a step last left work undone after one that had not; or 0 */
	int upkeep_failures;
	TimestampTz due_watermark; /* see query_advance() */
	uint64 moves_acted_on;     /* see Watermark */
	double stored_per_row;     /* in its last batch */
	ReleasePace release;
} LiveQuery;

/* What follows from batches that were rolled back.  All zeroes is a clean record. */
typedef struct Backoff
{
	int in_a_row;
	int lone_row_timeouts;
	TimestampTz retry_at;
	int lone_row_commit_errors;
	int64 most_rows; /* in a batch, or 0 */
	Blame blame;
} Backoff;

typedef struct LiveStream
{
	Oid stream;

	MemoryContext definition; /* holds def and queries */
	StreamDef *def;           /* NULL until the first TASK_RELOAD */
	List *queries;            /* of LiveQuery */
	uint32 version;           /* see queries_version() */
	int64 dead_letters;
	StreamState hold; /* never STREAM_IS_BACKED_OFF */
	TimestampTz due_from;
	bool pinned; /* to this worker */

	StreamReservation *reservation; /* its own, or NULL */
	FlowGuarantee guarantee;        /* zero except while reservations are being summed */

	Flow *flow;
	RunCursor seen; /* the engine knows of the runs before this */
	TimestampTz last_arrival;
	Backoff backoff;
	int64 lone_row_cpu_us; /* of a row that was run alone at lone_row_at; see cpu_limit_us() */
	TimestampTz lone_row_at;
	CrashWatch crash_watch;

	UpdateFilter *filter;
	Shedder shedder;
	KeyPlace dedup_place;      /* no key that is stored lies before it */
	TimestampTz drifted_until; /* the watermark has followed the clock, or stood, until then */
	bool advances_unread;      /* the catalog may have some that the slot lacks */
	Space space;
	int64 reclaim_pages; /* for each TASK_RECLAIM; keeps pace with the batches */
	Recount recount;
	bool queue_unknown; /* its table has rows that precede those in the queue */
	TimestampTz recount_not_before;

	TimestampTz task_at[UPKEEP_TASKS];
	int task_failures;
	TimestampTz next_task_at;
	pairingheap_node by_task; /* while next_task_at is not DT_NOEND */

	bool watched;
	bool resting;        /* nothing has arrived since its status was last published */
	double load;         /* when its status was last published */
	dlist_node watch;    /* see status_watch() */
	FlowStatus reported; /* as last told in an event */
} LiveStream;

/* Only the entry itself: see ownership.h. */
extern LiveStream *live_stream_add(Oid stream);
extern void live_stream_remove(Oid stream);

extern LiveStream *live_stream_find(Oid stream);
extern List *live_streams(void);
extern long live_stream_count(void);

/* Tells the engine when it may run.  Call it when backoff, recount or TASK_RELOAD changes. */
extern void live_stream_update_readiness(LiveStream *live);

/* Copies its state to the slot, which the caller has locked. */
extern void live_stream_publish(const LiveStream *live, StreamSlot *slot);

#endif
