/*
 * release.c
 *		Runs a query on the held rows that its watermark has passed.
 *
 * The rows leave their table in the transaction that writes their results, as a batch's leave their
 * stream.  Those of a query that is marked failed stay held until it is mended.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "join/held_rows.h"
#include "query/query.h"
#include "query/release.h"
#include "stream/frontier.h"

static TimestampTz
first_due(const QueryDef *def, TimestampTz frontier, Allowance *allowance, Oid *stream)
{
	TimestampTz first = DT_NOEND;
	ListCell *cell;

	foreach (cell, def->sources)
	{
		TimestampTz due = held_first_due(def, lfirst_oid(cell), frontier, allowance);

		if (due < first)
			*stream = lfirst_oid(cell);
		first = Min(first, due);
	}
	return first;
}

static TimestampTz
run_due_rows(const QueryDef *def, TimestampTz frontier, Allowance *allowance, Release *release)
{
	Oid stream = InvalidOid;
	TimestampTz due = first_due(def, frontier, allowance, &stream);

	if (due >= frontier || release->most_rows == 0 || def->failure)
		return due;

	Batch *batch = held_take(def, stream, frontier, release->most_rows, allowance);

	if (batch->nrows == 0)
		return due;
	release->stream = stream;
	release->rows = batch->nrows;
	release->indivisible = bms_num_members(batch->tied) == batch->nrows - 1;
	release->attempt = (QueryAttempt){
		.def = def,
		.batch = batch,
		.streak = release->streak,
		.may_start_over = true,
		.give_up_at = release->indivisible ? DT_NOEND : clock_now() + release->search_us};
	if (release->blame_state)
		failing_rows_set_aside(&release->attempt, release->blame_state, release->blame_message);
	else
		failing_rows_isolate(&release->attempt);
	return release_is_settled(release) ? first_due(def, frontier, allowance, &stream) : due;
}

static TimestampTz
release_step(const QueryDef *def, TimestampTz frontier, Allowance *allowance, Release *release)
{
	int64 spent = allowance->spent;
	TimestampTz due = run_due_rows(def, frontier, allowance, release);

	if (allowance->spent > spent)
		frontier_store(def, frontier);
	return due;
}

TimestampTz
release_and_advance(const QueryDef *def, TimestampTz frontier, Allowance *allowance,
					Release *release)
{
	TimestampTz held_from =
		def->holds_rows ? release_step(def, frontier, allowance, release) : DT_NOEND;

	if (!release_is_settled(release))
		return DT_NOEND;

	TimestampTz due = query_advance(def, frontier, allowance, held_from);

	release->rows_are_due = held_from < frontier;
	return held_from != DT_NOEND && def->failure == NULL ? Min(due, held_from + 1) : due;
}
