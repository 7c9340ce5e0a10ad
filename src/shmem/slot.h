/*
 * slot.h
 *		A stream's queue, counters and state in shared memory.
 *
 * A slot is an entry of a shared hash table, whose partition lock is its lock.
 * Hold one slot at a time, briefly.  Anyone may create a slot; only its worker
 * removes it, or hands it to another worker.
 */
#ifndef DSQOS_SHMEM_SLOT_H
#define DSQOS_SHMEM_SLOT_H

#include "nodes/pg_list.h"

#include "core/engine.h"
#include "core/latency.h"
#include "shmem/run_queue.h"
#include "shmem/shared.h"
#include "shmem/watermark.h"

#define CAUSE_BYTES 240

/* What a transaction did to a stream, besides adding rows. */
#define NOTE_CHANGED 0x01     /* its options, queries or dead letters */
#define NOTE_CREATED 0x02     /* it has just become a stream */
#define NOTE_CHANNEL 0x04     /* its channel may be another now */
#define NOTE_RECOUNT 0x08     /* waiting rows were deleted or updated */
#define NOTE_REWRITTEN 0x10   /* its table has a new file */
#define NOTE_START 0x20       /* start the worker, which a restore must not do */
#define NOTE_NEW_TIME 0x40    /* its event_time is another, so its watermark starts again */
#define NOTE_FORGET_KEYS 0x80 /* with NOTE_CHANGED: its update filter may hold an erased value */

typedef enum StreamState
{
	STREAM_IS_RUNNING,
	STREAM_IS_PAUSED,
	STREAM_IS_UNREAD,    /* it has no query */
	STREAM_IS_CLOGGED,   /* its dead letters have reached their bound */
	STREAM_IS_BACKED_OFF /* a batch was rolled back and will be tried again */
} StreamState;

/* What became of rows.  slot_arrived() says which of these add up to the arrivals. */
typedef struct StreamCounters
{
	int64 processed;
	int64 filtered;
	int64 shed;
	int64 expired;
	int64 removed;
	int64 missed;
	int64 failed;
	int64 rejected;
	int64 duplicates; /* of those filtered */
	int64 future;     /* dated far ahead of their arrival */
} StreamCounters;

typedef struct StreamSlot
{
	Oid stream;
	int worker;
	bool in_news;  /* its worker has been told to look */
	bool reserved; /* a reservation covers it, so it belongs on worker 0 */
	int notes;     /* NOTE_* that its worker has not yet acted on */

	RunQueue queue;
	uint64 stale_before; /* runs before this position name a file that was replaced */
	uint64 shift;        /* grows by the most that a recount has added to any run's position */
	int64 backlog;       /* the rows of the queue's runs, plus those missing */
	int64 missing;       /* not where a run said: deleted or moved, as a recount will tell */
	int64 open_balance;  /* rows gone less rows found, which the next recount may cancel */
	uint32 lost_notes;   /* the database's, when slot_recover_lost_notes() last acted */
	uint64 recounts_wanted;
	uint64 recounts_done; /* 0 until the table has been read once */

	StreamState state;
	char cause[CAUSE_BYTES]; /* of STREAM_IS_BACKED_OFF */
	TimestampTz due_from;    /* when it was last resumed; deadlines run from no earlier */

	bool ignored_cancel;             /* its last batch could be ended only by ending the worker */
	bool payloads_blocked;           /* payloads are waiting for a lock on its table */
	int64 dead_pages;                /* yet to be reclaimed */
	TimestampTz snapshot_held_since; /* when an old snapshot began to hold them, or 0 */

	dsa_pointer feeds; /* the OIDs of the streams that its batches have written to */
	int nfeeds;

	Watermark watermark;
	TimestampTz future_at; /* when it last took a row that was dated far ahead, or 0 */

	FlowStatus status;
	StreamCounters counters;
	LatencyHistogram latency;
} StreamSlot;

extern StreamSlot *slot_find(Oid stream, bool exclusive); /* or NULL */
extern StreamSlot *slot_acquire(Oid stream);              /* exclusive; creates it if need be */
extern void slot_release(StreamSlot *slot);
extern void slot_remove(Oid stream);

/* For assertions: whether this process has the slot exclusively. */
extern bool slot_is_locked(const StreamSlot *slot);

extern bool slot_copy(Oid stream, StreamSlot *copy);
extern RunQueue slot_queue(Oid stream);

#define ANY_WORKER (-1)
extern List *slot_streams(int worker);

/* Makes the slot's worker look at it.  Without wake, at its next turn. */
extern void slot_tell_worker(StreamSlot *slot, bool wake);

/*
 * Records what a committed transaction did, and returns the stream's worker.  The watermark may go
 * to advance_to behind these runs; that is DT_NOBEGIN for no advance.
 */
extern int slot_announce(Oid stream, int notes, const Run *runs, int64 nruns,
						 TimestampTz advance_to);

/* clock_now(), but later than any that this process has had. */
extern TimestampTz slot_fresh_arrival(void);

/* Adds what a committed transaction has counted. */
extern void slot_count(Oid stream, const StreamCounters *counts);

/* Has the stream read afresh if any commit since the last call could not be announced. */
extern void slot_recover_lost_notes(Oid stream);

extern void slot_add_feed(StreamSlot *slot, Oid downstream);
extern List *slot_feeds(Oid stream);

/* When the oldest waiting row arrived, or DT_NOEND. */
extern TimestampTz slot_oldest_arrival(const StreamSlot *slot);

/* Every row that has yet to be taken has an arrival time of this or later, by clock_wall(). */
extern TimestampTz slot_complete_through(Oid stream);

extern void counters_add(StreamCounters *sum, const StreamCounters *more);
extern void slot_reset_counters(StreamSlot *slot);
extern int64 slot_arrived(const StreamSlot *slot);

extern void slots_destroy(SharedDatabase *dropped);

#endif
