/*
 * isolate_read.c
 *		Makes one FROM entry a subquery of just the rows and columns that its SELECT needs.
 *
 * This is for a SELECT that cannot run a batch at a time.  The subquery can, and is stored.  What
 * is left must print as SQL that means the same.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "base/extension.h"
#include "catalog/stream_catalog.h"
#include "compat.h"
#include "rewrite/expression.h"
#include "rewrite/inspect.h"
#include "rewrite/sublinks.h"
#include "view/isolate_read.h"
#include "view/refuse.h"

/* Until the columns are renumbered, a row's weight and arrival are Vars with these numbers. */
#define WEIGHT_COLUMN (MaxTupleAttributeNumber + 1)
#define ARRIVAL_COLUMN (MaxTupleAttributeNumber + 2)

typedef struct Isolation
{
	Query *level;
	int rtindex;
	int depth;          /* of the query being walked, below level */
	Bitmapset *nulling; /* the outer joins so far that can put nulls in the entry's place */
	List *conditions;   /* those taken from level */
	List *uses;         /* every Var of the entry */
	Oid weight;
	Oid arrival_time;
} Isolation;

/* A join loses its name here, and a ROW() of its columns would lose theirs in a dump. */
static bool
refuse_whole_joins(Node *node, Isolation *isolation)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var) && (int) ((Var *) node)->varlevelsup == isolation->depth &&
		((Var *) node)->varattno == InvalidAttrNumber)
	{
		const RangeTblEntry *entry = rt_fetch(((Var *) node)->varno, isolation->level->rtable);

		if (entry->rtekind == RTE_JOIN)
			view_refuse("That join runs on reading, over just the columns that are stored.",
						"Write the join as a subquery with that name, or use its columns.",
						"use the whole row of join \"%s\"", entry->eref->aliasname);
	}
	if (!IsA(node, Query))
		return expression_tree_walker(node, refuse_whole_joins, isolation);
	isolation->depth++;
	query_tree_walker((Query *) node, refuse_whole_joins, isolation, QTW_IGNORE_JOINALIASES);
	isolation->depth--;
	return false;
}

static Node *
without_join_columns(Node *node, Query *level)
{
	return compat_expand_join_columns(level, node);
}

/* Also has each Var print by its own entry's name, since the joins' names are about to go. */
static bool
collect_uses(Node *node, Isolation *isolation)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var) && (int) ((Var *) node)->varlevelsup == isolation->depth)
	{
		Var *var = (Var *) node;

		var->varnosyn = var->varno;
		var->varattnosyn = var->varattno;
		if ((int) var->varno == isolation->rtindex)
			isolation->uses = list_append_unique_ptr(isolation->uses, var);
	}
	if (!IsA(node, Query))
		return expression_tree_walker(node, collect_uses, isolation);
	isolation->depth++;
	query_tree_walker((Query *) node, collect_uses, isolation,
					  isolation->depth == 0 ? QTW_IGNORE_JOINALIASES : 0);
	isolation->depth--;
	return false;
}

static void
find_uses(Isolation *isolation)
{
	isolation->uses = NIL;
	isolation->depth = -1;
	collect_uses((Node *) isolation->level, isolation);
	isolation->depth = 0;
}

static bool
needs_more_than_row(Node *node, const int *rtindex)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return ((Var *) node)->varlevelsup > 0 || (int) ((Var *) node)->varno != *rtindex;
	return IsA(node, SubLink) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		   expression_tree_walker(node, needs_more_than_row, unconstify(int *, rtindex));
}

/* Takes those that give the same answer on arrival as on reading, and returns the others. */
static Node *
take_conditions(Isolation *isolation, Node *quals)
{
	List *left = NIL;
	ListCell *cell;

	if (quals == NULL || isolation->nulling != NULL)
		return quals;
	foreach (cell, conjuncts(quals))
		if (needs_more_than_row(lfirst(cell), &isolation->rtindex) ||
			contain_mutable_functions(lfirst(cell)))
			left = lappend(left, lfirst(cell));
		else
			isolation->conditions = lappend(isolation->conditions, lfirst(cell));
	return (Node *) make_ands_explicit(left);
}

static bool
names_stream(const RangeTblEntry *entry, void *unused)
{
	return entry->rtekind == RTE_RELATION && is_stream(entry->relid);
}

/* In a subquery that reads a stream, a call is of that stream's row. */
static Node *
replace_row_calls(Node *node, Isolation *isolation)
{
	if (node == NULL)
		return NULL;

	Oid function = IsA(node, FuncExpr) ? ((FuncExpr *) node)->funcid : InvalidOid;

	if (function == isolation->weight || function == isolation->arrival_time)
	{
		Var *column = plain_var(isolation->rtindex,
								function == isolation->weight ? WEIGHT_COLUMN : ARRIVAL_COLUMN,
								exprType(node));

		column->varlevelsup = isolation->depth;
		var_set_nulling(column, isolation->nulling);
		return (Node *) column;
	}
	if (!IsA(node, Query))
		return expression_tree_mutator(node, replace_row_calls, isolation);
	if (tree_has_entry(node, names_stream, NULL))
		return node;
	isolation->depth++;
	node = (Node *) query_tree_mutator((Query *) node, replace_row_calls, isolation, 0);
	isolation->depth--;
	return node;
}

/* Works upwards from the entry.  Returns whether item contains it. */
static bool
revise_conditions(Isolation *isolation, Node *item)
{
	ListCell *cell;

	check_stack_depth();
	if (IsA(item, RangeTblRef))
		return ((RangeTblRef *) item)->rtindex == isolation->rtindex;
	if (IsA(item, FromExpr))
	{
		FromExpr *from = (FromExpr *) item;

		foreach (cell, from->fromlist)
			if (revise_conditions(isolation, lfirst(cell)))
			{
				from->quals = replace_row_calls(take_conditions(isolation, from->quals), isolation);
				return true;
			}
		return false;
	}

	JoinExpr *join = castNode(JoinExpr, item);
	bool on_left = revise_conditions(isolation, join->larg);

	if (!on_left && !revise_conditions(isolation, join->rarg))
		return false;

	bool padded = join->jointype == (on_left ? JOIN_RIGHT : JOIN_LEFT);

	if (padded || join->jointype == JOIN_INNER)
		join->quals = take_conditions(isolation, join->quals);
	join->quals = replace_row_calls(join->quals, isolation);
	if (padded || join->jointype == JOIN_FULL)
		isolation->nulling = bms_add_member(isolation->nulling, join->rtindex);
	return true;
}

static void
revise_outputs(Isolation *isolation)
{
	Query *level = isolation->level;
	ListCell *entry;
	ListCell *key;

	level->targetList = (List *) replace_row_calls((Node *) level->targetList, isolation);
	level->havingQual = replace_row_calls(level->havingQual, isolation);
	foreach (entry, level->rtable)
		foreach (key, rte_group_expressions(lfirst(entry)))
			lfirst(key) = replace_row_calls(lfirst(key), isolation);
}

static List *
numbers_up_to(int count)
{
	List *numbers = NIL;

	for (int number = 1; number <= count; number++)
		numbers = lappend_int(numbers, number);
	return numbers;
}

/*
 * Makes each join a plain one with ON, whose columns are those of its two sides, and returns the
 * names of item's columns.  Nothing refers to a join's columns any more, so all count as dropped.
 */
static List *
rebuild_joins(Query *level, Node *item)
{
	check_stack_depth();
	if (IsA(item, RangeTblRef))
		return rt_fetch(((RangeTblRef *) item)->rtindex, level->rtable)->eref->colnames;

	JoinExpr *join = castNode(JoinExpr, item);
	RangeTblEntry *entry = rt_fetch(join->rtindex, level->rtable);
	List *left = rebuild_joins(level, join->larg);
	List *right = rebuild_joins(level, join->rarg);

	if (join->quals == NULL && join->jointype != JOIN_INNER)
		join->quals = makeBoolConst(true, false);
	join->isNatural = false;
	join->usingClause = entry->joinaliasvars = NIL;
	join->alias = join->join_using_alias = entry->alias = entry->join_using_alias = NULL;
	entry->eref = makeAlias("unnamed_join", list_concat_copy(left, right));
	entry->joinmergedcols = 0;
	entry->joinleftcols = numbers_up_to(list_length(left));
	entry->joinrightcols = numbers_up_to(list_length(right));
	for (int i = 0; i < list_length(entry->eref->colnames); i++)
		entry->joinaliasvars = lappend(entry->joinaliasvars, NULL);
	return entry->eref->colnames;
}

static int
by_column(const ListCell *a, const ListCell *b)
{
	return lfirst_node(Var, a)->varattno - lfirst_node(Var, b)->varattno;
}

static TargetEntry *
add_output(const Isolation *isolation, Query *rows, const Var *use)
{
	Var *column = makeVar(1, use->varattno, use->vartype, use->vartypmod, use->varcollid, 0);
	List *names = linitial_node(RangeTblEntry, rows->rtable)->eref->colnames;
	Oid function = use->varattno == WEIGHT_COLUMN ? isolation->weight : isolation->arrival_time;

	if (use->varattno >= WEIGHT_COLUMN)
		return query_add_output(rows, function_call(function, use->vartype, NIL));

	TargetEntry *target = query_add_output(rows, (Expr *) column);

	if (use->varattno > 0)
		target->resname = strVal(list_nth(names, use->varattno - 1));
	return target;
}

/* Gives rows an output for each column in use, points the uses there, and returns their names. */
static List *
choose_columns(Isolation *isolation, Query *rows)
{
	AttrNumber last = FirstLowInvalidHeapAttributeNumber;
	List *names = NIL;
	ListCell *cell;

	find_uses(isolation);
	list_sort(isolation->uses, by_column);
	foreach (cell, isolation->uses)
	{
		Var *use = lfirst(cell);

		if (use->varattno != last)
			names = lappend(names, makeString(add_output(isolation, rows, use)->resname));
		last = use->varattno;
		use->varattno = use->varattnosyn = (AttrNumber) list_length(names);
	}
	if (names == NIL)
		names = list_make1(
			makeString(query_add_output(rows, (Expr *) makeBoolConst(true, false))->resname));
	return names;
}

static bool
uses_whole_row(Isolation *isolation)
{
	ListCell *cell;

	find_uses(isolation);
	foreach (cell, isolation->uses)
		if (lfirst_node(Var, cell)->varattno == 0)
			return true;
	return false;
}

/* The server wants no rights recorded for a relation that a query no longer names. */
static void
move_rights(Query *level, RangeTblEntry *entry, Query *rows)
{
	Query before pg_attribute_unused() = *level;
	ListCell *cell;

	compat_clear_permissions(level);
	foreach (cell, level->rtable)
	{
		RangeTblEntry *other = lfirst(cell);

		if (other->rtekind == RTE_RELATION)
			rte_copy_rights(&before, other, other == entry ? rows : level);
	}
}

Query *
isolate_read(Query *query, int rtindex)
{
	refuse_whole_joins((Node *) query, &(Isolation){.level = query, .depth = -1});

	Query *level =
		query_tree_mutator(copyObject(query), without_join_columns, query, QTW_IGNORE_JOINALIASES);
	RangeTblEntry *entry = rt_fetch(rtindex, level->rtable);
	Isolation isolation = {.level = level,
						   .rtindex = rtindex,
						   .weight = extension_function("weight"),
						   .arrival_time = extension_function("arrival_time")};
	ListCell *cell;

	if (entry->rtekind == RTE_SUBQUERY && uses_whole_row(&isolation))
		return NULL;
	revise_conditions(&isolation, (Node *) level->jointree);
	revise_outputs(&isolation);

	Query *rows = select_from(entry);

	entry->lateral = false;
	if (entry->rtekind == RTE_RELATION)
		move_rights(level, entry, rows);
	ChangeVarNodes((Node *) isolation.conditions, rtindex, 1, 0);
	foreach (cell, isolation.conditions)
		query_add_condition(rows, lfirst(cell));

	List *names = choose_columns(&isolation, rows);

	lfirst(list_nth_cell(level->rtable, rtindex - 1)) =
		subquery_entry(entry->eref->aliasname, rows, names);
	foreach (cell, level->jointree->fromlist)
		rebuild_joins(level, lfirst(cell));
	*query = *level;
	return rows;
}
