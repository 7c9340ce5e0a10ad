/*
 * initial_state.c
 *		The state that an aggregate has before any row.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "exec/initial_state.h"

char *
initial_state_text(const Aggref *aggregate)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate->aggfnoid));
	bool is_null;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", aggregate->aggfnoid);

	Datum value = SysCacheGetAttr(AGGFNOID, tuple, Anum_pg_aggregate_agginitval, &is_null);
	char *initial = is_null ? NULL : TextDatumGetCString(value);

	ReleaseSysCache(tuple);
	return initial;
}

NullableDatum
initial_state(const Aggref *aggregate, Oid state_type)
{
	char *initial = initial_state_text(aggregate);
	Oid input;
	Oid parameter;

	if (initial == NULL)
		return (NullableDatum){.isnull = true};
	getTypeInputInfo(state_type, &input, &parameter);
	return (NullableDatum){.value = OidInputFunctionCall(input, initial, parameter, -1)};
}
