/*
 * first_last.c
 *		The aggregates dsqos.first() and dsqos.last().
 *
 * Of rows with equal times, first() keeps the one that it met first, and last() the last.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "compat.h"
#include "view/pick.h"

#define GETARG_PICK(n) (PG_ARGISNULL(n) ? NULL : (Pick *) PG_GETARG_POINTER(n))

static bool
is_beaten(const Pick *pick, TimestampTz at)
{
	return pick == NULL || (pick->last ? at >= pick->at : at < pick->at);
}

static Datum
as_state(FunctionCallInfo fcinfo, Pick *pick)
{
	fcinfo->isnull = pick == NULL;
	return PointerGetDatum(pick);
}

/* Frees the state that it replaces. */
static Pick *
new_state(FunctionCallInfo fcinfo, Pick *old, Size size)
{
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "a part of dsqos.first() or dsqos.last() was called outside an aggregate");
	if (old)
		pfree(old);
	return MemoryContextAlloc(context, size);
}

static Datum
step(FunctionCallInfo fcinfo, bool last)
{
	Pick *pick = GETARG_PICK(0);
	Datum value = PG_GETARG_DATUM(1);
	bool null = PG_ARGISNULL(1);
	int16 length;
	bool by_value;

	if (PG_ARGISNULL(2) || !is_beaten(pick, PG_GETARG_TIMESTAMPTZ(2)))
		return as_state(fcinfo, pick);
	get_typlenbyval(get_fn_expr_argtype(fcinfo->flinfo, 1), &length, &by_value);
	if (length == -1 && !null)
		value = PointerGetDatum(PG_DETOAST_DATUM(value));

	Size size = offsetof(Pick, value) + datumEstimateSpace(value, null, by_value, length);

	pick = new_state(fcinfo, pick, size);
	SET_VARSIZE(pick, size);
	pick->last = last;
	pick->at = PG_GETARG_TIMESTAMPTZ(2);

	char *cursor = pick->value;

	datumSerialize(value, null, by_value, length, &cursor);
	PG_RETURN_POINTER(pick);
}

PG_FUNCTION_INFO_V1(dsqos_first_step);
Datum
dsqos_first_step(PG_FUNCTION_ARGS)
{
	return step(fcinfo, false);
}

PG_FUNCTION_INFO_V1(dsqos_last_step);
Datum
dsqos_last_step(PG_FUNCTION_ARGS)
{
	return step(fcinfo, true);
}

PG_FUNCTION_INFO_V1(dsqos_pick_combine);
Datum
dsqos_pick_combine(PG_FUNCTION_ARGS)
{
	Pick *pick = GETARG_PICK(0);
	const Pick *other = GETARG_PICK(1);

	if (other && is_beaten(pick, other->at))
		pick = memcpy(new_state(fcinfo, pick, VARSIZE(other)), other, VARSIZE(other));
	return as_state(fcinfo, pick);
}

/* Both serializes and deserializes. */
PG_FUNCTION_INFO_V1(dsqos_pick_copy);
Datum
dsqos_pick_copy(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(PG_DETOAST_DATUM_COPY(PG_GETARG_DATUM(0)));
}

PG_FUNCTION_INFO_V1(dsqos_pick_final);
Datum
dsqos_pick_final(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();

	char *cursor = ((Pick *) PG_GETARG_POINTER(0))->value;

	return datumRestore(&cursor, &fcinfo->isnull);
}
