/*
 * grouping_sets.c
 *		Rolls a view's stored groups up to its GROUPING SETS, ROLLUP or CUBE, on reading.
 *
 * The view stores one group for each value of all the keys together.  The subquery "kept" can
 * already combine any number of stored states, distinct values and inputs, so it only needs
 * the sets.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"

#include "rewrite/expression.h"
#include "view/grouping_sets.h"
#include "view/splitter.h"

/* The output of kept for the key that the core knows by a SortGroupClause's reference. */
static TargetEntry *
stored_key(const ViewShape *shape, const Query *kept, int reference)
{
	TargetEntry *key = get_sortgroupref_tle((Index) reference, shape->core->targetList);

	return list_nth(kept->targetList, splitter_find_column(shape, (Node *) key->expr));
}

static void
refer_to_stored_keys(const ViewShape *shape, const Query *kept, List *sets)
{
	ListCell *cell;
	ListCell *key;

	check_stack_depth();
	foreach (cell, sets)
	{
		GroupingSet *set = lfirst(cell);

		if (set->kind != GROUPING_SET_SIMPLE)
			refer_to_stored_keys(shape, kept, set->content);
		else
			foreach (key, set->content)
				lfirst_int(key) = (int) stored_key(shape, kept, lfirst_int(key))->ressortgroupref;
	}
}

static Expr *
grouping_of_stored_keys(const ViewShape *shape, const Query *kept, const GroupingFunc *original)
{
	GroupingFunc *call = makeNode(GroupingFunc);
	ListCell *cell;

	foreach (cell, original->refs)
	{
		TargetEntry *key = stored_key(shape, kept, lfirst_int(cell));

		call->args = lappend(call->args, copyObject(key->expr));
		call->refs = lappend_int(call->refs, (int) key->ressortgroupref);
	}
	call->location = -1;
	return (Expr *) call;
}

void
grouping_sets_apply(const ViewShape *shape, Query *kept)
{
	ListCell *cell;

	kept->groupingSets = copyObject(shape->core->groupingSets);
	kept->groupDistinct = shape->core->groupDistinct;
	refer_to_stored_keys(shape, kept, kept->groupingSets);
	foreach (cell, shape->groupings)
	{
		query_add_output(kept, grouping_of_stored_keys(shape, kept, lfirst(cell)))->resname =
			psprintf(GROUPING_OUTPUT "%d", foreach_current_index(cell) + 1);
		kept->hasAggs = true;
	}
}
