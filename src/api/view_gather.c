/*
 * view_gather.c
 *		The step of the aggregate dsqos.gather_values(); see view/gather.c.
 */
#include "postgres.h"

#include "fmgr.h"

#include "view/gather.h"

PG_FUNCTION_INFO_V1(dsqos_gather_value);
Datum
dsqos_gather_value(PG_FUNCTION_ARGS)
{
	FmgrInfo *function = fcinfo->flinfo;
	MemoryContext states;

	if (!AggCheckCallContext(fcinfo, &states))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("dsqos.gather_value() can only be called as part of an aggregate"));
	if (function->fn_extra == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(function->fn_mcxt);

		function->fn_extra = gather_type(get_fn_expr_argtype(function, 2), PG_GET_COLLATION());
		MemoryContextSwitchTo(previous);
	}
	return gather_add(function->fn_extra, PG_GETARG_DATUM(0), (uint64) PG_GETARG_INT64(1),
					  PG_GETARG_DATUM(2), states);
}
