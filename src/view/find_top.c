/*
 * find_top.c
 *		Finds how many of a view's stored rows its read side can ever show.
 *
 * Every condition that counts as a bound rejects a null.  So it does not matter that an outer
 * join beneath it may pad a row for want of one that was dropped.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "common/int.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "rewrite/inspect.h"
#include "view/find_top.h"

typedef struct Descent
{
	const RangeTblEntry *kept;
	List *levels; /* from the one that reads kept, outwards */
} Descent;

/* An output of a subquery in the FROM of query. */
typedef struct Column
{
	const Query *query;
	int rtindex;
	AttrNumber attno;
} Column;

static bool
descend(Node *node, Descent *descent)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
		return (RangeTblEntry *) node == descent->kept;
	if (!IsA(node, Query))
		return expression_tree_walker(node, descend, descent);
	if (!query_tree_walker((Query *) node, descend, descent, QTW_EXAMINE_RTES_BEFORE))
		return false;
	descent->levels = lappend(descent->levels, node);
	return true;
}

static bool
is_users_function(Oid function, void *context)
{
	return function >= FirstGenbkiObjectId;
}

static bool
may_change(Node *node, void *context)
{
	if (node == NULL)
		return false;
	return IsA(node, Var) || IsA(node, SubLink) || IsA(node, CoerceToDomain) ||
		   check_functions_in_node(node, is_users_function, NULL) ||
		   expression_tree_walker(node, may_change, NULL);
}

/* A user's function could be replaced, and the layout must stay as it is. */
static const Const *
constant_of(Node *expression)
{
	if (expression == NULL || may_change(expression, NULL))
		return NULL;
	return folded_constant(expression);
}

static int64
as_integer(Datum value, Oid type)
{
	if (type == INT2OID)
		return DatumGetInt16(value);
	if (type == INT4OID)
		return DatumGetInt32(value);
	return type == INT8OID ? DatumGetInt64(value) : TOP_UNBOUNDED;
}

static int64
integer_of(Node *expression)
{
	const Const *value = constant_of(expression);

	return value ? as_integer(value->constvalue, value->consttype) : TOP_UNBOUNDED;
}

static int64
greatest_element(Node *expression)
{
	const Const *value = constant_of(expression);

	if (value == NULL)
		return TOP_UNBOUNDED;

	ArrayType *array = DatumGetArrayTypeP(value->constvalue);
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	int64 greatest = 0;
	Datum element;
	bool is_null;

	while (array_iterate(elements, &element, &is_null))
		if (!is_null)
			greatest = Max(greatest, as_integer(element, ARR_ELEMTYPE(array)));
	return greatest;
}

static const Node *
without_cast(const Node *value)
{
	if (value && IsA(value, FuncExpr) && ((const FuncExpr *) value)->funcid == F_INT4_INT8)
		return linitial(((const FuncExpr *) value)->args);
	return value;
}

static bool
is_column(const Column *column, const Node *value)
{
	const Var *var = (const Var *) without_cast(value);

	if (var == NULL || !IsA(var, Var) || var->varlevelsup > 0 || var->varattno <= 0)
		return false;

	const RangeTblEntry *entry = rt_fetch(var->varno, column->query->rtable);

	if (entry->rtekind == RTE_JOIN)
		return is_column(column, list_nth(entry->joinaliasvars, var->varattno - 1));
	return var->varno == column->rtindex && var->varattno == column->attno;
}

/* The greatest x for which "x comparison value" holds. */
static int64
bound_by_operator(Oid comparison, int64 value)
{
	int strategy = get_op_opfamily_strategy(comparison, INTEGER_BTREE_FAM_OID);

	if (strategy == BTLessStrategyNumber && value != TOP_UNBOUNDED)
		return Max(value, 1) - 1;
	return strategy == BTLessEqualStrategyNumber || strategy == BTEqualStrategyNumber
			   ? value
			   : TOP_UNBOUNDED;
}

static int64
bound_by_condition(const Column *column, Node *condition)
{
	check_stack_depth();
	if (is_andclause(condition) || is_orclause(condition))
	{
		bool all = is_andclause(condition);
		int64 bound = all ? TOP_UNBOUNDED : 0;
		ListCell *cell;

		foreach (cell, ((BoolExpr *) condition)->args)
		{
			int64 own = bound_by_condition(column, lfirst(cell));

			bound = all ? Min(bound, own) : Max(bound, own);
		}
		return bound;
	}
	if (condition && IsA(condition, ScalarArrayOpExpr))
	{
		const ScalarArrayOpExpr *in = (ScalarArrayOpExpr *) condition;

		if (in->useOr && is_column(column, linitial(in->args)))
			return bound_by_operator(in->opno, greatest_element(lsecond(in->args)));
	}
	if (is_opclause(condition) && get_rightop(condition) != NULL)
	{
		Oid comparison = ((OpExpr *) condition)->opno;

		if (is_column(column, get_leftop(condition)))
			return bound_by_operator(comparison, integer_of(get_rightop(condition)));
		if (is_column(column, get_rightop(condition)))
			return bound_by_operator(get_commutator(comparison), integer_of(get_leftop(condition)));
	}
	return TOP_UNBOUNDED;
}

/* Whether item has the column.  Lowers *bound by each condition in it that such a row must pass. */
static bool
bound_by_from(const Column *column, Node *item, int64 *bound)
{
	Node *condition = NULL;
	bool found = false;
	ListCell *cell;

	check_stack_depth();
	if (IsA(item, RangeTblRef))
		return ((RangeTblRef *) item)->rtindex == column->rtindex;
	if (IsA(item, JoinExpr))
	{
		const JoinExpr *join = (JoinExpr *) item;
		bool left = bound_by_from(column, join->larg, bound);

		found = left || bound_by_from(column, join->rarg, bound);
		if (join->jointype == JOIN_INNER || join->jointype == (left ? JOIN_RIGHT : JOIN_LEFT))
			condition = join->quals;
	}
	else
	{
		foreach (cell, castNode(FromExpr, item)->fromlist)
			found |= bound_by_from(column, lfirst(cell), bound);
		condition = ((FromExpr *) item)->quals;
	}

	int64 own = found ? bound_by_condition(column, condition) : TOP_UNBOUNDED;

	*bound = Min(*bound, own);
	return found;
}

/* The greatest value of an output of the level at depth, in any row that matters further out. */
static int64
bound_of_output(List *levels, int depth, AttrNumber attno)
{
	if (depth + 1 == list_length(levels))
		return TOP_UNBOUNDED;

	const Query *outer = list_nth(levels, depth + 1);
	Column column = {outer, 0, attno};
	int64 bound = TOP_UNBOUNDED;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach (cell, outer->rtable)
		if (lfirst_node(RangeTblEntry, cell)->subquery == list_nth(levels, depth))
			column.rtindex = foreach_current_index(cell) + 1;
	if (!bound_by_from(&column, (Node *) outer->jointree, &bound) || query_relates_rows(outer))
		return bound;
	foreach (cell, outer->targetList)
	{
		const TargetEntry *target = lfirst(cell);
		int64 own = is_column(&column, (Node *) target->expr)
						? bound_of_output(levels, depth + 1, target->resno)
						: TOP_UNBOUNDED;

		bound = Min(bound, own);
	}
	return bound;
}

static bool
collect_calls(Node *node, List **calls)
{
	if (node == NULL)
		return false;
	if (!IsA(node, WindowFunc))
		return expression_tree_walker(node, collect_calls, calls);
	*calls = lappend(*calls, node);
	return false;
}

List *
top_window_calls(Query *level)
{
	List *calls = NIL;

	collect_calls((Node *) level->targetList, &calls);
	return calls;
}

WindowClause *
top_window_of(const Query *level, const WindowFunc *call)
{
	ListCell *cell;

	foreach (cell, level->windowClause)
		if (lfirst_node(WindowClause, cell)->winref == call->winref)
			return lfirst(cell);
	elog(ERROR, "window %u is not defined", call->winref);
}

/* These three look only at the rows that come before. */
static bool
only_ranks(const Top *top)
{
	ListCell *cell;

	foreach (cell, top_window_calls(top->level))
	{
		const WindowFunc *call = lfirst(cell);
		const WindowClause *window = top_window_of(top->level, call);

		if ((call->winfnoid != F_ROW_NUMBER && call->winfnoid != F_RANK_ &&
			 call->winfnoid != F_DENSE_RANK_) ||
			!equal(window->partitionClause, top->partition) ||
			!equal(window->orderClause, top->order))
			return false;
	}
	return true;
}

static void
bound_by_limit(Top *top)
{
	const Query *level = top->level;
	int64 count = integer_of(level->limitCount);
	int64 offset = level->limitOffset ? integer_of(level->limitOffset) : 0;

	top->by_limit = true;
	top->order = level->sortClause;
	top->with_ties = level->limitOption == LIMIT_OPTION_WITH_TIES;
	if (top->order == NIL || count < 0 || offset < 0 ||
		pg_add_s64_overflow(count, offset, &top->places))
		top->places = TOP_UNBOUNDED;
}

static void
bound_by_rank(Top *top, List *levels)
{
	ListCell *cell;

	foreach (cell, top->level->targetList)
	{
		const TargetEntry *target = lfirst(cell);
		const WindowFunc *call = (const WindowFunc *) without_cast((Node *) target->expr);

		if (!IsA(call, WindowFunc) || (call->winfnoid != F_ROW_NUMBER && call->winfnoid != F_RANK_))
			continue;

		const WindowClause *window = top_window_of(top->level, call);
		int64 places = bound_of_output(levels, 0, target->resno);

		if (places >= top->places)
			continue;
		top->places = places;
		top->partition = window->partitionClause;
		top->order = window->orderClause;
		top->with_ties = call->winfnoid == F_RANK_;
	}
}

Top *
top_find(Query *read, const RangeTblEntry *kept)
{
	Descent descent = {kept, NIL};

	descend((Node *) read, &descent);
	if (descent.levels == NIL)
		return NULL;

	Top *top = palloc(sizeof(Top));
	Query *level = linitial(descent.levels);

	*top = (Top){.level = level, .places = TOP_UNBOUNDED};
	if (list_length(level->rtable) > 1 || level->jointree->quals || level->hasAggs ||
		level->groupClause || level->groupingSets || level->distinctClause || level->hasTargetSRFs)
		return NULL;
	if (level->limitCount || level->limitOffset)
		bound_by_limit(top);
	else
		bound_by_rank(top, descent.levels);
	if (top->places == TOP_UNBOUNDED)
		return NULL;
	top->places = Max(top->places, 1);
	top->needs_rest = !only_ranks(top);
	return top;
}
