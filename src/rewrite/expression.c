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
#include "parser/parse_oper.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "base/extension.h"
#include "base/values.h"
#include "compat.h"
#include "rewrite/expression.h"

Var *
plain_var(int rtindex, int attno, Oid type)
{
	return makeVar(rtindex, (AttrNumber) attno, type, -1, InvalidOid, 0);
}

Expr *
parameter(int number, Oid type)
{
	Param *param = makeNode(Param);

	param->paramkind = PARAM_EXTERN;
	param->paramid = number;
	param->paramtype = type;
	param->paramtypmod = param->location = -1;
	return (Expr *) param;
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
int4_constant(int32 value)
{
	return (Expr *) makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(value), false,
							  true);
}

Expr *
interval_constant(int64 length_us)
{
	return (Expr *) makeConst(INTERVALOID, -1, InvalidOid, sizeof(Interval),
							  IntervalPGetDatum(interval_from_us(length_us)), false, false);
}

Expr *
timestamptz_constant(TimestampTz value)
{
	return (Expr *) makeConst(TIMESTAMPTZOID, -1, InvalidOid, sizeof(TimestampTz),
							  TimestampTzGetDatum(value), false, FLOAT8PASSBYVAL);
}

Expr *
function_call(Oid function, Oid result_type, List *arguments)
{
	return (Expr *) makeFuncExpr(function, result_type, arguments, InvalidOid, InvalidOid,
								 COERCE_EXPLICIT_CALL);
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
	choice->casecollid = exprCollation((Node *) then);
	choice->args = list_make1(when);
	choice->defresult = otherwise;
	choice->location = -1;
	return (Expr *) choice;
}

Expr *
coalesce_call(Expr *value, Expr *otherwise)
{
	CoalesceExpr *call = makeNode(CoalesceExpr);

	call->coalescetype = exprType((Node *) value);
	call->args = list_make2(value, otherwise);
	call->location = -1;
	return (Expr *) call;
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
	Expr *call = function_call(extension_function("key_hash"), INT4OID, values);

	/* A restore parses an index's expression again, and the planner needs an exact match. */
	assign_expr_collations(NULL, (Node *) call);
	return call;
}

void
query_set_from(Query *query, RangeTblEntry *rte, Expr *condition)
{
	RangeTblRef *reference = makeNode(RangeTblRef);

	reference->rtindex = 1;
	query->rtable = list_make1(rte);
	query->jointree = makeFromExpr(list_make1(reference), (Node *) condition);
}

Query *
select_from(RangeTblEntry *rte)
{
	Query *query = makeNode(Query);

	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	if (rte)
		query_set_from(query, rte, NULL);
	else
		query->jointree = makeFromExpr(NIL, NULL);
	return query;
}

Query *
query_bare_from(const Query *query)
{
	Query *bare = copyObjectImpl(query);

	bare->targetList = bare->groupClause = bare->groupingSets = NIL;
	bare->distinctClause = bare->sortClause = bare->windowClause = bare->constraintDeps = NIL;
	bare->havingQual = bare->limitCount = bare->limitOffset = NULL;
	bare->limitOption = LIMIT_OPTION_COUNT;
	bare->hasAggs = bare->hasWindowFuncs = bare->hasTargetSRFs = false;
	bare->hasDistinctOn = bare->groupDistinct = false;
	return bare;
}

TargetEntry *
query_add_output(Query *query, Expr *value)
{
	AttrNumber resno = (AttrNumber) (list_length(query->targetList) + 1);
	TargetEntry *target = makeTargetEntry(value, resno, psprintf("c%d", resno), false);

	query->targetList = lappend(query->targetList, target);
	return target;
}

SortGroupClause
default_order(Oid type, bool descending)
{
	SortGroupClause clause = {.type = T_SortGroupClause};
	Oid less;
	Oid greater;

	get_sort_group_operators(type, true, true, descending, &less, &clause.eqop, &greater,
							 &clause.hashable);
	clause.sortop = descending ? greater : less;
	compat_set_descending(&clause, descending);
	return clause;
}

SortGroupClause *
compare_by(TargetEntry *target, const SortGroupClause *model)
{
	SortGroupClause *clause = makeNode(SortGroupClause);

	*clause = model && OidIsValid(model->eqop)
				  ? *model
				  : default_order(exprType((Node *) target->expr), false);
	clause->tleSortGroupRef = target->ressortgroupref = target->resno;
	return clause;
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

List *
query_output_names(const Query *query)
{
	List *names = NIL;
	ListCell *cell;

	foreach (cell, query->targetList)
		names = lappend(names, makeString(lfirst_node(TargetEntry, cell)->resname));
	return names;
}

RangeTblEntry *
subquery_entry(const char *name, Query *subquery, List *column_names)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);

	rte->rtekind = RTE_SUBQUERY;
	rte->subquery = subquery;
	rte->alias = makeAlias(name, NIL);
	rte->eref = makeAlias(name, column_names);
	rte->inFromCl = true;
	return rte;
}

void
inline_cte_reference(RangeTblEntry *rte, const CommonTableExpr *cte)
{
	Assert(rte->rtekind == RTE_CTE && !cte->cterecursive);
	rte->rtekind = RTE_SUBQUERY;
	rte->subquery = castNode(Query, copyObjectImpl(cte->ctequery));
	IncrementVarSublevelsUp((Node *) rte->subquery, (int) rte->ctelevelsup, 1);
	rte->alias = copyObject(rte->eref);
	rte->ctename = NULL;
	rte->ctelevelsup = 0;
	rte->coltypes = rte->coltypmods = rte->colcollations = NIL;
}
