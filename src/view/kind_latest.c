/*
 * kind_latest.c
 *		A view of DISTINCT or DISTINCT ON, which stores one row for each key.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "view/kind_latest.h"
#include "view/merge_queue.h"
#include "view/order.h"
#include "view/splitter.h"
#include "view/write_order.h"

/* Returns the number of ranks. */
static int
rank_values(ViewShape *shape)
{
	ListCell *cell;
	int rank = 0;

	foreach (cell, shape->core->sortClause)
	{
		SortGroupClause *clause = lfirst(cell);
		int index =
			splitter_find_column(shape, get_sortgroupclause_expr(clause, shape->core->targetList));
		ViewColumn *column = &shape->layout.columns[index];

		if (column->role == COLUMN_VALUE && column->rank == 0)
		{
			column->comparison = *clause;
			column->rank = ++rank;
		}
	}
	return rank;
}

static void
rank_by_age(Splitter *splitter, int ranks)
{
	ListCell *cell;

	foreach (cell, order_age_values(&splitter->shape->layout))
		splitter_add_tie_breaker(splitter, lfirst(cell), ++ranks);
}

static void
split(Splitter *splitter, Query *read)
{
	splitter_add_keys(splitter, read->distinctClause);
	splitter_restate(splitter, read);

	int ranks = rank_values(splitter->shape);

	if (view_picks_rows(&splitter->shape->layout) &&
		splitter->shape->layout.rules >= QUERY_LAYOUT_SECOND)
		rank_by_age(splitter, ranks);
	read->distinctClause = NIL;
	read->hasDistinctOn = false;
}

static void
keep_first_of_each(Query *write, const ViewLayout *layout, List *keys)
{
	write->distinctClause = keys;
	if (layout->nkeys == layout->ncolumns)
		return;

	ListCell *cell;

	write->hasDistinctOn = true;
	foreach (cell, keys)
		if (OidIsValid(lfirst_node(SortGroupClause, cell)->sortop))
			write->sortClause = lappend(write->sortClause, copyObject(lfirst(cell)));
	write->sortClause = list_concat(write->sortClause, order_of_ranks(layout, write->targetList));
	write_order_newest_first(write, layout);
}

static void
merge_latest(Merge *merge, const TupleTableSlot *input)
{
	merge_make_row(merge, input);
	merge_queue_add(merge);
}

const ViewKind view_of_latest = {.holds = "distinct rows",
								 .keyed = true,
								 .split = split,
								 .merge_row = merge_latest,
								 .merge_end = merge_queue_drain,
								 .reduce = keep_first_of_each};
