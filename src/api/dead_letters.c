/*
 * dead_letters.c
 *		dsqos.retry() and dsqos.discard().
 *
 * Both hold the batch lock until the caller's transaction ends, so the worker adds no
 * letter meanwhile, and two callers cannot take the same one.
 */
#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/memutils.h"

#include "api/args.h"
#include "base/locks.h"
#include "base/subtransaction.h"
#include "catalog/stream_catalog.h"
#include "query/definition.h"
#include "query/failing_rows.h"
#include "shmem/commit_note.h"
#include "stream/dead_letter.h"

typedef struct Retry
{
	const QueryDef *def;
	int64 id_bound; /* letters from here on are those that failed again */
	int64 processed;
	MemoryContext context;
	int error_code; /* of the first batch in which a row failed again */
	char *error;
} Retry;

static void
report_still_failing(const QueryDef *def, int code, const char *error)
{
	ereport(ERROR, errcode(code), errmsg("query \"%s\" still fails: %s", def->name, error),
			errhint("Its dead letters are kept. Mend the query, and retry again."));
}

/* Every row is tried: those that got the query marked failed may be the only bad ones. */
static void
run_letters(Retry *retry, Batch *batch)
{
	QueryAttempt attempt = {.def = retry->def, .batch = batch, .give_up_at = DT_NOEND};

	failing_rows_isolate(&attempt);
	if (attempt.broken)
		report_still_failing(retry->def, attempt.error->sqlerrcode, error_text(attempt.error));
	if (attempt.failed && retry->error == NULL)
	{
		retry->error_code = attempt.error->sqlerrcode;
		retry->error = MemoryContextStrdup(retry->context, error_text(attempt.error));
	}
	retry->processed += batch->nrows - bms_num_members(attempt.failed);
}

/* The last batch is empty, which shows that a query with no letters can run. */
static void
retry_stream(Retry *retry, Oid stream)
{
	Relation table = table_open(stream, AccessShareLock);
	TupleDesc desc = batch_describe(table);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos retry", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(scratch);
	int64 next_id = 0;

	Assert(batches_are_locked(retry->def->sources));
	for (bool more = true; more; MemoryContextReset(scratch))
	{
		Batch *batch = batch_create(stream, desc);
		Identity caller = identity_enter(retry->def->owner, dead_letter_settings());

		batch->replayed = true;
		more = dead_letter_take(batch, retry->def->id, &next_id, retry->id_bound);
		identity_leave(caller);
		run_letters(retry, batch);
	}
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(scratch);
	table_close(table, NoLock);
}

PG_FUNCTION_INFO_V1(dsqos_retry);
Datum
dsqos_retry(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("dsqos.retry()");

	QueryDef *def = definition_lock_own(arg_text(fcinfo, 0, "name"), QUERY_TO_RUN);
	Retry retry = {.def = def, .id_bound = dead_letter_id_bound(), .context = CurrentMemoryContext};
	ListCell *cell;

	foreach (cell, def->sources)
		retry_stream(&retry, lfirst_oid(cell));
	if (def->failure && retry.processed == 0 && retry.error &&
		strcmp(unpack_sql_state(retry.error_code), def->failure_state) == 0)
		report_still_failing(def, retry.error_code, retry.error);
	def->failure = def->failure_state = NULL;
	query_catalog_update(def);
	PG_RETURN_INT64(retry.processed);
}

PG_FUNCTION_INFO_V1(dsqos_discard);
Datum
dsqos_discard(PG_FUNCTION_ARGS)
{
	Oid stream = arg_stream(fcinfo, 0);
	QueryDef *def =
		PG_ARGISNULL(1) ? NULL : query_catalog_lookup(arg_text(fcinfo, 1, "query"), false);

	PreventCommandIfReadOnly("dsqos.discard()");
	if (def == NULL || !has_privs_of_role(GetUserId(), def->owner) ||
		!list_member_oid(def->sources, stream))
		require_table_owner(stream);
	lock_batches(stream);
	commit_note_add(stream, NOTE_CHANGED | NOTE_START);
	PG_RETURN_INT64(dead_letter_discard(stream, def ? def->id : ANY_QUERY));
}
