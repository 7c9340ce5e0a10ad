/*
 * fold_step.c
 *		Advances one aggregate's states over many rows at a time.
 *
 * The commonest transition functions are written out as loops, and any other is called.  Either
 * way a group meets its rows in order, so its state is the executor's to the bit.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/execnodes.h"
#include "utils/acl.h"
#include "utils/datum.h"
#include "utils/float.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "compat.h"
#include "exec/fold_step.h"
#include "exec/initial_state.h"

typedef void (*StepLoop)(FoldStep *step, const StepRows *rows);

struct FoldStep
{
	StepLoop loop;
	int place;
	NullableDatum initial;
	int16 state_length;
	bool state_by_value;
	MemoryContext state_context;

	/* Only for functions that are called */
	Oid collation;
	FmgrInfo transition;
	FmgrInfo serialize;
	AggState *node; /* from which they take state_context */
};

static inline bool
passes_filter(const StepRows *rows, int i)
{
	return rows->filters == NULL ||
		   (!rows->filters[i].isnull && DatumGetBool(rows->filters[i].value));
}

static void
count_rows(FoldStep *step, const StepRows *rows)
{
	for (int i = 0; i < rows->count; i++)
		if (passes_filter(rows, i) && (rows->arguments == NULL || !rows->arguments[i].isnull))
			rows->groups[i][step->place].value++;
}

/* A loop that skips NULLs.  "first" is the state after one value, and "next" after another. */
#define DEFINE_LOOP(name, first, next)                                                             \
	static void name(FoldStep *step, const StepRows *rows)                                         \
	{                                                                                              \
		for (int i = 0; i < rows->count; i++)                                                      \
		{                                                                                          \
			NullableDatum *kept = &rows->groups[i][step->place];                                   \
			Datum state = kept->value;                                                             \
			Datum value = rows->arguments[i].value;                                                \
                                                                                                   \
			if (rows->arguments[i].isnull || !passes_filter(rows, i))                              \
				continue;                                                                          \
			kept->value = kept->isnull ? (first) : (next);                                         \
			kept->isnull = false;                                                                  \
		}                                                                                          \
	}

DEFINE_LOOP(sum_int4, Int64GetDatum(DatumGetInt32(value)),
			Int64GetDatum(DatumGetInt64(state) + DatumGetInt32(value)))
DEFINE_LOOP(sum_float8, value,
			Float8GetDatum(float8_pl(DatumGetFloat8(state), DatumGetFloat8(value))))
DEFINE_LOOP(max_int4, value, DatumGetInt32(state) > DatumGetInt32(value) ? state : value)
DEFINE_LOOP(min_int4, value, DatumGetInt32(state) < DatumGetInt32(value) ? state : value)
DEFINE_LOOP(max_int8, value, DatumGetInt64(state) > DatumGetInt64(value) ? state : value)
DEFINE_LOOP(min_int8, value, DatumGetInt64(state) < DatumGetInt64(value) ? state : value)
DEFINE_LOOP(max_float8, value,
			float8_gt(DatumGetFloat8(state), DatumGetFloat8(value)) ? state : value)
DEFINE_LOOP(min_float8, value,
			float8_lt(DatumGetFloat8(state), DatumGetFloat8(value)) ? state : value)

static NullableDatum
copy_state(const FoldStep *step, NullableDatum state)
{
	if (step->state_by_value || state.isnull)
		return state;

	MemoryContext caller = MemoryContextSwitchTo(step->state_context);

	state.value = datumCopy(state.value, false, step->state_length);
	MemoryContextSwitchTo(caller);
	return state;
}

static inline void
replace_state(const FoldStep *step, NullableDatum *state, NullableDatum next)
{
	NullableDatum old = *state;

	if (old.value == next.value && old.isnull == next.isnull)
		return;
	*state = copy_state(step, next);
	if (!step->state_by_value && !old.isnull)
		pfree(DatumGetPointer(old.value));
}

/* No built-in strict function returns NULL, so a NULL state is one that has had no value. */
static void
call_transition(FoldStep *step, const StepRows *rows)
{
	LOCAL_FCINFO(call, 2);
	bool strict = step->transition.fn_strict;

	InitFunctionCallInfoData(*call, &step->transition, 2, step->collation, (Node *) step->node,
							 NULL);
	for (int i = 0; i < rows->count; i++)
	{
		NullableDatum *state = &rows->groups[i][step->place];
		NullableDatum next = rows->arguments[i];

		if (!passes_filter(rows, i) || (strict && next.isnull))
			continue;
		if (!strict || !state->isnull)
		{
			call->args[0] = *state;
			call->args[1] = next;
			call->isnull = false;
			next.value = FunctionCallInvoke(call);
			next.isnull = call->isnull;
		}
		replace_state(step, state, next);

		/* A value passed by reference may have been decompressed. */
		if (!CurrentMemoryContext->isReset)
			MemoryContextReset(CurrentMemoryContext);
	}
}

static StepLoop
loop_for(Oid transition)
{
	switch (transition)
	{
		case F_INT8INC:
		case F_INT8INC_ANY:
			return count_rows;
		case F_INT4_SUM:
			return sum_int4;
		case F_FLOAT8PL:
			return sum_float8;
		case F_INT4LARGER:
		case F_DATE_LARGER:
			return max_int4;
		case F_INT4SMALLER:
		case F_DATE_SMALLER:
			return min_int4;
		case F_INT8LARGER:
		case F_TIMESTAMP_LARGER:
		case F_TIMESTAMPTZ_LARGER:
			return max_int8;
		case F_INT8SMALLER:
		case F_TIMESTAMP_SMALLER:
		case F_TIMESTAMPTZ_SMALLER:
			return min_int8;
		case F_FLOAT8LARGER:
			return max_float8;
		case F_FLOAT8SMALLER:
			return min_float8;
		default:
			return call_transition;
	}
}

/* A function of a pseudo-type would ask for its arguments' types, and could run a user's code. */
bool
fold_step_supports(const Aggref *aggregate)
{
	Oid *types;
	int ntypes;

	if (!FLOAT8PASSBYVAL || aggregate->aggfnoid >= FirstGenbkiObjectId ||
		aggregate->aggkind != AGGKIND_NORMAL || aggregate->aggdistinct || aggregate->aggorder)
		return false;
	if (aggregate->aggfnoid == F_COUNT_ || aggregate->aggfnoid == F_COUNT_ANY)
		return true;
	get_func_signature(aggregate->aggfnoid, &types, &ntypes);
	return ntypes == 1 && get_typtype(types[0]) != TYPTYPE_PSEUDO;
}

static void
prepare_calls(FoldStep *step, const FormData_pg_aggregate *definition)
{
	fmgr_info(definition->aggtransfn, &step->transition);
	if (OidIsValid(definition->aggserialfn))
		fmgr_info(definition->aggserialfn, &step->serialize);
	step->node = makeNode(AggState);
	step->node->curaggcontext = makeNode(ExprContext);
	step->node->curaggcontext->ecxt_per_tuple_memory = step->state_context;
}

FoldStep *
fold_step_create(const Aggref *aggregate, int place, MemoryContext state_context)
{
	FoldStep *step = palloc0(sizeof(FoldStep));

	if (!compat_may_execute(aggregate->aggfnoid, GetUserId()))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_AGGREGATE, get_func_name(aggregate->aggfnoid));
	InvokeFunctionExecuteHook(aggregate->aggfnoid);

	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate->aggfnoid));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", aggregate->aggfnoid);

	Form_pg_aggregate definition = (Form_pg_aggregate) GETSTRUCT(tuple);

	step->loop = loop_for(definition->aggtransfn);
	step->place = place;
	step->initial = initial_state(aggregate, definition->aggtranstype);
	step->state_context = state_context;
	step->collation = aggregate->inputcollid;
	get_typlenbyval(definition->aggtranstype, &step->state_length, &step->state_by_value);
	if (step->loop == call_transition)
		prepare_calls(step, definition);
	ReleaseSysCache(tuple);
	return step;
}

void
fold_step_start(const FoldStep *step, NullableDatum *group)
{
	group[step->place] = copy_state(step, step->initial);
}

void
fold_step_advance(FoldStep *step, const StepRows *rows)
{
	step->loop(step, rows);
}

NullableDatum
fold_step_result(FoldStep *step, const NullableDatum *group)
{
	LOCAL_FCINFO(call, 1);
	NullableDatum state = group[step->place];

	if (state.isnull || !OidIsValid(step->serialize.fn_oid))
		return state;
	InitFunctionCallInfoData(*call, &step->serialize, 1, InvalidOid, (Node *) step->node, NULL);
	call->args[0] = state;
	state.value = FunctionCallInvoke(call);
	state.isnull = call->isnull;
	return state;
}
