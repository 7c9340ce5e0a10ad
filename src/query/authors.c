/*
 * authors.c
 *		The roles whose functions and operators a statement calls.
 *
 * Over other types, a name can come to mean an overload that the query's owner never chose, and
 * that would run with the owner's rights.
 */
#include "postgres.h"

#include "catalog/objectaddress.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/syscache.h"

#include "query/authors.h"

typedef struct Callee
{
	ObjectAddress object;
	Oid owner;
} Callee;

static void
add_callee(List **callees, Oid catalog, Oid object)
{
	Callee *callee = palloc(sizeof(Callee));

	ObjectAddressSet(callee->object, catalog, object);
	callee->owner = GetSysCacheOid1(get_object_catcache_oid(catalog),
									get_object_attnum_owner(catalog), ObjectIdGetDatum(object));
	*callees = lappend(*callees, callee);
}

static bool
add_function(Oid function, void *callees)
{
	add_callee(callees, ProcedureRelationId, function);
	return false;
}

static bool
find_callees(Node *node, List **callees)
{
	ListCell *cell;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, find_callees, callees, 0);
	if (IsA(node, OpExpr) || IsA(node, DistinctExpr) || IsA(node, NullIfExpr))
		add_callee(callees, OperatorRelationId, ((OpExpr *) node)->opno);
	else if (IsA(node, ScalarArrayOpExpr))
		add_callee(callees, OperatorRelationId, ((ScalarArrayOpExpr *) node)->opno);
	else if (IsA(node, RowCompareExpr))
		foreach (cell, ((RowCompareExpr *) node)->opnos)
			add_callee(callees, OperatorRelationId, lfirst_oid(cell));
	check_functions_in_node(node, add_function, callees);
	return expression_tree_walker(node, find_callees, callees);
}

static List *
callees_of(Query *statement)
{
	List *callees = NIL;

	find_callees((Node *) statement, &callees);
	return callees;
}

List *
authors_of(Query *statement)
{
	List *authors = NIL;
	ListCell *cell;

	foreach (cell, callees_of(statement))
		authors = list_append_unique_oid(authors, ((Callee *) lfirst(cell))->owner);
	return authors;
}

void
authors_require_trusted(Query *statement, List *trusted)
{
	ListCell *cell;

	foreach (cell, callees_of(statement))
	{
		const Callee *callee = lfirst(cell);

		if (!list_member_oid(trusted, callee->owner) &&
			!has_privs_of_role(callee->owner, GetUserId()))
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("it would begin to call %s, which belongs to role \"%s\"",
						   getObjectDescription(&callee->object, false),
						   GetUserNameFromId(callee->owner, false)),
					errdetail("That would run with the rights of the query's owner."));
	}
}
