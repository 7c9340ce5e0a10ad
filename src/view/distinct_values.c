/*
 * distinct_values.c
 *		Stores the values that a group's DISTINCT aggregates have seen.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/rel.h"

#include "view/distinct_values.h"
#include "view/group_inputs.h"
#include "view/results_search.h"
#include "view/row_identity.h"

static bool
may_be_hidden(const Results *results, const TupleTableSlot *value)
{
	NullableDatum touched = row_get(value, results->touched);

	return touched.isnull || DatumGetTimestampTz(touched.value) <= results->hidden_through;
}

static void
put_session(const Results *results, TupleTableSlot *row, TimestampTz session)
{
	row_put(row, results->columns[results->layout->session_key],
			(NullableDatum){.value = TimestampTzGetDatum(session)});
}

static void
write_value(Merge *merge, const TupleTableSlot *input, int mark, const TimestampTz *session)
{
	Results *results = merge->results;
	const ViewLayout *layout = merge->layout;

	if (input->tts_isnull[mark] || !DatumGetBool(input->tts_values[mark]))
		return;
	merge_start_row(merge, input, PART_DISTINCT);
	if (session)
		put_session(results, merge->row, *session);
	row_put(merge->row, results->columns[mark], row_get(input, mark));
	for (int i = mark + 1; i < layout->ncolumns && layout->columns[i].role == COLUMN_ARGUMENT; i++)
		row_put(merge->row, results->columns[i], row_get(input, i));
	if (merge_has_expired(merge))
		return;
	if (results->tombstones > 0)
		merge_touch_row(merge);
	if (!results_find(results, merge->row, NULL))
		results_insert(results, merge->row);
	else if (results->tombstones > 0 && may_be_hidden(results, results->found))
		results_replace(results, results->found, merge->row);
}

void
distinct_values_write(Merge *merge, const TupleTableSlot *input, const TimestampTz *session)
{
	for (int i = 0; i < merge->layout->ncolumns; i++)
		if (merge->layout->columns[i].role == COLUMN_MARK && !merge->layout->columns[i].per_row)
			write_value(merge, input, i, session);
	if (!merge->layout->has_inputs)
		return;
	merge_start_row(merge, input, PART_DISTINCT);
	if (session)
		put_session(merge->results, merge->row, *session);
	group_inputs_write(merge, input);
}

/* The later of two sessions is the one that moves, and it spans no more than the grace. */
void
distinct_values_move(Results *results, TupleTableSlot *from, TimestampTz session)
{
	Allowance all = ALLOWANCE_UNLIMITED;
	Sweep *sweep = results_sweep_values(results, from, NULL, &all);
	TupleTableSlot *moved =
		MakeSingleTupleTableSlot(RelationGetDescr(results->table), &TTSOpsVirtual);

	while (sweep_next(sweep))
	{
		TupleTableSlot *value = sweep_row(sweep);

		if (value == NULL || !results_same_keys(results, from, value))
			continue;
		put_session(results, ExecCopySlot(moved, value), session);
		results_delete(results, value);
		if (!results_find(results, moved, NULL))
			results_insert(results, moved);
	}
	sweep_end(sweep);
	ExecDropSingleTupleTableSlot(moved);
}
