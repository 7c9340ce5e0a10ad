/*
 * view_functions.c
 *		The functions that views' stored definitions call, and the type dsqos.state.
 *
 * Whoever may read a view must be able to run these, so anyone can call them with any
 * arguments.  They check every type against the view's definition before they use a value.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "base/extension.h"
#include "catalog/access.h"
#include "view/aggregate.h"
#include "view/combiner.h"
#include "view/index_column.h"
#include "view/layout.h"
#include "view/layout_cache.h"
#include "view/parts.h"

/* The arguments of finish_state(), and of the aggregate finish_states(). */
enum
{
	ARG_QUERY,
	ARG_COLUMN,
	ARG_STATE,
	ARG_RESULT_TYPE,
	STATE_ARGS
};

static void
refuse_call(void)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("the arguments do not describe an aggregate of a continuous view"),
			errhint("This function is for dsqos's own use: select from the view."));
}

static int32
constant_argument(List *arguments, int position)
{
	const Const *argument = list_nth(arguments, position);

	if (!IsA(argument, Const) || argument->constisnull)
		refuse_call();
	return DatumGetInt32(argument->constvalue);
}

static Combiner *
combiner_for(List *arguments)
{
	if (list_length(arguments) != STATE_ARGS)
		refuse_call();

	const QueryDef *def = query_catalog_get(constant_argument(arguments, ARG_QUERY));
	int32 number = constant_argument(arguments, ARG_COLUMN);

	if (def == NULL || !OidIsValid(def->view) || number < 1 ||
		number / STATE_NUMBERS_PER_PART >= view_count_parts(def))
		refuse_call();

	const ViewLayout *layout = view_layout_get(view_part(def, number / STATE_NUMBERS_PER_PART));

	number %= STATE_NUMBERS_PER_PART;
	if (number < 1 || number > layout->ncolumns)
		refuse_call();

	const ViewColumn *column = &layout->columns[number - 1];

	if (column->role != COLUMN_STATE || exprType(list_nth(arguments, ARG_STATE)) != column->type ||
		exprType(list_nth(arguments, ARG_RESULT_TYPE)) != column->aggregate->aggtype)
		refuse_call();
	return combiner_create(column->aggregate);
}

static List *
call_arguments(FunctionCallInfo fcinfo)
{
	Aggref *aggregate = AggGetAggref(fcinfo);
	const Node *call = fcinfo->flinfo->fn_expr;
	List *arguments = NIL;
	ListCell *cell;

	if (aggregate == NULL)
		return call && IsA(call, FuncExpr) ? ((const FuncExpr *) call)->args : NIL;
	foreach (cell, aggregate->args)
		if (!lfirst_node(TargetEntry, cell)->resjunk)
			arguments = lappend(arguments, lfirst_node(TargetEntry, cell)->expr);
	return arguments;
}

static Combiner *
cached_combiner(FunctionCallInfo fcinfo)
{
	if (fcinfo->flinfo->fn_extra == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		fcinfo->flinfo->fn_extra = combiner_for(call_arguments(fcinfo));
		MemoryContextSwitchTo(previous);
	}
	return fcinfo->flinfo->fn_extra;
}

static Datum
finish(FunctionCallInfo fcinfo, Combined *sum)
{
	NullableDatum result = combiner_finish(cached_combiner(fcinfo), sum);

	fcinfo->isnull = result.isnull;
	return result.value;
}

PG_FUNCTION_INFO_V1(dsqos_finish_state);
Datum
dsqos_finish_state(PG_FUNCTION_ARGS)
{
	Combined sum = {0};

	if (fcinfo->context != NULL)
		refuse_call();
	combiner_add(cached_combiner(fcinfo), &sum, fcinfo->args[ARG_STATE], CurrentMemoryContext);
	return finish(fcinfo, &sum);
}

/* finish_state() depends on the view's definition, so no index can hold it. */
PG_FUNCTION_INFO_V1(dsqos_finish_state_support);
Datum
dsqos_finish_state_support(PG_FUNCTION_ARGS)
{
	const Node *request = (const Node *) PG_GETARG_POINTER(0);

	if (!IsA(request, SupportRequestSimplify))
		PG_RETURN_POINTER(NULL);

	List *arguments = ((const SupportRequestSimplify *) request)->fcall->args;
	const Aggref *aggregate = combiner_aggregate(combiner_for(arguments));

	PG_RETURN_POINTER(index_finished_state(aggregate, list_nth(arguments, ARG_STATE)));
}

PG_FUNCTION_INFO_V1(dsqos_finish_states_step);
Datum
dsqos_finish_states_step(PG_FUNCTION_ARGS)
{
	MemoryContext group_context;

	if (AggCheckCallContext(fcinfo, &group_context) != AGG_CONTEXT_AGGREGATE)
		refuse_call();

	Combined *sum = PG_ARGISNULL(0) ? MemoryContextAllocZero(group_context, sizeof(Combined))
									: (Combined *) PG_GETARG_POINTER(0);

	combiner_add(cached_combiner(fcinfo), sum, fcinfo->args[1 + ARG_STATE], group_context);
	PG_RETURN_POINTER(sum);
}

PG_FUNCTION_INFO_V1(dsqos_finish_states_final);
Datum
dsqos_finish_states_final(PG_FUNCTION_ARGS)
{
	Combined nothing = {0};

	if (AggCheckCallContext(fcinfo, NULL) != AGG_CONTEXT_AGGREGATE)
		refuse_call();
	return finish(fcinfo, PG_ARGISNULL(0) ? &nothing : (Combined *) PG_GETARG_POINTER(0));
}

static Combiner *
numeric_combiner(Oid function)
{
	Oid *types;
	int count;

	get_func_signature(function, &types, &count);
	return combiner_create(
		aggregate_call(function, NUMERICOID, list_make1(makeNullConst(types[0], -1, InvalidOid))));
}

/* It looks at no catalog of ours, so a restore can build an index at any point. */
PG_FUNCTION_INFO_V1(dsqos_finish_numeric);
Datum
dsqos_finish_numeric(PG_FUNCTION_ARGS)
{
	Oid function = PG_GETARG_OID(0);
	Combined sum = {0};

	if (!index_finishes_numeric(function) || !get_fn_expr_arg_stable(fcinfo->flinfo, 0))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the aggregate must be a constant sum or avg of bigint or numeric"),
				errhint("This function is for dsqos's own use: select from the view."));
	if (fcinfo->flinfo->fn_extra == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		fcinfo->flinfo->fn_extra = numeric_combiner(function);
		MemoryContextSwitchTo(previous);
	}
	combiner_add(fcinfo->flinfo->fn_extra, &sum, fcinfo->args[1], CurrentMemoryContext);

	NullableDatum result = combiner_finish(fcinfo->flinfo->fn_extra, &sum);

	fcinfo->isnull = result.isnull;
	return result.value;
}

static void
require_trusted_input(void)
{
	if (!has_privs_of_role(GetUserId(), extension_owner()))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to make a value of type dsqos.state"),
				errdetail("Aggregates trust their stored states."),
				errhint("Restore as a superuser."));
}

PG_FUNCTION_INFO_V1(dsqos_state_in);
Datum
dsqos_state_in(PG_FUNCTION_ARGS)
{
	require_trusted_input();
	return DirectFunctionCall1(byteain, PG_GETARG_DATUM(0));
}

PG_FUNCTION_INFO_V1(dsqos_state_recv);
Datum
dsqos_state_recv(PG_FUNCTION_ARGS)
{
	require_trusted_input();
	return DirectFunctionCall1(bytearecv, PG_GETARG_DATUM(0));
}

/* A type with no hash function is hashed by its bytes. */
PG_FUNCTION_INFO_V1(dsqos_value_hash);
Datum
dsqos_value_hash(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0))
		PG_RETURN_INT64(0);

	Oid type_id = get_fn_expr_argtype(fcinfo->flinfo, 0);
	TypeCacheEntry *type = lookup_type_cache(type_id, TYPECACHE_HASH_PROC_FINFO);

	if (!OidIsValid(type->hash_proc))
		PG_RETURN_INT64(datum_image_hash(PG_GETARG_DATUM(0), type->typbyval, type->typlen));
	PG_RETURN_INT64(DatumGetUInt32(
		FunctionCall1Coll(&type->hash_proc_finfo, PG_GET_COLLATION(), PG_GETARG_DATUM(0))));
}
