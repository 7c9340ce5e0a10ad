/*
 * match_parts.c
 *		Finds which stored parts of a changed view continue those that it had.
 *
 * Every old part is compared with every new one, and the likeliest pairs are taken first.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"

#include "view/canonical.h"
#include "view/decorrelate.h"
#include "view/match_parts.h"

/* A pair's likeness is a sum of these and its number of kept columns, which weighs least. */
#define KEEPS_ALL_COLUMNS (MaxHeapAttributeNumber + 1)
#define FILTERS_ALIKE (2 * KEEPS_ALL_COLUMNS)
#define SHARES_A_STREAM (2 * FILTERS_ALIKE)
#define SAME_STREAMS (2 * SHARES_A_STREAM)
#define UNCHANGED (SAME_STREAMS + SHARES_A_STREAM + FILTERS_ALIKE + KEEPS_ALL_COLUMNS)

typedef struct Pair
{
	Succession *succession;
	int from;
	int to;
	int likeness; /* -1 if there is an obstacle */
} Pair;

/* Every WHERE and ON under a FROM item, in a form that equal() can compare. */
static List *
filters_of(const ViewShape *shape, Query *query, Node *item, List *exchanged)
{
	List *filters = NIL;
	ListCell *cell;

	check_stack_depth();
	if (IsA(item, RangeTblRef))
		return NIL;
	if (IsA(item, JoinExpr))
		return list_make3(
			view_canonical_across(shape, query, ((JoinExpr *) item)->quals, exchanged),
			filters_of(shape, query, ((JoinExpr *) item)->larg, exchanged),
			filters_of(shape, query, ((JoinExpr *) item)->rarg, exchanged));
	foreach (cell, castNode(FromExpr, item)->fromlist)
		filters = lappend(filters, filters_of(shape, query, lfirst(cell), exchanged));
	foreach (cell, query->rtable)
	{
		Query *below = lfirst_node(RangeTblEntry, cell)->subquery;

		/* A lateral one's filters refer to levels that view_canonical() would not have. */
		if (below && refers_outside((Node *) below))
			filters = lappend(filters, below);
		else if (below)
			filters =
				lappend(filters, filters_of(shape, below, (Node *) below->jointree, exchanged));
	}
	return lappend(filters,
				   view_canonical_across(shape, query, ((FromExpr *) item)->quals, exchanged));
}

static int
likeness(const Succession *succession)
{
	Query *core = succession->shape->core;
	Query *old = succession->old->core;
	List *exchanged = succession->exchanged;

	if (succession->obstacle)
		return -1;
	return SAME_STREAMS * (exchanged == NIL) +
		   SHARES_A_STREAM *
			   (list_difference_oid(succession->old->layout.streams, exchanged) != NIL) +
		   FILTERS_ALIKE *
			   equal(filters_of(succession->shape, core, (Node *) core->jointree, exchanged),
					 filters_of(succession->old, old, (Node *) old->jointree, exchanged)) +
		   KEEPS_ALL_COLUMNS * !succession->drops_columns + succession->nkept;
}

static bool
are_rivals(const Pair *a, const Pair *b)
{
	return a->from == b->from || a->to == b->to;
}

/* Of equal rivals, twins are taken in order, and as many parts as before stay in their places. */
static const Pair *
likeliest(List *pairs, bool as_many)
{
	const Pair *best = linitial(pairs);
	ListCell *cell;

	foreach (cell, pairs)
	{
		const Pair *pair = lfirst(cell);

		if (pair->likeness > best->likeness || (pair->likeness == best->likeness && as_many &&
												pair->from == pair->to && best->from != best->to))
			best = pair;
	}
	if (best->succession->obstacle)
		refuse_to_keep(best->succession->def, best->succession->obstacle, NULL);
	if (best->likeness >= UNCHANGED || (as_many && best->from == best->to))
		return best;
	foreach (cell, pairs)
	{
		const Pair *pair = lfirst(cell);

		if (pair != best && pair->likeness == best->likeness && are_rivals(pair, best))
			refuse_to_keep(best->succession->def,
						   pair->from == best->from
							   ? "Several of the new subqueries could continue one stored part."
							   : "One of the new subqueries could continue several stored parts.",
						   "Add or remove subqueries in one call, and change them in another.");
	}
	return best;
}

List *
match_parts(const QueryDef *def, List *shapes, const QueryDef *old_def, List *old_shapes)
{
	List *successions = NIL;
	List *pairs = NIL;
	ListCell *cell;

	for (int to = 0; to < list_length(shapes); to++)
	{
		successions = lappend(successions, NULL);
		for (int from = 0; from < list_length(old_shapes); from++)
		{
			Pair *pair = palloc(sizeof(Pair));

			CHECK_FOR_INTERRUPTS();
			pair->succession =
				succession_find(view_part(def, to), list_nth(shapes, to), view_part(old_def, from),
								list_nth(old_shapes, from));
			pair->from = from;
			pair->to = to;
			pair->likeness = likeness(pair->succession);
			pairs = lappend(pairs, pair);
		}
	}
	while (pairs != NIL)
	{
		const Pair *best = likeliest(pairs, list_length(shapes) == list_length(old_shapes));

		lfirst(list_nth_cell(successions, best->to)) = best->succession;
		foreach (cell, pairs)
			if (are_rivals(lfirst(cell), best))
				pairs = foreach_delete_current(pairs, cell);
	}
	return successions;
}
