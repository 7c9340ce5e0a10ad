/*
 * trace.c
 *		Follows the values of one column of a stream through a statement.
 *
 * Whatever is not known to be a copy, a total or a truth value counts as derived.
 */
#include "postgres.h"

#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/extension.h"
#include "compat.h"
#include "rewrite/trace.h"

typedef struct Tracer
{
	Traces source;
	const Running *running;
	int origins; /* how many have been numbered */
} Tracer;

typedef struct Scope
{
	Tracer *tracer;
	Query *query;
	struct Scope *parent;
	Traces **entries; /* by range table index, once traced */
} Scope;

typedef struct Gathering
{
	Scope *scope;
	Trace sum;
} Gathering;

static Trace trace_node(Scope *scope, Node *node);
static Traces trace_outputs(Tracer *tracer, Query *query, Scope *parent);

Traces
traces_create(Oid relation, int count)
{
	return (Traces){relation, count, palloc0(sizeof(Trace) * count)};
}

static Trace
either(Trace a, Trace b)
{
	return (Trace){bms_union(a.copied, b.copied), bms_union(a.witnessed, b.witnessed),
				   bms_union(a.derived, b.derived)};
}

static Trace
computed(Trace from)
{
	return (Trace){.derived = bms_union(from.copied, from.derived)};
}

static Trace
from_another_row(Trace trace)
{
	Bitmapset *elsewhere = bms_make_singleton(ORIGIN_ELSEWHERE);

	return (Trace){.copied = trace.copied ? elsewhere : NULL,
				   .derived = trace.derived ? elsewhere : NULL};
}

Trace
traces_combine(Traces traces)
{
	Trace sum = {0};

	for (int i = 0; i < traces.count; i++)
		sum = either(sum, traces.columns[i]);
	return computed(sum);
}

bool
traces_are_empty(Traces traces)
{
	return trace_is_empty(traces_combine(traces));
}

bool
trace_escapes(Traces row, int column)
{
	Bitmapset *witnessed = NULL;

	for (int i = 0; i < row.count; i++)
		witnessed = bms_add_members(witnessed, row.columns[i].witnessed);
	return !bms_is_subset(row.columns[column].derived, witnessed);
}

static Scope *
enter(Tracer *tracer, Query *query, Scope *parent)
{
	Scope *scope = palloc(sizeof(Scope));

	*scope = (Scope){tracer, query, parent,
					 palloc0(sizeof(Traces *) * (list_length(query->rtable) + 1))};
	return scope;
}

static Scope *
scope_above(Scope *scope, Index levels)
{
	while (scope != NULL && levels-- > 0)
		scope = scope->parent;
	return scope;
}

static Traces
trace_list(Scope *scope, List *expressions)
{
	Traces traces = traces_create(InvalidOid, list_length(expressions));

	for (int i = 0; i < traces.count; i++)
		traces.columns[i] = trace_node(scope, list_nth(expressions, i));
	return traces;
}

static Bitmapset *
renumber(Tracer *tracer, const Bitmapset *origins, int offset)
{
	Bitmapset *moved = NULL;

	for (int origin = -1; (origin = bms_next_member(origins, origin)) >= 0;)
	{
		moved = bms_add_member(moved, origin == ORIGIN_ELSEWHERE ? origin : origin + offset);
		tracer->origins = Max(tracer->origins, origin + offset);
	}
	return moved;
}

static Traces
trace_read(Tracer *tracer)
{
	Traces read = traces_create(InvalidOid, tracer->source.count);
	int offset = tracer->origins;

	for (int i = 0; i < read.count; i++)
	{
		const Trace *column = &tracer->source.columns[i];

		read.columns[i] = (Trace){renumber(tracer, column->copied, offset),
								  renumber(tracer, column->witnessed, offset),
								  renumber(tracer, column->derived, offset)};
	}
	return read;
}

static bool
gather(Node *node, Gathering *gathering)
{
	if (node == NULL)
		return false;
	if (IsA(node, List) || IsA(node, RangeTblFunction) || IsA(node, TableFunc))
		return expression_tree_walker(node, gather, gathering);
	gathering->sum = either(gathering->sum, trace_node(gathering->scope, node));
	return false;
}

/* What is computed from the node's arguments, or from a list's elements. */
static Trace
computed_from(Scope *scope, Node *node)
{
	Gathering gathering = {.scope = scope};

	expression_tree_walker(node, gather, &gathering);
	return computed(gathering.sum);
}

static Traces
all_columns(const RangeTblEntry *entry, Trace trace)
{
	Traces traces = traces_create(InvalidOid, list_length(entry->eref->colnames));

	for (int i = 0; i < traces.count; i++)
		traces.columns[i] = trace;
	return traces;
}

static Traces
trace_cte(Scope *scope, const RangeTblEntry *entry)
{
	Scope *owner = scope_above(scope, entry->ctelevelsup);
	ListCell *cell;

	foreach (cell, owner && !entry->self_reference ? owner->query->cteList : NIL)
	{
		const CommonTableExpr *cte = lfirst(cell);

		if (strcmp(cte->ctename, entry->ctename) != 0)
			continue;

		Traces outputs = trace_outputs(scope->tracer, (Query *) cte->ctequery, owner);

		return cte->cterecursive ? all_columns(entry, from_another_row(traces_combine(outputs)))
								 : outputs;
	}
	return (Traces){0};
}

static Traces
trace_entry(Scope *scope, const RangeTblEntry *entry)
{
	switch (entry->rtekind)
	{
		case RTE_RELATION:
			return entry->relid == scope->tracer->source.relation ? trace_read(scope->tracer)
																  : (Traces){0};
		case RTE_SUBQUERY:
			return trace_outputs(scope->tracer, entry->subquery, scope);
		case RTE_JOIN:
			return trace_list(scope, entry->joinaliasvars);
		case RTE_CTE:
			return trace_cte(scope, entry);
		case RTE_FUNCTION:
			return all_columns(entry, computed_from(scope, (Node *) entry->functions));
		case RTE_TABLEFUNC:
			return all_columns(entry, computed_from(scope, (Node *) entry->tablefunc));
		case RTE_VALUES:
			return all_columns(entry, computed_from(scope, (Node *) entry->values_lists));
		default:
			return trace_list(scope, rte_group_expressions(entry));
	}
}

static Traces
entry_columns(Scope *scope, int rtindex)
{
	if (scope->entries[rtindex] == NULL)
	{
		scope->entries[rtindex] = palloc0(sizeof(Traces));
		*scope->entries[rtindex] = trace_entry(scope, rt_fetch(rtindex, scope->query->rtable));
	}
	return *scope->entries[rtindex];
}

static Trace
trace_var(Scope *scope, const Var *var)
{
	scope = scope_above(scope, var->varlevelsup);
	if (scope == NULL)
		return (Trace){0};

	Traces entry = entry_columns(scope, var->varno);

	if (var->varattno == 0)
		return traces_combine(entry);
	return var->varattno > 0 && var->varattno <= entry.count ? entry.columns[var->varattno - 1]
															 : (Trace){0};
}

static Traces
trace_branches(Scope *scope, Node *operation)
{
	if (IsA(operation, RangeTblRef))
		return entry_columns(scope, ((RangeTblRef *) operation)->rtindex);

	SetOperationStmt *both = castNode(SetOperationStmt, operation);
	Traces left = trace_branches(scope, both->larg);
	Traces right = trace_branches(scope, both->rarg);
	Traces result = traces_create(InvalidOid, list_length(both->colTypes));

	for (int i = 0; i < result.count; i++)
		result.columns[i] = either(left.columns[i], right.columns[i]);
	return result;
}

/* The values that INSERT, UPDATE and MERGE give to their target's columns. */
static Traces
trace_written(Scope *scope)
{
	Query *query = scope->query;
	const RangeTblEntry *target = rt_fetch(query->resultRelation, query->rtable);
	List *assigned = list_copy(query->targetList);
	Traces written = all_columns(target, (Trace){0});
	ListCell *cell;

	written.relation = target->relid;
	if (query->onConflict)
		assigned = list_concat(assigned, query->onConflict->onConflictSet);
	foreach (cell, query->mergeActionList)
		assigned = list_concat(assigned, lfirst_node(MergeAction, cell)->targetList);
	foreach (cell, assigned)
	{
		const TargetEntry *value = lfirst(cell);

		if (!value->resjunk && value->resno <= written.count)
			written.columns[value->resno - 1] =
				either(written.columns[value->resno - 1], trace_node(scope, (Node *) value->expr));
	}
	return written;
}

static Traces
trace_outputs(Tracer *tracer, Query *query, Scope *parent)
{
	Scope *scope = enter(tracer, query, parent);
	List *outputs = NIL;
	ListCell *cell;

	if (query->setOperations)
		return trace_branches(scope, query->setOperations);
	if (query->resultRelation > 0)
	{
		Traces written = trace_written(scope);

		scope->entries[query->resultRelation] = palloc(sizeof(Traces));
		*scope->entries[query->resultRelation] = written;
	}
	foreach (cell, query->resultRelation > 0 ? query->returningList : query->targetList)
		if (!lfirst_node(TargetEntry, cell)->resjunk)
			outputs = lappend(outputs, lfirst(cell));
	return trace_list(scope, outputs);
}

static bool
is_total(Oid aggregate)
{
	static const char *const totals[] = {"count",    "sum",        "avg",
										 "stddev",   "stddev_pop", "stddev_samp",
										 "variance", "var_pop",    "var_samp"};

	for (size_t i = 0; i < lengthof(totals); i++)
		if (get_func_namespace(aggregate) == PG_CATALOG_NAMESPACE &&
			strcmp(get_func_name(aggregate), totals[i]) == 0)
			return true;
	return false;
}

static Trace
trace_aggregate(Scope *scope, Aggref *aggregate)
{
	if (is_total(aggregate->aggfnoid))
		return (Trace){0};

	Trace trace = computed_from(scope, (Node *) aggregate);

	return scope->query->groupingSets ? from_another_row(trace) : trace;
}

static Trace
trace_window_function(Scope *scope, Oid function, List *arguments)
{
	Traces inputs = trace_list(scope, arguments);
	Trace trace = {0};

	if (is_total(function))
		return trace;
	if (get_func_namespace(function) != PG_CATALOG_NAMESPACE ||
		strcmp(get_func_name(function), "lag") != 0)
		return from_another_row(traces_combine(inputs));
	for (int i = 0; i < inputs.count; i++)
		trace = either(trace, inputs.columns[i]);
	return from_another_row(trace);
}

static Trace
trace_running_value(Tracer *tracer, int number)
{
	ListCell *windows;
	ListCell *cell;

	foreach (windows, tracer->running->windows)
	{
		const RunningWindow *window = lfirst(windows);

		foreach (cell, window->functions)
		{
			const RunningFunction *function = lfirst(cell);
			List *inputs = NIL;

			if (function->number != number)
				continue;
			for (int i = 0; i < function->ninputs; i++)
				inputs = lappend(inputs, running_input(window, function->first_input + i));
			return trace_window_function(enter(tracer, window->inputs, NULL),
										 function->call->winfnoid, inputs);
		}
	}
	elog(ERROR, "there is no running function %d", number);
}

static Trace
trace_call(Scope *scope, FuncExpr *call)
{
	bool widens =
		call->funcid == F_INT8_INT4 || call->funcid == F_INT8_INT2 || call->funcid == F_INT4_INT2;
	bool checks_length =
		call->funcid == F_VARCHAR_VARCHAR_INT4_BOOL && call->funcformat == COERCE_IMPLICIT_CAST;

	if (widens || checks_length)
		return trace_node(scope, linitial(call->args));
	if (scope->tracer->running && call->funcid == extension_function("running_value"))
		return trace_running_value(scope->tracer,
								   DatumGetInt32(linitial_node(Const, call->args)->constvalue));
	return computed_from(scope, (Node *) call);
}

static Trace
one_of(Scope *scope, List *choices)
{
	Trace trace = {0};
	ListCell *cell;

	foreach (cell, choices)
		trace = either(trace, trace_node(scope, lfirst(cell)));
	trace.witnessed = NULL;
	return trace;
}

static Trace
trace_case(Scope *scope, CaseExpr *choice)
{
	List *results = list_make1(choice->defresult);
	ListCell *cell;

	foreach (cell, choice->args)
		results = lappend(results, lfirst_node(CaseWhen, cell)->result);
	return one_of(scope, results);
}

static Trace
trace_node(Scope *scope, Node *node)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (node == NULL)
		return (Trace){0};
	switch (nodeTag(node))
	{
		case T_Var:
			return trace_var(scope, (Var *) node);
		case T_TargetEntry:
			return trace_node(scope, (Node *) ((TargetEntry *) node)->expr);
		case T_RelabelType:
			return trace_node(scope, (Node *) ((RelabelType *) node)->arg);
		case T_CollateExpr:
			return trace_node(scope, (Node *) ((CollateExpr *) node)->arg);
		case T_CoerceToDomain:
			return trace_node(scope, (Node *) ((CoerceToDomain *) node)->arg);
		case T_CoalesceExpr:
			return one_of(scope, ((CoalesceExpr *) node)->args);
		case T_CaseExpr:
			return trace_case(scope, (CaseExpr *) node);
		case T_FuncExpr:
			return trace_call(scope, (FuncExpr *) node);
		case T_Aggref:
			return trace_aggregate(scope, (Aggref *) node);
		case T_WindowFunc:
			return trace_window_function(scope, ((WindowFunc *) node)->winfnoid,
										 ((WindowFunc *) node)->args);
		case T_Query:
			return traces_combine(trace_outputs(scope->tracer, (Query *) node, scope));
		case T_NullTest:
		case T_BoolExpr:
		case T_DistinctExpr:
		case T_ScalarArrayOpExpr:
		case T_GroupingFunc:
			return (Trace){0};
		case T_OpExpr:
		case T_SubLink:
			return exprType(node) == BOOLOID ? (Trace){0} : computed_from(scope, node);
		default:
			return computed_from(scope, node);
	}
}

Traces
trace_expressions(Traces source, Query *query, List *expressions, const Running *running)
{
	Tracer tracer = {.source = source, .running = running};

	return trace_list(enter(&tracer, query, NULL), expressions);
}

static List *
add_traces(List *list, Traces traces)
{
	return lappend(list, memcpy(palloc(sizeof(Traces)), &traces, sizeof(Traces)));
}

List *
trace_statement(Traces source, Query *query)
{
	Tracer tracer = {.source = source};
	Scope *top = enter(&tracer, query, NULL);
	List *results = add_traces(
		NIL, query->resultRelation > 0 ? trace_written(top) : trace_outputs(&tracer, query, NULL));
	ListCell *cell;

	foreach (cell, query->cteList)
	{
		Query *cte = castNode(Query, lfirst_node(CommonTableExpr, cell)->ctequery);

		if (cte->resultRelation > 0)
			results = add_traces(results, trace_written(enter(&tracer, cte, top)));
	}
	return results;
}
