/*
 * row_functions.c
 *		The functions that stand for something of a stream's row, and those that joins call.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "fmgr.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/typcache.h"

#include "core/weights.h"
#include "join/timeline.h"
#include "query/running.h"

PG_FUNCTION_INFO_V1(dsqos_weight);
PG_FUNCTION_INFO_V1(dsqos_arrival_time);
PG_FUNCTION_INFO_V1(dsqos_joint_weight);
PG_FUNCTION_INFO_V1(dsqos_key_hash);
PG_FUNCTION_INFO_V1(dsqos_window_edge);
PG_FUNCTION_INFO_V1(dsqos_running_value);

typedef struct KeyHasher
{
	FmgrInfo *hash;
	Oid collation;
} KeyHasher;

/* In a query's own SQL the call is replaced before it is planned, so it never gets here. */
static void
refuse_outside_query(const char *name)
{
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("dsqos.%s() can be called only in the SQL of an action or continuous view", name),
		errhint("Call it there, and pass its value to any function or trigger that needs it."));
}

Datum
dsqos_weight(PG_FUNCTION_ARGS)
{
	refuse_outside_query("weight");
	PG_RETURN_NULL();
}

Datum
dsqos_arrival_time(PG_FUNCTION_ARGS)
{
	refuse_outside_query("arrival_time");
	PG_RETURN_NULL();
}

Datum
dsqos_joint_weight(PG_FUNCTION_ARGS)
{
	double weights[FUNC_MAX_ARGS];

	for (int i = 0; i < PG_NARGS(); i++)
	{
		if (get_fn_expr_argtype(fcinfo->flinfo, i) != FLOAT8OID)
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("a weight must be of type double precision"));
		weights[i] = PG_GETARG_FLOAT8(i);
	}
	PG_RETURN_FLOAT8(weights_combined(weights, PG_NARGS()));
}

/* Each argument has its own collation, where a call has only one for all. */
static KeyHasher *
find_hashers(FmgrInfo *function)
{
	List *arguments = castNode(FuncExpr, function->fn_expr)->args;
	KeyHasher *hashers =
		MemoryContextAlloc(function->fn_mcxt, sizeof(KeyHasher) * list_length(arguments));
	ListCell *cell;

	foreach (cell, arguments)
	{
		Oid type = exprType(lfirst(cell));
		TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_HASH_PROC_FINFO);

		if (!OidIsValid(entry->hash_proc))
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
					errmsg("type %s has no hash function", format_type_be(type)),
					errhint("Cast the value to a type that has one."));
		hashers[foreach_current_index(cell)] =
			(KeyHasher){&entry->hash_proc_finfo, exprCollation(lfirst(cell))};
	}
	return hashers;
}

Datum
dsqos_key_hash(PG_FUNCTION_ARGS)
{
	FmgrInfo *function = fcinfo->flinfo;
	uint32 combined = 0;

	if (function->fn_expr == NULL || !IsA(function->fn_expr, FuncExpr))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("dsqos.key_hash() must be called by name"));
	if (function->fn_extra == NULL)
		function->fn_extra = find_hashers(function);
	for (int i = 0; i < PG_NARGS(); i++)
	{
		KeyHasher *hasher = (KeyHasher *) function->fn_extra + i;
		Datum hash = FunctionCall1Coll(hasher->hash, hasher->collation, PG_GETARG_DATUM(i));

		combined = hash_combine(combined, DatumGetUInt32(hash));
	}
	PG_RETURN_INT32((int32) combined);
}

Datum
dsqos_window_edge(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(timelines_edge(PG_GETARG_INT32(0), PG_GETARG_INT64(1), PG_GETARG_INT32(2),
								   PG_GETARG_BOOL(3)));
}

Datum
dsqos_running_value(PG_FUNCTION_ARGS)
{
	NullableDatum value = running_value(PG_ARGISNULL(0) ? -1 : PG_GETARG_INT32(0),
										PG_ARGISNULL(1) ? -1 : PG_GETARG_INT64(1),
										get_fn_expr_rettype(fcinfo->flinfo));

	fcinfo->isnull = value.isnull;
	return value.value;
}
