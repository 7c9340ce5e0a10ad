/*
 * kind_rows.c
 *		A view that stores every row that its SELECT yields.
 */
#include "postgres.h"

#include "view/kind_rows.h"
#include "view/merge.h"
#include "view/splitter.h"

void
rows_append(Merge *merge)
{
	if (merge_has_expired(merge))
		return;
	merge_append(merge, merge->row, 0);
	merge->written++;
}

static void
append_row(Merge *merge, const TupleTableSlot *input)
{
	merge_make_row(merge, input);
	rows_append(merge);
}

const ViewKind view_of_rows = {.holds = "rows", .split = splitter_restate, .merge_row = append_row};
