/*
 * arrivals.c
 *		Notes each row that a producer adds, and holds producers off a full stream.
 *
 * This is the hot path of every INSERT and COPY.  A statement looks at shared
 * memory once, before its first row, and each row then only extends a local run.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/latch.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "base/settings.h"
#include "catalog/stream_catalog.h"
#include "compat.h"
#include "shmem/commit_note.h"
#include "shmem/slot.h"
#include "shmem/worker_slot.h"
#include "shmem/worker_start.h"
#include "stream/arrivals.h"

#define FULL_POLL_MS 5

/* What a statement keeps in ii_AmCache: the address of one of these. */
static char feeds_a_stream;
static char feeds_no_stream;

/*
 * The stream's max_backlog, or -1 if the table is no stream: LIKE copies our index
 * to other tables.  A restore can still make it one, so that answer is not kept.
 */
static int64
backlog_bound(Relation table, Relation index)
{
	if (index->rd_amcache == NULL)
	{
		StreamDef *def = stream_catalog_get(RelationGetRelid(table));

		if (def == NULL)
			return -1;
		index->rd_amcache = MemoryContextAlloc(index->rd_indexcxt, sizeof(int64));
		*(int64 *) index->rd_amcache = def->max_backlog;
	}
	return *(int64 *) index->rd_amcache;
}

static int64
committed_backlog(Oid stream)
{
	StreamSlot *slot = slot_find(stream, false);
	int64 backlog = 0;

	if (slot)
	{
		backlog = slot->backlog;
		slot_release(slot);
	}
	return backlog;
}

static void
report_full(Relation table, const StreamSlot *slot)
{
	const char *why = "they come faster than its queries take them";
	const char *remedy = "Send more slowly, allow a max_loss";

	switch (slot->state)
	{
		case STREAM_IS_RUNNING:
			break;
		case STREAM_IS_PAUSED:
			why = "the stream is paused";
			remedy = "Resume it with dsqos.resume()";
			break;
		case STREAM_IS_UNREAD:
			why = "no query reads the stream";
			remedy = "Create a view or an action on it";
			break;
		case STREAM_IS_CLOGGED:
			why = "its dead letters have reached their bound";
			remedy = "Call dsqos.retry() or dsqos.discard()";
			break;
		case STREAM_IS_BACKED_OFF:
			why = "its last batch was rolled back";
			remedy = "See dsqos.health() for the cause";
			break;
	}
	ereport(ERROR, errcode(ERRCODE_STREAM_FULL),
			errmsg("stream \"%s\" is full", RelationGetRelationName(table)),
			errdetail("%lld rows are waiting, and %s.", (long long) slot->backlog, why),
			errhint("%s, or raise its max_backlog.", remedy), errtable(table));
}

/*
 * Only committed rows count, so a statement never waits for itself.  A worker
 * never waits at all: it may be the one that has to make the room.
 */
static void
wait_for_room(Relation table)
{
	Oid stream = RelationGetRelid(table);
	TimestampTz give_up_at = TimestampTzPlusMilliseconds(clock_now(), settings.full_timeout_ms);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos full stream", ALLOCSET_SMALL_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(scratch);

	for (;;)
	{
		StreamDef *def = stream_catalog_get(stream);
		StreamSlot slot;

		if (def == NULL || !slot_copy(stream, &slot) || slot.backlog < def->max_backlog)
			break;
		worker_ensure(slot.worker);
		if (!def->wait_when_full || in_dsqos_worker || clock_now() >= give_up_at)
			report_full(table, &slot);

		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, FULL_POLL_MS,
						 PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(scratch);
}

static pg_noinline void
begin_statement(Relation table, Relation index, IndexInfo *info)
{
	int64 bound = backlog_bound(table, index);

	if (bound >= 0 && committed_backlog(RelationGetRelid(table)) >= bound)
		wait_for_room(table);
	info->ii_AmCache = bound >= 0 ? &feeds_a_stream : &feeds_no_stream;
}

/* While an index is rebuilt concurrently there are two, and each reports the row. */
static inline bool
just_noted(const RunList *added, BlockNumber block, OffsetNumber offset)
{
	const Run *last = added->length > 0 ? &added->runs[added->length - 1] : NULL;

	return last && last->block == block && last->first + last->span - 1 == offset;
}

void
arrival_note_row(Relation table, Relation index, IndexInfo *info, ItemPointer row)
{
	BlockNumber block = ItemPointerGetBlockNumber(row);
	OffsetNumber offset = ItemPointerGetOffsetNumber(row);
	CommitNote *note;

	if (unlikely(info->ii_AmCache == NULL))
		begin_statement(table, index, info);
	if (unlikely(info->ii_AmCache != &feeds_a_stream))
		return;

	note = commit_note_for_rows(RelationGetRelid(table));
	note->flags |= NOTE_START;
	note->toast_table = table->rd_rel->reltoastrelid;
	if (likely(!just_noted(&note->added, block, offset)))
		run_list_add_row(&note->added, TopTransactionContext, block, offset);
}

/* TRUNCATE, VACUUM FULL, a rewrite by ALTER TABLE and a restore all end in a build. */
void
arrival_note_build(Relation table)
{
	if (!IsBinaryUpgrade && is_stream(RelationGetRelid(table)))
		commit_note_add(RelationGetRelid(table),
						compat_new_storage(table) ? NOTE_REWRITTEN : NOTE_RECOUNT);
}

void
arrival_count_indexes(Relation table, int *ours, int *others)
{
	Oid method = get_index_am_oid(ARRIVAL_METHOD, false);
	ListCell *cell;

	*ours = *others = 0;
	foreach (cell, RelationGetIndexList(table))
	{
		HeapTuple index = SearchSysCache1(RELOID, ObjectIdGetDatum(lfirst_oid(cell)));

		if (!HeapTupleIsValid(index))
			continue;
		if (((Form_pg_class) GETSTRUCT(index))->relam == method)
			(*ours)++;
		else
			(*others)++;
		ReleaseSysCache(index);
	}
}
