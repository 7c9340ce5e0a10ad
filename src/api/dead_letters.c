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
#include "parser/parse_relation.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "api/args.h"
#include "base/encoding.h"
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

static void
isolate(void *attempt)
{
	failing_rows_isolate(attempt);
}

/* Every row is tried: those that got the query marked failed may be the only bad ones. */
static void
run_letters(Retry *retry, Batch *batch)
{
	QueryAttempt attempt = {.def = retry->def, .batch = batch, .give_up_at = DT_NOEND};

	if (OidIsValid(retry->def->view))
		encoding_run_unconverted(isolate, &attempt);
	else
		isolate(&attempt);
	if (attempt.broken)
		report_still_failing(retry->def, attempt.error->sqlerrcode, error_text(attempt.error));
	if (attempt.failed && retry->error == NULL)
	{
		retry->error_code = attempt.error->sqlerrcode;
		retry->error = MemoryContextStrdup(retry->context, error_text(attempt.error));
	}
	retry->processed += batch->nrows - bms_num_members(attempt.failed);
}

/*
 * Runs the letters that came from origin as rows of stream.  The last batch is empty, which
 * shows that a query with no letters can run.
 */
static void
retry_rows(Retry *retry, Oid origin, Oid stream, bool released)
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
		batch->released = released;
		more = dead_letter_take(batch, origin, retry->def->id, &next_id, retry->id_bound);
		identity_leave(caller);
		run_letters(retry, batch);
	}
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(scratch);
	table_close(table, NoLock);
}

static void
retry_stream(Retry *retry, Oid origin, Oid stream)
{
	retry_rows(retry, origin, stream, true);
	retry_rows(retry, origin, stream, false);
}

/* Whether each column of stream is one of origin's, so that none would be made up as NULL. */
static bool
has_columns_of(Oid origin, Oid stream)
{
	Relation from = table_open(origin, AccessShareLock);
	Relation to = table_open(stream, AccessShareLock);
	bool all = true;

	for (int i = 0; i < RelationGetNumberOfAttributes(to); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(to), i);

		all &= column->attisdropped || attnameAttNum(from, NameStr(column->attname), false) > 0;
	}
	table_close(to, NoLock);
	table_close(from, NoLock);
	return all;
}

/* Why the letters from a stream that the query has left cannot run, or NULL. */
static const char *
obstacle_to_former(const QueryDef *def, Oid origin)
{
	/* The owner gets the rows, whoever retries, and running no longer checks rights on origin. */
	Identity caller = identity_enter(def->owner, NULL);
	bool readable = may_read_stream(origin);

	identity_leave(caller);
	if (!readable)
		return "The query's owner may not read all rows and columns of that stream.";
	if (list_length(def->sources) != 1)
		return "The query now reads several other streams.";
	if (!has_columns_of(origin, linitial_oid(def->sources)))
		return "The stream that the query now reads has columns that those rows lack.";
	return NULL;
}

static void
retry_former_stream(Retry *retry, Oid origin)
{
	const QueryDef *def = retry->def;
	const char *obstacle = obstacle_to_former(def, origin);

	if (obstacle)
	{
		ereport(
			WARNING,
			errmsg("query %s keeps its dead letters from stream \"%s\", which it no longer reads",
				   query_display_name(def), stream_name(origin)),
			errdetail_internal("%s", obstacle),
			errhint("Move the query back and retry, or call dsqos.discard() on that stream."));
		return;
	}
	lock_batches(origin);
	commit_note_add(origin, NOTE_CHANGED | NOTE_START);
	retry_stream(retry, origin, linitial_oid(def->sources));
}

PG_FUNCTION_INFO_V1(dsqos_retry);
Datum
dsqos_retry(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("dsqos.retry()");

	QueryDef *def = definition_lock_own(arg_text(fcinfo, 0, "name"), QUERY_TO_RUN);
	Retry retry = {.def = def, .id_bound = dead_letter_id_bound(), .context = CurrentMemoryContext};
	ListCell *cell;

	foreach (cell, list_difference_oid(letter_catalog_streams(def->id), def->sources))
		retry_former_stream(&retry, lfirst_oid(cell));
	foreach (cell, def->sources)
		retry_stream(&retry, lfirst_oid(cell), lfirst_oid(cell));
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
		!list_member_oid(list_concat(letter_catalog_streams(def->id), def->sources), stream))
		require_table_owner(stream);
	lock_batches(stream);
	commit_note_add(stream, NOTE_CHANGED | NOTE_START);
	PG_RETURN_INT64(dead_letter_discard(stream, def ? def->id : ANY_QUERY));
}
