/*
 * settings.c
 *		Makes what a view computes on each read follow the settings of its creation.
 *
 * The read side runs in the reader's session.  So each operation in it that may read
 * a setting moves into a function, dsqos_store.query_<id>_read_<n>, whose SET clauses are
 * the query's settings.  It runs with the reader's rights, as the operation itself would.
 *
 * Only the one operation moves, and its operands become arguments.  That leaves CASE lazy,
 * aggregates and subqueries at their level, and keys in sight of the planner.  Equal
 * operations share a function, so an expression still matches its GROUP BY.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "base/extension.h"
#include "catalog/store.h"
#include "compat.h"
#include "rewrite/expression.h"
#include "view/settings.h"
#include "view/shape.h"

#define FUNCTION_PREFIX "read_"

typedef struct Pinning
{
	const QueryDef *def;
	Oid finish_state;
	List *taken_names; /* String nodes */
	List *bodies;
	List *functions; /* one for each body */
} Pinning;

typedef struct Operands
{
	List *values;
	Oid collation; /* that the operation goes by */
	bool passable;
} Operands;

List *
view_settings_functions(int32 id)
{
	ScanKeyData keys[2];
	Oid namespace = store_namespace();
	List *found = NIL;
	HeapTuple tuple;

	store_name_keys(id, FUNCTION_PREFIX, Anum_pg_proc_proname, keys);

	Relation catalog = table_open(ProcedureRelationId, AccessShareLock);
	SysScanDesc scan =
		systable_beginscan(catalog, ProcedureNameArgsNspIndexId, true, NULL, 2, keys);

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_proc function = (Form_pg_proc) GETSTRUCT(tuple);

		if (function->pronamespace == namespace)
			found = lappend_oid(found, function->oid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

void
view_settings_drop(List *functions)
{
	ListCell *cell;

	foreach (cell, functions)
	{
		ObjectAddress function = {ProcedureRelationId, lfirst_oid(cell), 0};

		performDeletion(&function, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	}
	CommandCounterIncrement();
}

static bool
is_compiled(Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);

	Oid language = ((Form_pg_proc) GETSTRUCT(tuple))->prolang;

	ReleaseSysCache(tuple);
	return language == INTERNALlanguageId || language == ClanguageId;
}

/*
 * Built-in functions with no argument, such as now() and random(), read no setting.  A user's
 * function may look names up in search_path as it runs, even if it is IMMUTABLE.
 */
static bool
may_read_settings(Oid function, void *pinning)
{
	bool immutable = func_volatile(function) == PROVOLATILE_IMMUTABLE;

	if (function < FirstNormalObjectId)
		return !immutable && get_func_nargs(function) > 0;
	return function != ((Pinning *) pinning)->finish_state && !(immutable && is_compiled(function));
}

/* Days and months depend on the time zone, but hours do not. */
static bool
shifts_by_fixed_time(OpExpr *operation)
{
	set_opfuncid(operation);
	if (operation->opfuncid != F_TIMESTAMPTZ_PL_INTERVAL &&
		operation->opfuncid != F_TIMESTAMPTZ_MI_INTERVAL)
		return false;

	const Const *shift = lsecond(operation->args);

	return IsA(shift, Const) && !shift->constisnull &&
		   DatumGetIntervalP(shift->constvalue)->day == 0 &&
		   DatumGetIntervalP(shift->constvalue)->month == 0;
}

static bool
depends_on_settings(Node *node, Pinning *pinning)
{
	if (IsA(node, Aggref) || IsA(node, WindowFunc) ||
		(IsA(node, OpExpr) && shifts_by_fixed_time((OpExpr *) node)))
		return false;
	if (IsA(node, SQLValueFunction))
		return exprType(node) != TIMESTAMPTZOID && exprType(node) != NAMEOID;
	if (IsA(node, CoerceToDomain))
		return DomainHasConstraints(exprType(node));
	if (IsA(node, ArrayCoerceExpr))
		return contain_mutable_functions((Node *) ((ArrayCoerceExpr *) node)->elemexpr);
	return IsA(node, XmlExpr) || check_functions_in_node(node, may_read_settings, pinning);
}

/* Stands for a value that the CASE, cast or IN around it supplies, and prints only there. */
static bool
is_placeholder(Node *node)
{
	node = strip_implicit_coercions(node);
	return IsA(node, CaseTestExpr) || IsA(node, Param);
}

static Node *
make_parameter(Node *operand, Operands *operands)
{
	if (operand == NULL || IsA(operand, Const))
		return operand;
	if (IsA(operand, List) || IsA(operand, NamedArgExpr) || IsA(operand, RowExpr))
		return expression_tree_mutator(operand, make_parameter, operands);

	Param *parameter = makeNode(Param);

	operands->values = lappend(operands->values, operand);
	parameter->paramkind = PARAM_EXTERN;
	parameter->paramid = list_length(operands->values);
	parameter->paramtype = exprType(operand);
	parameter->paramtypmod = parameter->location = -1;
	parameter->paramcollid = get_typcollation(parameter->paramtype);
	if (is_placeholder(operand) || get_typtype(parameter->paramtype) == TYPTYPE_PSEUDO ||
		parameter->paramid > FUNC_MAX_ARGS)
		operands->passable = false;
	if (!OidIsValid(parameter->paramcollid) || !OidIsValid(operands->collation) ||
		parameter->paramcollid == operands->collation)
		return (Node *) parameter;

	/* A restore parses the body again, where a parameter has its type's collation. */
	CollateExpr *collated = makeNode(CollateExpr);

	collated->arg = (Expr *) parameter;
	collated->collOid = operands->collation;
	collated->location = -1;
	return (Node *) collated;
}

static Node *
make_body(Node *operation, Operands *operands)
{
	if (!IsA(operation, ArrayCoerceExpr))
		return expression_tree_mutator(operation, make_parameter, operands);

	ArrayCoerceExpr *cast = copyObjectImpl(operation);

	cast->arg = (Expr *) make_parameter((Node *) cast->arg, operands);
	return (Node *) cast;
}

/* While a view is being altered, its earlier functions are still there. */
static char *
free_name(Pinning *pinning)
{
	for (int number = list_length(pinning->functions) + 1;; number++)
	{
		String *name =
			makeString(store_name(pinning->def->id, psprintf(FUNCTION_PREFIX "%d", number)));

		if (!list_member(pinning->taken_names, name))
		{
			pinning->taken_names = lappend(pinning->taken_names, name);
			return strVal(name);
		}
	}
}

/* Whatever the owner's default privileges, SELECT on the view must be enough for a reader. */
static void
open_to_readers(const char *name)
{
	store_execute(psprintf("GRANT EXECUTE ON FUNCTION " STORE_SCHEMA ".%s TO PUBLIC", name));
}

static Oid
create_function(Pinning *pinning, Node *body, List *arguments)
{
	const char *name = free_name(pinning);
	Query *select = select_from(NULL);
	bool returns_set = expression_returns_set(body);
	Oid types[FUNC_MAX_ARGS];
	ListCell *cell;

	foreach (cell, arguments)
		types[foreach_current_index(cell)] = exprType(lfirst(cell));
	select->hasTargetSRFs = returns_set;
	query_add_output(select, (Expr *) body);

	ObjectAddress function = ProcedureCreate(
		name, store_namespace(), false, returns_set, exprType(body), pinning->def->owner,
		SQLlanguageId, InvalidOid, "", NULL, (Node *) list_make1(list_make1(select)),
		PROKIND_FUNCTION, false, false, false,
		contain_volatile_functions(body) ? PROVOLATILE_VOLATILE : PROVOLATILE_STABLE,
		PROPARALLEL_UNSAFE, buildoidvector(types, list_length(arguments)), 0, 0, 0, NIL,
		NO_TRANSFORMS, PointerGetDatum(pinning->def->settings), InvalidOid, 100,
		returns_set ? 1000 : 0);

	CommandCounterIncrement();
	open_to_readers(name);
	return function.objectId;
}

static Oid
function_for(Pinning *pinning, Node *body, List *arguments)
{
	ListCell *cell;

	foreach (cell, pinning->bodies)
		if (equal(lfirst(cell), body))
			return list_nth_oid(pinning->functions, foreach_current_index(cell));
	pinning->functions = lappend_oid(pinning->functions, create_function(pinning, body, arguments));
	pinning->bodies = lappend(pinning->bodies, body);
	return llast_oid(pinning->functions);
}

static Node *
pin_operation(Node *operation, Pinning *pinning)
{
	Oid type = exprType(operation);
	Operands operands = {NIL, exprInputCollation(operation), true};
	Node *body = make_body(operation, &operands);

	if (!operands.passable || get_typtype(type) == TYPTYPE_PSEUDO)
		return operation;

	FuncExpr *call =
		makeFuncExpr(function_for(pinning, body, operands.values), type, operands.values,
					 exprCollation(operation), operands.collation, COERCE_EXPLICIT_CALL);

	call->funcretset = expression_returns_set(body);
	return coerce_to_target_type(NULL, (Node *) call, type, type, exprTypmod(operation),
								 COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1);
}

static Node *
as_timestamptz(Node *time, Pinning *pinning)
{
	Node *cast = coerce_to_target_type(NULL, time, exprType(time), TIMESTAMPTZOID, -1,
									   COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1);

	return cast != time && depends_on_settings(cast, pinning) ? pin_operation(cast, pinning) : cast;
}

/* Only the conversion is pinned, so the comparison can still use an index or drive a FULL JOIN. */
static Node *
pin_time_comparison(const OpExpr *comparison, Pinning *pinning)
{
	return (Node *) operator_call(get_opname(comparison->opno),
								  (Expr *) as_timestamptz(linitial(comparison->args), pinning),
								  (Expr *) as_timestamptz(lsecond(comparison->args), pinning));
}

static Node *
pin(Node *node, Pinning *pinning)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, pin, pinning, QTW_IGNORE_JOINALIASES);
	node = expression_tree_mutator(node, pin, pinning);
	if (!depends_on_settings(node, pinning))
		return node;
	if (IsA(node, OpExpr) &&
		op_in_opfamily(((OpExpr *) node)->opno,
					   lookup_type_cache(TIMESTAMPTZOID, TYPECACHE_BTREE_OPFAMILY)->btree_opf))
		return pin_time_comparison((OpExpr *) node, pinning);
	return pin_operation(node, pinning);
}

Query *
view_settings_pin(const QueryDef *def, Query *read)
{
	Pinning pinning = {.def = def, .finish_state = extension_function("finish_state")};
	ListCell *cell;

	foreach (cell, view_settings_functions(def->id))
		pinning.taken_names =
			lappend(pinning.taken_names, makeString(get_func_name(lfirst_oid(cell))));
	return (Query *) pin((Node *) read, &pinning);
}
