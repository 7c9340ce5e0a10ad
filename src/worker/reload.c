/*
 * reload.c
 *		Reads a stream's definition and queries into the worker.
 *
 * A change of definition holds the batch lock from before its commit until after its
 * note.  With that lock, then, what is read is current and the note can be cleared.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "base/locks.h"
#include "base/settings.h"
#include "query/query.h"
#include "shmem/blob.h"
#include "shmem/commit_note.h"
#include "shmem/events.h"
#include "shmem/prepared.h"
#include "stream/dead_letter.h"
#include "stream/drift_file.h"
#include "worker/backoff.h"
#include "worker/news.h"
#include "worker/reload.h"
#include "worker/reservations.h"
#include "worker/status.h"
#include "worker/watermarks.h"
#include "worker/worker.h"

static bool
writes_remotely(const QueryDef *def)
{
	ListCell *target;
	ListCell *table;

	foreach (target, def->targets)
	{
		List *tables = find_all_inheritors(lfirst_oid(target), NoLock, NULL);

		foreach (table, tables)
			if (get_rel_relkind(lfirst_oid(table)) == RELKIND_FOREIGN_TABLE)
				return true;
	}
	return false;
}

/*
 * Views come first, so that an action sees them with its batch in them.  A query whose function
 * is missing is being restored, and does not count yet.
 */
static List *
read_queries(List *defs)
{
	List *views = NIL;
	List *actions = NIL;
	ListCell *cell;

	foreach (cell, defs)
	{
		QueryDef *def = lfirst(cell);

		if (!OidIsValid(def->function))
			continue;

		LiveQuery *query = palloc(sizeof(LiveQuery));

		*query = (LiveQuery){.def = def,
							 .writes_remotely = writes_remotely(def),
							 .has_upkeep = true,
							 .due_watermark = DT_NOBEGIN};
		if (OidIsValid(def->view))
			views = lappend(views, query);
		else
			actions = lappend(actions, query);
	}
	return list_concat(views, actions);
}

static void
forget_old_queries(const LiveStream *live)
{
	ListCell *cell;

	foreach (cell, live->queries)
	{
		int32 id = ((LiveQuery *) lfirst(cell))->def->id;

		query_forget(id);
		if (query_catalog_get(id) == NULL)
			blob_forget_query(id);
	}
}

static bool
closes_anything(const StreamDef *stream, List *defs)
{
	ListCell *cell;

	foreach (cell, defs)
	{
		const QueryDef *def = lfirst(cell);

		if (def->close_column || def->session_gap_us > 0 || def->holds_rows)
			return true;
	}
	return OidIsValid(stream->changes_of);
}

/* The new context hangs under the caller's until nothing more can fail. */
static void
replace_definition(LiveStream *live)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos stream", ALLOCSET_SMALL_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(context);
	StreamDef *def = stream_catalog_get(live->stream);
	List *defs = query_catalog_reading(live->stream);
	List *queries = read_queries(defs);

	Assert(batches_are_locked(list_make1_oid(live->stream)));
	MemoryContextSwitchTo(previous);
	def->qos.prompt = closes_anything(def, defs);
	live->dead_letters = dead_letter_count(live->stream, ANY_QUERY);
	if (live->flow == NULL)
		live->flow = engine_add(this_worker.engine, &def->qos, live, clock_now());
	if (live->flow == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	engine_alter(this_worker.engine, live->flow, &def->qos);

	backoff_reload(live, queries);
	MemoryContextSetParent(context, TopMemoryContext);
	if (live->definition)
		MemoryContextDelete(live->definition);
	live->definition = context;
	live->def = def;
	live->queries = queries;
	live->version = queries_version(defs);
}

static StreamState
due_hold(const LiveStream *live)
{
	if (live->def->paused)
		return STREAM_IS_PAUSED;
	if (live->queries == NIL)
		return STREAM_IS_UNREAD;
	return live->dead_letters >= settings.max_dead_letters ? STREAM_IS_CLOGGED : STREAM_IS_RUNNING;
}

/* Starts or ends a hold.  The caller publishes the state, under the slot's lock. */
static void
review_hold(LiveStream *live)
{
	StreamState hold = due_hold(live);

	if (hold == live->hold)
		return;
	if (hold == STREAM_IS_RUNNING)
		live->due_from = clock_now();
	if (hold == STREAM_IS_CLOGGED)
		event_record("held", live->stream, "its %lld dead letters have reached their bound",
					 (long long) live->dead_letters);
	live->hold = hold;
	news_redescribe(live);
}

/* What an earlier worker left in the slot carries over. */
static void
take_over(LiveStream *live)
{
	StreamSlot slot;

	if (!slot_copy(live->stream, &slot))
		return;
	live->due_from = slot.due_from;
	live->hold = slot.state == STREAM_IS_BACKED_OFF ? STREAM_IS_RUNNING : slot.state;

	/* A held stream is not otherwise watched, and would show its last status for ever. */
	live->reported = slot.status;
	if (slot.status.rows_per_s > 0 || slot.status.shed_factor > 0)
		status_watch(live);
	if (slot.ignored_cancel)
		backoff_stubborn(live);
	news_redescribe(live);
}

ReloadOutcome
reload_stream(LiveStream *live)
{
	bool first = live->def == NULL;
	StreamSlot *slot;

	if (!try_lock_batches(live->stream))
		return RELOAD_LOCKED;
	prepared_resolve();
	forget_old_queries(live);
	if (!is_stream(live->stream) || get_rel_name(live->stream) == NULL)
	{
		slot_remove(live->stream);
		drift_file_remove(live->stream);
		crash_watch_forget(&live->crash_watch, live->stream);
		return RELOAD_NO_STREAM;
	}
	if (first && restore_under_way())
		return RELOAD_LOCKED;

	replace_definition(live);
	if (first)
		take_over(live);
	review_hold(live);
	reservations_load(live);
	watermarks_load(live);

	slot = slot_acquire(live->stream);
	if (slot->notes & NOTE_FORGET_KEYS)
	{
		update_filter_free(live->filter);
		live->filter = NULL;
	}
	slot->notes &= ~(NOTE_CHANGED | NOTE_FORGET_KEYS);
	slot->ignored_cancel &= first;
	live_stream_publish(live, slot);
	slot_release(slot);
	return RELOAD_DONE;
}
