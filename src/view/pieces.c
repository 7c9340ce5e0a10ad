/*
 * pieces.c
 *		Takes apart a value that no column can hold, such as an anonymous row.
 *
 * Two such values are equal just if all their pieces are, so pieces can stand in for a key.
 * What cannot be taken apart, such as a function's record, is passed on for table.c to refuse.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "rewrite/expression.h"
#include "view/pieces.h"

typedef struct Keeper
{
	const Query *core;
	PieceKeeper keep;
	void *context;
} Keeper;

static Node *take_apart(Node *value, Keeper *keeper);

static Node *
is_present(const Var *row)
{
	NullTest *test = makeNode(NullTest);

	test->arg = copyObjectImpl(row);
	test->nulltesttype = IS_NOT_NULL;
	test->location = -1;
	return (Node *) test;
}

/*
 * (SELECT whole FROM (SELECT a AS x, b AS y) whole WHERE present), because a ROW(a, b) would lose
 * its fields' names in a dump.  An outer join can make the row itself null; present is optional.
 */
static Node *
named_row(Node *present, List *names, List *fields, Keeper *keeper)
{
	Query *values = select_from(NULL);
	RangeTblEntry *entry = subquery_entry("whole", values, NIL);
	Query *whole = select_from(entry);
	SubLink *link = makeNode(SubLink);
	ListCell *name;
	ListCell *field;

	forboth (name, names, field, fields)
	{
		Node *value = take_apart(lfirst(field), keeper);

		IncrementVarSublevelsUp(value, 2, 0);
		query_add_output(values, (Expr *) value)->resname = strVal(lfirst(name));
		values->hasSubLinks |= checkExprHasSubLink(value);
	}
	entry->eref->colnames = names;
	whole->jointree->quals = present ? keeper->keep(present, keeper->context) : NULL;
	IncrementVarSublevelsUp(whole->jointree->quals, 1, 0);
	query_add_output(whole, (Expr *) makeWholeRowVar(entry, 1, 0, false))->resname = "whole";
	link->subLinkType = EXPR_SUBLINK;
	link->subselect = (Node *) whole;
	link->location = -1;
	return (Node *) link;
}

/* Each field is the row's Var with another number, so the same outer joins can make it null. */
static Node *
take_subquery_row_apart(const Var *row, const RangeTblEntry *entry, Keeper *keeper)
{
	List *fields = NIL;
	ListCell *cell;

	foreach (cell, entry->subquery->targetList)
	{
		const TargetEntry *output = lfirst(cell);
		Var *field = copyObjectImpl(row);

		field->varattno = field->varattnosyn = output->resno;
		field->vartype = exprType((Node *) output->expr);
		field->vartypmod = exprTypmod((Node *) output->expr);
		field->varcollid = exprCollation((Node *) output->expr);
		if (!output->resjunk)
			fields = lappend(fields, field);
	}
	return named_row(is_present(row), copyObject(entry->eref->colnames), fields, keeper);
}

/* As the whole row of a join has, once its columns are spelled out. */
static bool
has_own_names(const RowExpr *row)
{
	ListCell *cell;

	foreach (cell, row->colnames)
		if (strcmp(strVal(lfirst(cell)), psprintf("f%d", foreach_current_index(cell) + 1)) != 0)
			return true;
	return false;
}

static Node *
take_apart(Node *value, Keeper *keeper)
{
	if (value == NULL)
		return NULL;
	if (IsA(value, List))
		return expression_tree_mutator(value, take_apart, keeper);
	if (get_typtype(exprType(value)) != TYPTYPE_PSEUDO)
		return keeper->keep(value, keeper->context);
	if (IsA(value, RowExpr) && has_own_names((RowExpr *) value))
		return named_row(NULL, ((RowExpr *) value)->colnames, ((RowExpr *) value)->args, keeper);
	if (IsA(value, Const) || IsA(value, RowExpr) || IsA(value, ArrayExpr))
		return expression_tree_mutator(value, take_apart, keeper);
	if (IsA(value, Var) && ((Var *) value)->varattno == InvalidAttrNumber)
	{
		const RangeTblEntry *entry = rt_fetch(((Var *) value)->varno, keeper->core->rtable);

		if (entry->rtekind == RTE_SUBQUERY)
			return take_subquery_row_apart((Var *) value, entry, keeper);
	}
	return keeper->keep(value, keeper->context);
}

bool
pieces_lose_names(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, RowExpr) && exprType(node) == RECORDOID && has_own_names((RowExpr *) node))
		return true;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, pieces_lose_names, context,
								 QTW_IGNORE_JOINALIASES);
	return expression_tree_walker(node, pieces_lose_names, context);
}

Node *
pieces_keep(const Query *core, Node *value, PieceKeeper keep, void *context)
{
	Keeper keeper = {core, keep, context};

	return take_apart(value, &keeper);
}
