/*
 * expression.c
 *		Builds small pieces of analysed query trees.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_collate.h"
#include "parser/parse_relation.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "base/extension.h"
#include "rewrite/expression.h"
#include "rewrite/reads.h"

Var *
plain_var(int rtindex, int attno, Oid type)
{
	return makeVar(rtindex, (AttrNumber) attno, type, -1, InvalidOid, 0);
}

Expr *
float8_constant(float8 value)
{
	return (Expr *) makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8), Float8GetDatum(value),
							  false, FLOAT8PASSBYVAL);
}

Expr *
int8_constant(int64 value)
{
	return (Expr *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(value), false,
							  FLOAT8PASSBYVAL);
}

Expr *
interval_constant(int64 length_us)
{
	Interval *interval = palloc0(sizeof(Interval));

	interval->time = length_us;
	return (Expr *) makeConst(INTERVALOID, -1, InvalidOid, sizeof(Interval),
							  IntervalPGetDatum(interval), false, false);
}

Expr *
operator_call(const char *name, Expr *left, Expr *right)
{
	List *qualified = list_make2(makeString(pstrdup("pg_catalog")), makeString(pstrdup(name)));
	Oid found = OpernameGetOprid(qualified, exprType((Node *) left), exprType((Node *) right));
	Expr *call =
		make_opclause(found, get_op_rettype(found), false, left, right, InvalidOid, InvalidOid);

	set_opfuncid((OpExpr *) call);
	return call;
}

Expr *
case_when(Expr *condition, Expr *then, Expr *otherwise)
{
	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *when = makeNode(CaseWhen);

	when->expr = condition;
	when->result = then;
	when->location = -1;
	choice->casetype = exprType((Node *) then);
	choice->args = list_make1(when);
	choice->defresult = otherwise;
	choice->location = -1;
	return (Expr *) choice;
}

Expr *
relabel_as(Expr *value, Oid type, int32 typmod, Oid collation)
{
	return (Expr *) applyRelabelType((Node *) value, type, typmod, collation, COERCE_IMPLICIT_CAST,
									 -1, false);
}

Expr *
key_hash_call(List *values)
{
	FuncExpr *call = makeFuncExpr(extension_function("key_hash"), INT4OID, values, InvalidOid,
								  InvalidOid, COERCE_EXPLICIT_CALL);

	/* A restore parses an index's expression again, and the planner needs an exact match. */
	assign_expr_collations(NULL, (Node *) call);
	return (Expr *) call;
}

Query *
select_from(RangeTblEntry *rte)
{
	Query *query = makeNode(Query);
	RangeTblRef *reference = makeNode(RangeTblRef);

	reference->rtindex = 1;
	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	query->rtable = list_make1(rte);
	query->jointree = makeFromExpr(list_make1(reference), NULL);
	return query;
}

void
query_add_output(Query *query, Expr *value)
{
	AttrNumber resno = (AttrNumber) (list_length(query->targetList) + 1);

	query->targetList =
		lappend(query->targetList, makeTargetEntry(value, resno, psprintf("c%d", resno), false));
}

void
query_add_condition(Query *query, Expr *condition)
{
	query->jointree->quals = make_and_qual(query->jointree->quals, (Node *) condition);
}

RangeTblEntry *
relation_entry(Oid relation, LOCKMODE lock)
{
	Relation table = table_open(relation, lock);
	RangeTblEntry *rte =
		addRangeTableEntryForRelation(make_parsestate(NULL), table, lock, NULL, false, true)->p_rte;

	table_close(table, NoLock);
	return rte;
}

bool
is_union_all(const Node *node)
{
	const SetOperationStmt *operation = (const SetOperationStmt *) node;

	check_stack_depth();
	return IsA(node, RangeTblRef) ||
		   (operation->op == SETOP_UNION && operation->all && is_union_all(operation->larg) &&
			is_union_all(operation->rarg));
}
