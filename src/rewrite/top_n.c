/*
 * top_n.c
 *		Recognises a row_number() that a level above it bounds.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "rewrite/levels.h"
#include "rewrite/reads.h"
#include "rewrite/top_n.h"

static bool
is_row_number_of(const Level *numbered, const Level *level, Node *expression)
{
	Node *origin = level_trace_column(&level, expression);

	if (level && IsA(origin, FuncExpr) && ((FuncExpr *) origin)->funcid == F_INT4_INT8)
		return is_row_number_of(numbered, level, linitial(((FuncExpr *) origin)->args));
	return level == numbered && IsA(origin, WindowFunc) &&
		   ((WindowFunc *) origin)->winfnoid == F_ROW_NUMBER;
}

static bool
bounds_row_number(const Level *numbered, const Level *level, Node *condition)
{
	ListCell *cell;

	foreach (cell, is_andclause(condition) ? ((BoolExpr *) condition)->args : NIL)
		if (bounds_row_number(numbered, level, lfirst(cell)))
			return true;
	if (is_orclause(condition))
	{
		foreach (cell, ((BoolExpr *) condition)->args)
			if (!bounds_row_number(numbered, level, lfirst(cell)))
				return false;
		return true;
	}
	if (condition && IsA(condition, ScalarArrayOpExpr))
	{
		const ScalarArrayOpExpr *in = (ScalarArrayOpExpr *) condition;

		return in->useOr && is_row_number_of(numbered, level, linitial(in->args)) &&
			   !contain_var_clause(lsecond(in->args)) && strcmp(get_opname(in->opno), "=") == 0;
	}
	if (!is_opclause(condition) || get_rightop(condition) == NULL)
		return false;

	const char *name = get_opname(((OpExpr *) condition)->opno);
	bool commuted = is_row_number_of(numbered, level, get_rightop(condition));
	Node *number = commuted ? get_rightop(condition) : get_leftop(condition);
	Node *bound = commuted ? get_leftop(condition) : get_rightop(condition);

	return is_row_number_of(numbered, level, number) && !contain_var_clause(bound) &&
		   (strcmp(name, "=") == 0 || strcmp(name, commuted ? ">" : "<") == 0 ||
			strcmp(name, commuted ? ">=" : "<=") == 0);
}

static bool
from_bounds_row_number(const Level *numbered, const Level *level, const Node *item)
{
	ListCell *cell;

	if (IsA(item, JoinExpr))
		return bounds_row_number(numbered, level, ((const JoinExpr *) item)->quals) ||
			   from_bounds_row_number(numbered, level, ((const JoinExpr *) item)->larg) ||
			   from_bounds_row_number(numbered, level, ((const JoinExpr *) item)->rarg);
	if (!IsA(item, FromExpr))
		return false;
	foreach (cell, ((const FromExpr *) item)->fromlist)
		if (from_bounds_row_number(numbered, level, lfirst(cell)))
			return true;
	return bounds_row_number(numbered, level, ((const FromExpr *) item)->quals);
}

bool
level_is_top_n(const Level *numbered)
{
	for (const Level *level = level_sole_user(numbered); level != NULL;
		 level = level_sole_user(level))
		if (from_bounds_row_number(numbered, level, (Node *) level->query->jointree))
			return true;
	return false;
}
