/*
 * combiner.c
 *		Stores, combines and finishes the partial states of any aggregate.
 *
 * A state of an SQL type is stored as that type.  One of type internal is serialized
 * into a dsqos.state, and deserializers trust their input.  So only the extension's owner
 * can make a dsqos.state from text or bytes, and each carries a stamp that says which C
 * functions wrote it, for which argument types, on which server version.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/execnodes.h"
#include "parser/parse_agg.h"
#include "port/pg_bswap.h"
#include "port/pg_crc32c.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"

#include "base/encoding.h"
#include "compat.h"
#include "exec/initial_state.h"
#include "view/aggregate.h"
#include "view/combiner.h"

/* In network byte order, before the serialized bytes. */
typedef struct Stamp
{
	uint32 format;
	uint32 server_version;
} Stamp;

struct Combiner
{
	const Aggref *aggregate;
	Oid state_type;
	int16 state_length;
	bool state_by_value;
	uint32 format;
	int final_arguments; /* 0 if there is no final function */
	FmgrInfo combine;
	FmgrInfo serialize;
	FmgrInfo deserialize;
	FmgrInfo final;
	FmgrInfo transition; /* this and initial are only for combiner_advance() */
	NullableDatum initial;

	/* Support functions insist on an Agg node, from which they only take a memory context. */
	AggState *node;
};

static void
add_symbol(pg_crc32c *format, Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	bool is_null;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);

	char *symbol =
		TextDatumGetCString(SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &is_null));

	COMP_CRC32C(*format, symbol, strlen(symbol) + 1);
	ReleaseSysCache(tuple);
}

/* C symbols and built-in OIDs, unlike SQL names, outlast renames and restores. */
static uint32
identify_format(const Aggref *aggregate, const FormData_pg_aggregate *row)
{
	pg_crc32c format;
	ListCell *cell;

	INIT_CRC32C(format);
	add_symbol(&format, row->aggtransfn);
	add_symbol(&format, row->aggdeserialfn);
	foreach (cell, aggregate_open_argument_types(aggregate))
	{
		uint32 type = pg_hton32(lfirst_oid(cell));

		COMP_CRC32C(format, &type, sizeof(type));
	}
	FIN_CRC32C(format);
	return format;
}

static void
require_execute(Oid function, Oid role)
{
	if (!compat_may_execute(function, role))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, get_func_name(function));
}

/*
 * As in the executor, the aggregate's owner must be allowed to run its parts.  A state of an SQL
 * type can be made up by the caller, who is then in effect calling them, and needs that right too.
 */
static void
prepare_function(const Combiner *combiner, Oid function, Expr *call, FmgrInfo *info)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(combiner->aggregate->aggfnoid));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", combiner->aggregate->aggfnoid);

	Oid owner = ((Form_pg_proc) GETSTRUCT(tuple))->proowner;

	ReleaseSysCache(tuple);
	require_execute(function, owner);
	if (combiner->state_type != INTERNALOID)
		require_execute(function, GetUserId());
	fmgr_info(function, info);
	fmgr_info_set_expr((Node *) call, info);
}

static Combiner *
create_combiner(const Aggref *aggregate, bool combines)
{
	Combiner *combiner = palloc0(sizeof(Combiner));
	FormData_pg_aggregate row = aggregate_catalog_row(aggregate);
	Oid types[FUNC_MAX_ARGS];
	int ntypes = get_aggregate_argtypes(unconstify(Aggref *, aggregate), types);
	Expr *call;

	require_execute(aggregate->aggfnoid, GetUserId());
	if (combines && (!OidIsValid(row.aggcombinefn) || row.aggtranstype == INTERNALOID))
		aggregate_check_combinable(aggregate, NULL);
	combiner->aggregate = aggregate;
	combiner->state_type = aggregate_state_type(aggregate);
	get_typlenbyval(combiner->state_type, &combiner->state_length, &combiner->state_by_value);
	combiner->node = makeNode(AggState);
	combiner->node->curaggcontext = combiner->node->tmpcontext = makeNode(ExprContext);

	if (combines)
	{
		build_aggregate_transfn_expr(&combiner->state_type, 1, 0, false, combiner->state_type,
									 aggregate->inputcollid, row.aggcombinefn, InvalidOid, &call,
									 NULL);
		prepare_function(combiner, row.aggcombinefn, call, &combiner->combine);
	}
	if (combines && combiner->state_type == INTERNALOID)
	{
		combiner->format = identify_format(aggregate, &row);
		build_aggregate_serialfn_expr(row.aggserialfn, &call);
		prepare_function(combiner, row.aggserialfn, call, &combiner->serialize);
		build_aggregate_deserialfn_expr(row.aggdeserialfn, &call);
		prepare_function(combiner, row.aggdeserialfn, call, &combiner->deserialize);
	}
	if (OidIsValid(row.aggfinalfn))
	{
		combiner->final_arguments = row.aggfinalextra ? ntypes + 1 : 1;
		build_aggregate_finalfn_expr(types, combiner->final_arguments, combiner->state_type,
									 aggregate->aggtype, aggregate->inputcollid, row.aggfinalfn,
									 &call);
		prepare_function(combiner, row.aggfinalfn, call, &combiner->final);
	}
	return combiner;
}

Combiner *
combiner_create(const Aggref *aggregate)
{
	return create_combiner(aggregate, true);
}

const Aggref *
combiner_aggregate(const Combiner *combiner)
{
	return combiner->aggregate;
}

static const NullableDatum null_datum = {.isnull = true};

/* Calls a support function.  Any arguments after the second are null. */
static NullableDatum
invoke(Combiner *combiner, FmgrInfo *function, int nargs, NullableDatum first, NullableDatum second,
	   MemoryContext context)
{
	LOCAL_FCINFO(call, FUNC_MAX_ARGS);
	NullableDatum result;

	combiner->node->curaggcontext->ecxt_per_tuple_memory = context;
	InitFunctionCallInfoData(*call, function, nargs, combiner->aggregate->inputcollid,
							 (Node *) combiner->node, NULL);
	for (int i = 0; i < nargs; i++)
	{
		call->args[i] = i == 0 ? first : i == 1 ? second : null_datum;
		if (call->args[i].isnull && function->fn_strict)
			return null_datum;
	}
	result.value = FunctionCallInvoke(call);
	result.isnull = call->isnull;
	return result;
}

typedef struct Conversion
{
	Combiner *combiner;
	FmgrInfo *function;
	NullableDatum state;
} Conversion;

static void
run_conversion(void *argument)
{
	Conversion *conversion = argument;

	conversion->state =
		invoke(conversion->combiner, conversion->function, conversion->function->fn_nargs,
			   conversion->state, (NullableDatum){0}, CurrentMemoryContext);
}

/* Serializes or deserializes.  Text in a stored state is in the database's encoding. */
static NullableDatum
convert_state(Combiner *combiner, FmgrInfo *function, NullableDatum state)
{
	Conversion conversion = {combiner, function, state};

	encoding_run_unconverted(run_conversion, &conversion);
	return conversion.state;
}

NullableDatum
combiner_seal(const Combiner *combiner, NullableDatum partial)
{
	if (combiner->state_type != INTERNALOID || partial.isnull)
		return partial;

	Stamp stamp = {pg_hton32(combiner->format), pg_hton32(COMPAT_SERVER_VERSION)};
	bytea *bytes = DatumGetByteaPP(partial.value);
	Size size = VARHDRSZ + sizeof(stamp) + VARSIZE_ANY_EXHDR(bytes);
	bytea *sealed = palloc(size);

	SET_VARSIZE(sealed, size);
	memcpy(VARDATA(sealed), &stamp, sizeof(stamp));
	memcpy(VARDATA(sealed) + sizeof(stamp), VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes));
	return (NullableDatum){.value = PointerGetDatum(sealed)};
}

static NullableDatum
unseal(Combiner *combiner, Datum stored)
{
	bytea *sealed = DatumGetByteaPP(stored);
	Stamp stamp = {0};

	if (VARSIZE_ANY_EXHDR(sealed) >= sizeof(stamp))
		memcpy(&stamp, VARDATA_ANY(sealed), sizeof(stamp));
	if (pg_ntoh32(stamp.format) != combiner->format ||
		!compat_reads_states_of(pg_ntoh32(stamp.server_version)))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("a stored state of aggregate %s cannot be read",
					   format_procedure(combiner->aggregate->aggfnoid)),
				errdetail("It was written in another format, on PostgreSQL %u.",
						  pg_ntoh32(stamp.server_version)),
				errhint("Start the view afresh with dsqos.alter_query(name, results => 'reset')."));

	Size length = VARSIZE_ANY_EXHDR(sealed) - sizeof(stamp);
	bytea *bytes = palloc(VARHDRSZ + length);

	SET_VARSIZE(bytes, VARHDRSZ + length);
	memcpy(VARDATA(bytes), VARDATA_ANY(sealed) + sizeof(stamp), length);
	return convert_state(combiner, &combiner->deserialize,
						 (NullableDatum){.value = PointerGetDatum(bytes)});
}

/* Combine functions may overwrite their first argument, so the sum is always a private copy. */
static void
replace_state(const Combiner *combiner, Combined *sum, NullableDatum state, MemoryContext context)
{
	NullableDatum old = sum->started ? sum->state : null_datum;

	sum->state = state;
	sum->started = true;
	if (combiner->state_by_value || (!old.isnull && !state.isnull && old.value == state.value))
		return;
	if (!state.isnull)
	{
		MemoryContext previous = MemoryContextSwitchTo(context);

		sum->state.value = combiner->state_length == -1
							   ? PointerGetDatum(PG_DETOAST_DATUM_COPY(state.value))
							   : datumCopy(state.value, false, combiner->state_length);
		MemoryContextSwitchTo(previous);
	}
	if (!old.isnull)
		pfree(DatumGetPointer(old.value));
}

void
combiner_add(Combiner *combiner, Combined *sum, NullableDatum stored, MemoryContext context)
{
	NullableDatum state = sum->started ? sum->state : null_datum;
	bool internal = combiner->state_type == INTERNALOID;

	if (stored.isnull && (internal || (sum->started && combiner->combine.fn_strict)))
		return;
	if (internal)
		state =
			invoke(combiner, &combiner->combine, 2, state, unseal(combiner, stored.value), context);
	else if (!sum->started || (state.isnull && combiner->combine.fn_strict))
		state = stored;
	else
		state = invoke(combiner, &combiner->combine, 2, state, stored, context);
	replace_state(combiner, sum, state, context);
}

NullableDatum
combiner_merge(Combiner *combiner, NullableDatum first, NullableDatum second, MemoryContext context)
{
	Combined sum = {0};

	if (combiner->state_by_value && combiner->state_type != INTERNALOID && !first.isnull &&
		!second.isnull)
		return invoke(combiner, &combiner->combine, 2, first, second, context);
	combiner_add(combiner, &sum, first, context);
	combiner_add(combiner, &sum, second, context);
	return combiner_store(combiner, &sum);
}

NullableDatum
combiner_store(Combiner *combiner, Combined *sum)
{
	if (!sum->started || sum->state.isnull)
		return null_datum;
	if (combiner->state_type != INTERNALOID)
		return sum->state;
	return combiner_seal(combiner, convert_state(combiner, &combiner->serialize, sum->state));
}

Combiner *
combiner_create_for_rows(const Aggref *aggregate, bool combines)
{
	Combiner *combiner = create_combiner(aggregate, combines);
	Oid transition = aggregate_catalog_row(aggregate).aggtransfn;
	Oid types[FUNC_MAX_ARGS];
	int ntypes = get_aggregate_argtypes(unconstify(Aggref *, aggregate), types);
	Expr *call;

	build_aggregate_transfn_expr(types, ntypes, 0, false, combiner->state_type,
								 aggregate->inputcollid, transition, InvalidOid, &call, NULL);
	prepare_function(combiner, transition, call, &combiner->transition);
	combiner->initial = initial_state(combiner->aggregate, combiner->state_type);
	combiner->node->curaggcontext->ecxt_per_query_memory = CurrentMemoryContext;
	return combiner;
}

/* As in the executor, a strict function skips nulls, and its first value can be its first state. */
void
combiner_advance(Combiner *combiner, Combined *sum, const NullableDatum *arguments,
				 MemoryContext context)
{
	LOCAL_FCINFO(call, FUNC_MAX_ARGS);
	int count = list_length(combiner->aggregate->args);
	bool strict = combiner->transition.fn_strict;
	NullableDatum state;

	InitFunctionCallInfoData(*call, &combiner->transition, count + 1,
							 combiner->aggregate->inputcollid, (Node *) combiner->node, NULL);
	for (int i = 0; i < count; i++)
	{
		call->args[i + 1] = arguments[i];
		if (strict && arguments[i].isnull)
			return;
	}
	if (!sum->started)
		replace_state(combiner, sum, combiner->initial, context);
	call->args[0] = sum->state;
	combiner->node->curaggcontext->ecxt_per_tuple_memory = context;
	if (strict && sum->state.isnull)
		state = count > 0 && combiner->initial.isnull ? arguments[0] : null_datum;
	else
	{
		state.value = FunctionCallInvoke(call);
		state.isnull = call->isnull;
	}
	replace_state(combiner, sum, state, context);
}

NullableDatum
combiner_finish(Combiner *combiner, Combined *sum)
{
	NullableDatum state = sum->started ? sum->state
						  : combiner->state_type == INTERNALOID
							  ? null_datum
							  : initial_state(combiner->aggregate, combiner->state_type);

	if (combiner->final_arguments == 0)
		return state;
	return invoke(combiner, &combiner->final, combiner->final_arguments, state, null_datum,
				  CurrentMemoryContext);
}
