/*
 * aggregate.c
 *		Says what a view can store of an aggregate: whether it has a state, and of what type.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_agg.h"
#include "port/pg_crc32c.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"

#include "exec/initial_state.h"
#include "rewrite/inspect.h"
#include "stream/columns.h"
#include "view/aggregate.h"
#include "view/refuse.h"

FormData_pg_aggregate
aggregate_catalog_row(const Aggref *aggregate)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate->aggfnoid));
	FormData_pg_aggregate row = {0};

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", aggregate->aggfnoid);
	memcpy(&row, GETSTRUCT(tuple), offsetof(FormData_pg_aggregate, aggmtransspace));
	ReleaseSysCache(tuple);
	return row;
}

Aggref *
aggregate_call(Oid function, Oid result_type, List *arguments)
{
	Aggref *aggregate = makeNode(Aggref);
	ListCell *cell;

	aggregate->aggfnoid = function;
	aggregate->aggtype = result_type;
	aggregate->aggstar = arguments == NIL;
	aggregate->aggkind = AGGKIND_NORMAL;
	aggregate->aggsplit = AGGSPLIT_SIMPLE;
	aggregate->aggno = aggregate->aggtransno = aggregate->location = -1;
	foreach (cell, arguments)
	{
		AttrNumber position = (AttrNumber) (foreach_current_index(cell) + 1);

		aggregate->args =
			lappend(aggregate->args, makeTargetEntry(lfirst(cell), position, NULL, false));
		aggregate->aggargtypes = lappend_oid(aggregate->aggargtypes, exprType(lfirst(cell)));
	}
	return aggregate;
}

Oid
aggregate_state_type(const Aggref *aggregate)
{
	Oid types[FUNC_MAX_ARGS];
	int ntypes = get_aggregate_argtypes(unconstify(Aggref *, aggregate), types);

	return resolve_aggregate_transtype(
		aggregate->aggfnoid, aggregate_catalog_row(aggregate).aggtranstype, types, ntypes);
}

Oid
aggregate_stored_type(const Aggref *aggregate)
{
	Oid type = aggregate_state_type(aggregate);

	if (type != INTERNALOID)
		return type;
	return GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum("state"),
						   ObjectIdGetDatum(get_namespace_oid("dsqos", false)));
}

bool
aggregate_state_is_result(const Aggref *aggregate)
{
	return !OidIsValid(aggregate_catalog_row(aggregate).aggfinalfn);
}

bool
aggregate_is_ours(Oid aggregate, const char *name)
{
	return get_func_namespace(aggregate) == get_namespace_oid("dsqos", false) &&
		   strcmp(get_func_name(aggregate), name) == 0;
}

bool
aggregate_ignores_repeats(const Aggref *aggregate)
{
	return aggregate->aggdistinct != NIL ||
		   aggregate_is_ours(aggregate->aggfnoid, "count_distinct");
}

Expr *
aggregate_key(const Aggref *aggregate)
{
	if (aggregate_is_ours(aggregate->aggfnoid, "count_distinct"))
		return linitial_node(TargetEntry, aggregate->args)->expr;
	if (aggregate_is_ours(aggregate->aggfnoid, "standard_error") &&
		list_length(aggregate->aggargtypes) == 3)
		return lthird_node(TargetEntry, aggregate->args)->expr;
	return NULL;
}

void
aggregate_check_key(const Aggref *aggregate)
{
	Expr *key = aggregate_key(aggregate);
	ListCell *cell;

	foreach (cell, key ? lcons(key, list_copy(aggregate_argument_fields(key))) : NIL)
		key_of_type(exprType(lfirst(cell)), InvalidOid);
}

List *
aggregate_open_argument_types(const Aggref *aggregate)
{
	Oid *declared;
	int ndeclared;
	List *types = NIL;
	ListCell *cell;

	get_func_signature(aggregate->aggfnoid, &declared, &ndeclared);
	foreach (cell, aggregate->aggargtypes)
		if (get_typtype(declared[Min(foreach_current_index(cell), ndeclared - 1)]) ==
			TYPTYPE_PSEUDO)
			types = lappend_oid(types, lfirst_oid(cell));
	return types;
}

/* An argument's type that a state of type internal would name by an OID that a restore changes. */
static Oid
unportable_type(const Aggref *aggregate)
{
	ListCell *cell;

	foreach (cell, aggregate_open_argument_types(aggregate))
		if (lfirst_oid(cell) >= FirstGenbkiObjectId ||
			get_typtype(lfirst_oid(cell)) == TYPTYPE_PSEUDO)
			return lfirst_oid(cell);
	return InvalidOid;
}

void
aggregate_check_combinable(const Aggref *aggregate, const char *way_round)
{
	if (way_round == NULL)
		way_round = "Keep the rows in a view with no aggregate, with a window or retain to "
					"bound it, and aggregate them when you read.";

	const char *name = format_procedure(aggregate->aggfnoid);
	FormData_pg_aggregate row = aggregate_catalog_row(aggregate);

	if (aggregate->aggorder != NIL)
		view_refuse("It needs all of a group's rows at once, in order.", way_round,
					"keep aggregate %s with ORDER BY", name);
	if (!OidIsValid(row.aggcombinefn))
		view_refuse("It has no combine function, so the results of two batches cannot be merged.",
					way_round, "keep aggregate %s", name);
	if (row.aggtranstype != INTERNALOID)
		return;
	if (!OidIsValid(row.aggserialfn))
		view_refuse("It has no serialization function, so its state cannot be stored.", way_round,
					"keep aggregate %s", name);
	if (OidIsValid(unportable_type(aggregate)))
		view_refuse("Its state would name the type by an OID, which a restore changes.",
					"Cast the argument to a built-in type, such as text or jsonb.",
					"keep aggregate %s over type %s", name,
					format_type_be(unportable_type(aggregate)));
}

/* These are dumped by name, so a column of one follows its object through a restore. */
static bool
is_object_identifier(Oid type)
{
	static const Oid types[] = {REGCLASSOID,     REGCOLLATIONOID, REGCONFIGOID,   REGDICTIONARYOID,
								REGNAMESPACEOID, REGOPEROID,      REGOPERATOROID, REGPROCOID,
								REGPROCEDUREOID, REGROLEOID,      REGTYPEOID};

	for (size_t i = 0; i < lengthof(types); i++)
		if (type == types[i] || get_element_type(type) == types[i])
			return true;
	return false;
}

Oid
aggregate_identifier_type(const Aggref *aggregate)
{
	ListCell *cell;

	if (aggregate_catalog_row(aggregate).aggtranstype == INTERNALOID)
		foreach (cell, aggregate_open_argument_types(aggregate))
			if (is_object_identifier(lfirst_oid(cell)))
				return lfirst_oid(cell);
	return InvalidOid;
}

bool
aggregate_needs_inputs(const Aggref *aggregate)
{
	FormData_pg_aggregate row = aggregate_catalog_row(aggregate);

	if (aggregate->aggorder != NIL || aggregate->aggkind != AGGKIND_NORMAL ||
		!OidIsValid(row.aggcombinefn) || aggregate_collects_values(aggregate->aggfnoid))
		return true;
	if (row.aggtranstype != INTERNALOID)
		return get_typtype(aggregate_state_type(aggregate)) == TYPTYPE_PSEUDO;
	return !OidIsValid(row.aggserialfn) || OidIsValid(unportable_type(aggregate)) ||
		   OidIsValid(aggregate_identifier_type(aggregate));
}

void
aggregate_check(const Aggref *aggregate, const char *way_round)
{
	aggregate_check_combinable(aggregate, way_round);

	Oid type = aggregate_identifier_type(aggregate);

	if (OidIsValid(type))
		view_refuse("Its state would hold OIDs, which a restore changes.",
					"Cast the argument to text.", "keep aggregate %s over type %s",
					format_procedure(aggregate->aggfnoid), format_type_be(type));
}

List *
aggregate_argument_fields(const Expr *argument)
{
	if (!IsA(argument, RowExpr) || ((const RowExpr *) argument)->row_typeid != RECORDOID)
		return NIL;
	return ((const RowExpr *) argument)->args;
}
