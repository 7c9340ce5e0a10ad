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
#include "query/failing_rows.h"
#include "shmem/slot.h"
#include "stream/recount.h"
#include "stream/update_filter.h"
#include "worker/crash_watch.h"

/* A stream's work besides its batches. */
typedef enum UpkeepTask
{
	TASK_RELOAD,  /* read its definition */
	TASK_RECOUNT, /* because something is known to be amiss */
	TASK_QUERIES, /* of its queries */
	TASK_RECLAIM,
	TASK_SHRINK,
	TASK_SWEEP, /* a recount in case something is */
	UPKEEP_TASKS
} UpkeepTask;

typedef struct LiveQuery
{
	QueryDef *def;
	FailureStreak streak;
	bool has_upkeep; /* true until known otherwise */
	TimestampTz upkeep_at;
} LiveQuery;

/* What follows from batches that were rolled back.  All zeroes is a clean record. */
typedef struct Backoff
{
	int in_a_row;
	int lone_row_timeouts;
	TimestampTz retry_at;
	int64 most_rows;   /* in a batch, or 0 */
	int32 stuck_query; /* that the next row is to be a dead letter of, or 0 */
} Backoff;

typedef struct LiveStream
{
	Oid stream;

	MemoryContext definition; /* holds def and queries */
	StreamDef *def;           /* NULL until first loaded */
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
	CrashWatch crash_watch;

	UpdateFilter *filter;
	Space space;
	int64 reclaim_pages; /* at a time; keeps pace with the batches */
	Recount recount;
	bool queue_unknown; /* its table has rows that precede those in the queue */
	TimestampTz recount_not_before;

	TimestampTz task_at[UPKEEP_TASKS];
	int task_failures;
	TimestampTz next_task_at;
	pairingheap_node by_task; /* while next_task_at is not DT_NOEND */

	bool watched;
	bool resting;        /* nothing has arrived since its status was last published */
	double load;         /* as of then */
	dlist_node watch;    /* see status_watch() */
	FlowStatus reported; /* in events */
} LiveStream;

extern LiveStream *live_stream_find(Oid stream);
extern List *live_streams(void);
extern long live_stream_count(void);

/* Looks at the streams that the news names, or with all, at every one of this worker's. */
extern void live_streams_read_news(bool all);

/* Acts on what the stream's slot says now. */
extern void live_stream_look(Oid stream);

/* Describes the whole backlog to the engine afresh. */
extern void live_stream_redescribe(LiveStream *live);

/* Lets the engine run it, or not, after a change to anything that decides that. */
extern void live_stream_update_readiness(LiveStream *live);

/* Starts or ends a hold.  The caller publishes the state, under the slot's lock. */
extern void live_stream_review_hold(LiveStream *live);
extern void live_stream_publish(const LiveStream *live, StreamSlot *slot);

/*
 * Takes, without waiting, the locks for running the stream's queries, and opens its
 * table.  NULL if one is held, if a joined stream is still on another worker, or, with
 * *stale set, if the definition is out of date.
 */
extern Relation live_stream_open(LiveStream *live, bool *stale);

extern void live_stream_forget(LiveStream *live);

#endif
