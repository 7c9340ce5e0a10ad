/*
 * kind_groups.c
 *		A view that stores its aggregates' partial states for each key.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/fmgroids.h"

#include "rewrite/expression.h"
#include "view/aggregate.h"
#include "view/kind_groups.h"
#include "view/merge_queue.h"
#include "view/write_query.h"

void
groups_split(Splitter *splitter, Query *read)
{
	splitter_add_keys(splitter, read->groupClause);
	splitter_restate(splitter, read);
}

void
groups_reduce(Query *write, const ViewLayout *layout, List *keys)
{
	write->groupClause = keys;

	/* See groups_input_is_empty(). */
	if (layout->nkeys == 0)
	{
		query_add_output(write, partial_aggregate(aggregate_call(F_COUNT_, INT8OID, NIL)));
		write->hasAggs = true;
	}
}

bool
groups_input_is_empty(const ViewLayout *layout, const TupleTableSlot *input)
{
	return layout->nkeys == 0 && DatumGetInt64(input->tts_values[input->tts_nvalid - 1]) == 0;
}

/* The statement has no ORDER BY or LIMIT, so its Agg is at the top or under a projection. */
void
groups_stop_at_partial_states(const ViewLayout *layout, PlannedStmt *statement)
{
	Plan *plan = statement->planTree;
	bool has_states = layout->nkeys == 0 || layout->has_inputs;

	for (int i = 0; i < layout->ncolumns; i++)
		has_states |= layout->columns[i].role == COLUMN_STATE;
	if (!has_states)
		return;
	while (plan && IsA(plan, Result))
		plan = outerPlan(plan);
	if (plan == NULL)
		return; /* proved to yield nothing */
	if (!IsA(plan, Agg) || ((Agg *) plan)->aggsplit != AGGSPLIT_SIMPLE)
		elog(ERROR, "the plan of a continuous view does not end in one Agg node");
	((Agg *) plan)->aggsplit = AGGSPLIT_INITIAL_SERIAL;
}

static void
merge_group(Merge *merge, const TupleTableSlot *input)
{
	if (groups_input_is_empty(merge->layout, input))
		return;
	merge_make_row(merge, input);
	merge_queue_add(merge);
}

static bool
regroups(const ViewLayout *layout)
{
	return layout->nkeys == 0 || view_slides(layout) || layout->rolls_up;
}

const ViewKind view_of_groups = {.holds = GROUPS_HOLD,
								 .keyed = true,
								 .aggregated = true,
								 .split = groups_split,
								 .merge_row = merge_group,
								 .merge_end = merge_queue_drain,
								 .reduce = groups_reduce,
								 .adjust_plan = groups_stop_at_partial_states,
								 .regroups = regroups};
