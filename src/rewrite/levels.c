/*
 * levels.c
 *		Follows columns and rows from one level of a statement to the next.
 */
#include "postgres.h"

#include "rewrite/inspect.h"
#include "rewrite/levels.h"
#include "rewrite/reads.h"

Node *
level_trace_column(const Level **level, Node *node)
{
	ListCell *cell;

	node = without_relabel(node);
	if (!IsA(node, Var) || ((Var *) node)->varlevelsup > 0 || ((Var *) node)->varattno <= 0)
		return node;
	foreach (cell, (*level)->items)
	{
		const FromItem *item = lfirst(cell);

		if (item->rtindex != ((Var *) node)->varno)
			continue;
		*level = item->below;
		if (item->below == NULL)
			return node;
		if (item->below->query->commandType != CMD_SELECT)
			break;

		const TargetEntry *target =
			list_nth(item->below->query->targetList, ((Var *) node)->varattno - 1);

		return level_trace_column(level, (Node *) target->expr);
	}
	return node;
}

const Level *
level_sole_user(const Level *level)
{
	return list_length(level->users) == 1 ? ((FromItem *) linitial(level->users))->level : NULL;
}
