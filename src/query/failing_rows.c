/*
 * failing_rows.c
 *		Runs a query on a batch, and deals with its failure.
 *
 * A subtransaction that writes uses up a transaction ID, so a query gets one only after an error.
 *
 * A failing batch is halved until the row is found.  Parts run in their order, so
 * the query sees the good rows just as if they had come in smaller batches.  No part ends between
 * rows that are tied.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "base/identity.h"
#include "base/subtransaction.h"
#include "query/failing_rows.h"
#include "query/query.h"
#include "stream/dead_letter.h"

/* So many successive rows with one error that may_be_the_querys() mark the query broken. */
#define BROKEN_STREAK_ROWS 4

/* However a query's errors are spaced, it makes at most one transaction in so many start over. */
#define WARY_RUNS 64

#define ERRCODE_TRIAL_PASSED MAKE_SQLSTATE('D', 'Q', '0', '0', '1')

typedef struct Search
{
	QueryAttempt *attempt;
	TupleTableSlot *slot;
	MinimalTuple *rows;
	int64 skipped; /* the unsettled rows that a trial leaves out */
	int64 count;   /* to try, from the next */
} Search;

static void
run_whole(void *argument)
{
	QueryAttempt *attempt = argument;

	attempt->rows_out = query_run(attempt->def, attempt->batch);
}

static TupleTableSlot *
row_at(Search *search, int64 index)
{
	return ExecStoreMinimalTuple(search->rows[index], search->slot, false);
}

/* A part keeps its rows' positions, except that each run of replayed rows counts for itself. */
static void
run_part(void *argument)
{
	Search *search = argument;
	QueryAttempt *attempt = search->attempt;
	const Batch *whole = attempt->batch;
	Batch *part = batch_create_part(whole);

	if (!whole->replayed)
		part->uncounted = bms_union(whole->uncounted, attempt->failed);
	for (int32 i = 0; i < search->count; i++)
	{
		TupleTableSlot *row = row_at(search, attempt->settled + search->skipped + i);

		part->last_position = whole->replayed ? i + 1 : batch_row_position(row);
		batch_add_row(part, row, part->last_position);
	}
	attempt->rows_out += query_run(attempt->def, part);
}

static Search
begin_search(QueryAttempt *attempt)
{
	Batch *batch = attempt->batch;
	Search search = {.attempt = attempt,
					 .slot = batch_rewind(batch),
					 .rows = palloc(sizeof(MinimalTuple) * batch->nrows)};

	/* The store is in memory and is never trimmed, so its tuples stay where they are. */
	for (int64 i = 0; batch_next(batch, search.slot); i++)
	{
		bool copied;

		search.rows[i] = ExecFetchSlotMinimalTuple(search.slot, &copied);
	}
	return search;
}

static void
set_aside(Search *search, int64 end, const char *sqlstate, const char *message)
{
	QueryAttempt *attempt = search->attempt;
	Identity previous = identity_enter(attempt->def->owner, dead_letter_settings());

	for (; attempt->settled < end; attempt->settled++)
	{
		TupleTableSlot *row = row_at(search, attempt->settled);

		dead_letter_add_row(attempt->batch, attempt->def->id, row, sqlstate, message);
		attempt->failed = bms_add_member(attempt->failed, batch_row_position(row));
	}
	identity_leave(previous);
}

/* A missing table or right, say, as opposed to a bad value or a violated constraint. */
static bool
may_be_the_querys(const ErrorData *error)
{
	switch (ERRCODE_TO_CATEGORY(error->sqlerrcode))
	{
		case ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION:
			/* Row security refuses one row with the code of a missing right. */
			return error->funcname == NULL || strcmp(error->funcname, "ExecWithCheckOptions") != 0;
		case ERRCODE_FEATURE_NOT_SUPPORTED:
		case ERRCODE_INVALID_SCHEMA_NAME:
		case ERRCODE_INVALID_TRANSACTION_STATE:
		case ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE:
			return true;
		default:
			return false;
	}
}

/* Returns how many rows have now failed with this text, one after another. */
static int
extend_streak(FailureStreak *streak, const char *text)
{
	uint32 hash = hash_bytes((const unsigned char *) text, (int) strlen(text));

	streak->rows = streak->error_hash == hash ? streak->rows + 1 : 1;
	streak->error_hash = hash;
	return streak->rows;
}

static void
end_streak(QueryAttempt *attempt)
{
	if (attempt->streak)
		attempt->streak->rows = 0;
}

static void
blame_row(Search *search, const ErrorData *error)
{
	QueryAttempt *attempt = search->attempt;
	char *text = error_text(error);

	attempt->broken = attempt->streak &&
					  extend_streak(attempt->streak, text) >= BROKEN_STREAK_ROWS &&
					  may_be_the_querys(error);
	if (!attempt->broken)
		set_aside(search, attempt->settled + 1, error_sqlstate(error), text);
	pfree(text);
}

static bool
try_part(Search *search, int64 count)
{
	QueryAttempt *attempt = search->attempt;
	ErrorData *error;

	search->count = count;
	error = subtransaction_try(run_part, search);
	if (error)
	{
		FreeErrorData(attempt->error);
		attempt->error = error;
	}
	return error == NULL;
}

/* A search moves rows only among those that are tied, so this goes by their first places. */
static bool
is_tied(const Search *search, int64 index)
{
	return bms_is_member((int) index + 1, search->attempt->batch->tied);
}

/* The last place up to end where a part may end, or else the first after it. */
static int64
untied_end(const Search *search, int64 start, int64 end)
{
	for (int64 earlier = end; earlier > start; earlier--)
		if (!is_tied(search, earlier))
			return earlier;
	while (is_tied(search, end))
		end++;
	return end;
}

static void
run_and_undo(void *search)
{
	int64 rows_out = ((Search *) search)->attempt->rows_out;

	run_part(search);
	((Search *) search)->attempt->rows_out = rows_out;
	ereport(ERROR, errcode(ERRCODE_TRIAL_PASSED), errmsg_internal("the trial has passed"));
}

/* Of count tied rows that fail, brings to the front one that seems to be the cause. */
static void
single_out(Search *search, int64 count)
{
	MinimalTuple *rows = search->rows + search->attempt->settled;

	while (count > 1)
	{
		search->count = count / 2;

		ErrorData *error = subtransaction_try(run_and_undo, search);
		bool passed = error->sqlerrcode == ERRCODE_TRIAL_PASSED;

		search->skipped += passed ? search->count : 0;
		count = passed ? count - search->count : search->count;
		FreeErrorData(error);
	}

	MinimalTuple culprit = rows[search->skipped];

	memmove(rows + 1, rows, sizeof(MinimalTuple) * search->skipped);
	rows[0] = culprit;
	search->skipped = 0;
}

/*
 * Rows before suspect_end are known to include a failing one, and are halved.  Past
 * it, parts start as long as the last gap between failures and double, so the cost
 * suits both one bad row in a million and a batch of nothing else.
 */
static void
search_rows(Search *search)
{
	QueryAttempt *attempt = search->attempt;
	int64 total = attempt->batch->nrows;
	int64 suspect_end = total;
	int64 last_failure = -1;
	int64 stride = 1;

	while (attempt->settled < total && !attempt->broken &&
		   (total == 1 || clock_now() < attempt->give_up_at))
	{
		int64 start = attempt->settled;
		int64 count =
			start < suspect_end ? Max(1, (suspect_end - start) / 2) : Min(stride, total - start);

		count = untied_end(search, start, start + count) - start;
		if (try_part(search, count))
		{
			attempt->settled += count;
			end_streak(attempt);
			stride = Min(stride * 2, total);
		}
		else if (start + count > untied_end(search, start, start + 1))
			suspect_end = start + count;
		else
		{
			single_out(search, count);
			blame_row(search, attempt->error);
			stride = start - last_failure;
			last_failure = start;
			suspect_end = 0;
		}
	}
}

static ErrorData *
try_whole(QueryAttempt *attempt)
{
	FailureStreak *streak = attempt->streak;

	if (attempt->may_start_over && streak->wary_runs == 0)
	{
		attempt->unprotected = true;
		run_whole(attempt);
		attempt->unprotected = false;
		return NULL;
	}

	ErrorData *error = subtransaction_try(run_whole, attempt);

	if (streak)
		streak->wary_runs = error ? WARY_RUNS : Max(0, streak->wary_runs - 1);
	return error;
}

bool
failing_rows_start_over(const QueryAttempt *attempt, const ErrorData *error)
{
	if (!attempt->unprotected || error == NULL || error_is_transient(error))
		return false;
	attempt->streak->wary_runs = WARY_RUNS;
	return true;
}

void
failing_rows_isolate(QueryAttempt *attempt)
{
	Search search;

	Assert(attempt->streak || !attempt->may_start_over);
	attempt->error = try_whole(attempt);
	if (attempt->error == NULL)
	{
		attempt->settled = attempt->batch->nrows;
		end_streak(attempt);
		return;
	}

	search = begin_search(attempt);
	attempt->broken = !try_part(&search, 0);
	search_rows(&search);
	ExecDropSingleTupleTableSlot(search.slot);
}

void
failing_rows_set_aside(QueryAttempt *attempt, const char *sqlstate, const char *message)
{
	Search search = begin_search(attempt);

	set_aside(&search, attempt->batch->nrows, sqlstate, message);
	ExecDropSingleTupleTableSlot(search.slot);
}
