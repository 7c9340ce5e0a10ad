/*
 * outcomes.c
 *		Stores the results of a closing group's aggregates, so that their inputs can go.
 *
 * One row beside the inputs (group_inputs.c) takes the results, and readers ignore the inputs from
 * then on.  So closing.c can delete those in as many steps as it needs.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "base/clock.h"
#include "view/change_rows.h"
#include "view/group_inputs.h"
#include "view/outcomes.h"
#include "view/results_search.h"

/* The group is held in memory, and done in one step.  A larger one keeps its inputs. */
#define MAX_GROUP_BYTES ((Size) 64 * 1024 * 1024)

static bool
compute_and_insert(Results *results, TupleTableSlot *group, TupleTableSlot *outcomes)
{
	ShownRows kept = shown_kept_row(results, &group->tts_tid, MAX_GROUP_BYTES);
	bool computed = shown_rows_next(&kept);

	for (int i = 0; computed && i < results->layout->ncolumns; i++)
		if (results->layout->columns[i].role == COLUMN_OUTCOME)
			row_put(outcomes, results->columns[i], row_get(kept.row, i - 1));
	if (computed)
		results_insert(results, outcomes);
	shown_rows_free(&kept);
	return computed;
}

bool
outcomes_store(Results *results, TupleTableSlot *group, bool tried_before)
{
	if (!group_inputs_can_be_freed(results->layout))
		return false;

	TupleTableSlot *outcomes = results_row_of_group(results, group, PART_DISTINCT);

	row_put(outcomes, results->columns[group_inputs_number_column(results->layout)],
			(NullableDatum){.value = Int64GetDatum(OUTCOME_NUMBER)});
	row_put(outcomes, results->touched, (NullableDatum){.isnull = true});
	if (results->tombstones > 0)
		row_put(outcomes, results->touched,
				(NullableDatum){.value = TimestampTzGetDatum(clock_wall(clock_now()))});

	bool concluded = results_find(results, outcomes, NULL) ||
					 (!tried_before && compute_and_insert(results, group, outcomes));

	ExecDropSingleTupleTableSlot(outcomes);
	return concluded;
}
