/*
 * sublinks.c
 *		Moves an EXISTS, NOT EXISTS or IN from WHERE into FROM.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "rewrite/expression.h"
#include "rewrite/inspect.h"
#include "rewrite/sublinks.h"

List *
conjuncts(Node *condition)
{
	List *found = NIL;
	ListCell *cell;

	check_stack_depth();
	if (!is_andclause(condition))
		return condition ? list_make1(condition) : NIL;
	foreach (cell, ((BoolExpr *) condition)->args)
		found = list_concat(found, conjuncts(lfirst(cell)));
	return found;
}

/* NOT IN is left out: one NULL anywhere in the stream would make it false for every row. */
static SubLink *
sublink_of(Node *condition)
{
	bool negated = is_notclause(condition);
	SubLink *sublink = (SubLink *) (negated ? (Node *) get_notclausearg(condition) : condition);

	if (IsA(sublink, SubLink) && (sublink->subLinkType == EXISTS_SUBLINK ||
								  (sublink->subLinkType == ANY_SUBLINK && !negated)))
		return sublink;
	return NULL;
}

List *
sublinks_required(const Query *query)
{
	List *found = NIL;
	ListCell *cell;

	foreach (cell, conjuncts(query->jointree->quals))
		if (sublink_of(lfirst(cell)))
			found = lappend(found, sublink_of(lfirst(cell)));
	return found;
}

static bool
limit_is_harmless(const SubLink *sublink, const Query *rows)
{
	if (rows->limitCount == NULL)
		return true;

	Const *limit = (Const *) eval_const_expressions(NULL, rows->limitCount);

	return sublink->subLinkType == EXISTS_SUBLINK && IsA(limit, Const) &&
		   (limit->constisnull || DatumGetInt64(limit->constvalue) > 0);
}

bool
sublink_works_row_by_row(const SubLink *sublink)
{
	const Query *rows = (const Query *) sublink->subselect;

	return !query_is_grouped(rows) && !rows->hasWindowFuncs && !rows->hasTargetSRFs &&
		   !rows->hasDistinctOn && !rows->setOperations && !rows->limitOffset &&
		   limit_is_harmless(sublink, rows);
}

static Node *
put_outputs(Node *node, void *targets)
{
	if (node == NULL || IsA(node, SubLink))
		return node;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_SUBLINK)
		return copyObjectImpl(
			get_tle_by_resno(targets, (AttrNumber) ((Param *) node)->paramid)->expr);
	return expression_tree_mutator(node, put_outputs, targets);
}

static Query *
matching_rows(SubLink *sublink)
{
	Query *rows = castNode(Query, sublink->subselect);

	if (sublink->testexpr)
	{
		IncrementVarSublevelsUp(sublink->testexpr, 1, 0);
		rows->hasSubLinks |= checkExprHasSubLink(sublink->testexpr);
		query_add_condition(rows, (Expr *) put_outputs(sublink->testexpr, rows->targetList));
	}
	rows->targetList = rows->sortClause = rows->distinctClause = rows->windowClause = NIL;
	rows->limitCount = NULL;
	rows->limitOption = LIMIT_OPTION_COUNT;
	return rows;
}

static JoinExpr *
left_join(Query *query, List *left, RangeTblRef *right)
{
	JoinExpr *join = makeNode(JoinExpr);
	RangeTblEntry *rte = makeNode(RangeTblEntry);

	rte->rtekind = RTE_JOIN;
	rte->eref = makeAlias("unnamed_join", NIL);
	query->rtable = lappend(query->rtable, rte);
	join->jointype = rte->jointype = JOIN_LEFT;
	join->larg = (Node *) makeFromExpr(left, NULL);
	join->rarg = (Node *) right;
	join->rtindex = list_length(query->rtable);
	return join;
}

RangeTblEntry *
sublink_to_join(Query *query, SubLink *sublink, bool *negated)
{
	FromExpr *from = query->jointree;
	List *others = NIL;
	ListCell *cell;

	if (!sublink_works_row_by_row(sublink))
		return NULL;
	foreach (cell, conjuncts(from->quals))
		if (sublink_of(lfirst(cell)) == sublink)
			*negated = is_notclause(lfirst(cell));
		else
			others = lappend(others, lfirst(cell));
	from->quals = others ? (Node *) make_ands_explicit(others) : NULL;

	RangeTblEntry *rte = subquery_entry("sought", matching_rows(sublink), NIL);
	RangeTblRef *reference = makeNode(RangeTblRef);

	rte->lateral = true;
	query->rtable = lappend(query->rtable, rte);
	reference->rtindex = list_length(query->rtable);
	from->fromlist = *negated ? list_make1(left_join(query, from->fromlist, reference))
							  : lappend(from->fromlist, reference);
	return rte;
}
