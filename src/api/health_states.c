/*
 * health_states.c
 *		Finds views whose stored states would not survive a restore.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"

#include "api/health_states.h"
#include "base/subtransaction.h"
#include "catalog/query_function.h"
#include "view/aggregate.h"
#include "view/shape.h"

typedef struct Search
{
	const QueryDef *view;
	Oid aggregate; /* that stores OIDs, or InvalidOid */
} Search;

static bool
has_suspect(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_suspect, context, 0);
	if (IsA(node, Aggref) && OidIsValid(aggregate_identifier_type((Aggref *) node)))
		return true;
	return expression_tree_walker(node, has_suspect, context);
}

/* Locks the tables that are read, until it meets one that it would have to wait for. */
static bool
meets_held_table(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
		return ((RangeTblEntry *) node)->rtekind == RTE_RELATION &&
			   !ConditionalLockRelationOid(((RangeTblEntry *) node)->relid, AccessShareLock);
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, meets_held_table, context,
								 QTW_EXAMINE_RTES_BEFORE);
	return expression_tree_walker(node, meets_held_table, context);
}

/* Only the view's shape tells which aggregates are stored, but finding it locks tables. */
static void
search_states(void *argument)
{
	Search *search = argument;
	Node *query = (Node *) query_function_read(search->view);

	if (!has_suspect(query, NULL) || meets_held_table(query, NULL))
		return;

	ListCell *cell;

	foreach (cell, view_shapes(search->view, query_function_load(search->view)))
	{
		const ViewLayout *layout = &((ViewShape *) lfirst(cell))->layout;

		for (int i = 0; i < layout->ncolumns; i++)
			if (layout->columns[i].role == COLUMN_STATE &&
				OidIsValid(aggregate_identifier_type(layout->columns[i].aggregate)))
				search->aggregate = layout->columns[i].aggregate->aggfnoid;
	}
}

/* A view that cannot be loaded is left to the check of failed queries. */
void
find_stored_oids(Health *health, const QueryDef *query)
{
	Search search = {.view = query};

	if (OidIsValid(query->view) && subtransaction_try(search_states, &search) == NULL &&
		OidIsValid(search.aggregate))
		add_finding(health, "view %s keeps OIDs in the state of %s(), and a restore changes OIDs",
					query_display_name(query), get_func_name(search.aggregate));
}
