/*
 * kind_latest.c
 *		A view of DISTINCT or DISTINCT ON, which stores one row for each key.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "view/kind_latest.h"
#include "view/merge.h"
#include "view/splitter.h"
#include "view/write_query.h"

static void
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
}

static void
split(Splitter *splitter, Query *read)
{
	splitter_add_keys(splitter, read->distinctClause);
	splitter_restate(splitter, read);
	rank_values(splitter->shape);

	/* A sliding view has a row for each key in each slice, and the reader chooses among them. */
	if (!view_slides(&splitter->shape->layout))
	{
		read->distinctClause = NIL;
		read->hasDistinctOn = false;
	}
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
	for (int rank = 1; rank <= layout->ncolumns; rank++)
		for (int i = 0; i < layout->ncolumns; i++)
			if (layout->columns[i].rank == rank)
				write->sortClause =
					lappend(write->sortClause, compare_by(list_nth(write->targetList, i),
														  &layout->columns[i].comparison));
}

static void
merge_latest(Merge *merge, const TupleTableSlot *input)
{
	merge_make_row(merge, input);
	merge_write_keyed(merge, results_hash(merge->results, merge->row));
}

const ViewKind view_of_latest = {.holds = "distinct rows",
								 .keyed = true,
								 .split = split,
								 .merge_row = merge_latest,
								 .reduce = keep_first_of_each};
