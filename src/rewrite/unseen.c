/*
 * unseen.c
 *		Finds the ways in which a statement would miss rows of a stream without an error.
 *
 * It takes no lock, so that dsqos.health() can use it while a table is held.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_rewrite.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteSupport.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "catalog/stream_catalog.h"
#include "rewrite/unseen.h"

typedef struct ParentSearch
{
	List *parents;
	List *views; /* already entered */
} ParentSearch;

static bool find_parents(Node *node, void *context);

List *
streams_in_tree(Oid table)
{
	List *streams = NIL;
	ListCell *cell;

	foreach (cell, OidIsValid(table) ? find_all_inheritors(table, NoLock, NULL) : NIL)
		if (is_stream(lfirst_oid(cell)))
			streams = lappend_oid(streams, lfirst_oid(cell));
	return streams;
}

Node *
view_rule_read(Oid view)
{
	HeapTuple rule =
		SearchSysCache2(RULERELNAME, ObjectIdGetDatum(view), CStringGetDatum(ViewSelectRuleName));
	bool null;

	if (!HeapTupleIsValid(rule))
		return NULL;

	char *action =
		TextDatumGetCString(SysCacheGetAttr(RULERELNAME, rule, Anum_pg_rewrite_ev_action, &null));

	ReleaseSysCache(rule);
	return linitial((List *) stringToNode(action));
}

static void
enter_view(ParentSearch *search, Oid relid)
{
	if (list_member_oid(search->views, relid))
		return;
	search->views = lappend_oid(search->views, relid);
	find_parents(view_rule_read(relid), search);
}

static bool
find_parents(Node *node, void *context)
{
	ParentSearch *search = context;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, find_parents, search);
	foreach (cell, ((Query *) node)->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind != RTE_RELATION ||
			foreach_current_index(cell) + 1 == ((Query *) node)->resultRelation)
			continue;
		if (rte->relkind == RELKIND_VIEW)
			enter_view(search, rte->relid);
		else if (rte->inh)
			search->parents = list_append_unique_oid(search->parents, rte->relid);
	}
	return query_tree_walker((Query *) node, find_parents, search, 0);
}

List *
parents_read(const Query *query)
{
	ParentSearch search = {NIL};

	find_parents((Node *) query, &search);
	return search.parents;
}

Oid
stream_read_through_parent(const Query *query, Oid *parent)
{
	ListCell *cell;

	foreach (cell, parents_read(query))
	{
		List *streams = is_stream(lfirst_oid(cell)) ? NIL : streams_in_tree(lfirst_oid(cell));

		*parent = lfirst_oid(cell);
		if (streams != NIL)
			return linitial_oid(streams);
	}
	return InvalidOid;
}

static bool
reads_setting(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, reads_setting, NULL, 0);
	if (IsA(node, FuncExpr) && (((FuncExpr *) node)->funcid == F_CURRENT_SETTING_TEXT ||
								((FuncExpr *) node)->funcid == F_CURRENT_SETTING_TEXT_BOOL))
		return true;
	return expression_tree_walker(node, reads_setting, NULL);
}

/* Where no policy applies, the rewriter leaves a constant false. */
static const char *
why_all_hidden(List *policies)
{
	Node *first = policies ? linitial(policies) : NULL;

	if (first && IsA(first, Const) && !DatumGetBool(((Const *) first)->constvalue))
		return "No policy lets the query's owner see a row.";
	if (reads_setting((Node *) policies, NULL))
		return "A policy calls current_setting(), and the worker has neither this session's "
			   "settings nor the producer's.";
	return NULL;
}

void
unseen_check(const Query *query, const Reads *reads)
{
	Oid parent;
	Oid stream = stream_read_through_parent(query, &parent);
	ListCell *cell;

	if (OidIsValid(stream))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a query cannot read stream \"%s\" through its parent \"%s\"",
					   get_rel_name(stream), get_rel_name(parent)),
				errdetail("The parent shows only the rows that are still waiting."),
				errhint("Name the streams themselves, with UNION ALL if there are several."));
	foreach (cell, reads->reads)
	{
		Read *read = lfirst(cell);
		const char *why = why_all_hidden(read->item->rte->securityQuals);

		if (why == NULL)
			continue;
		ereport(WARNING,
				errmsg("row security may hide every row of stream \"%s\" from this query",
					   get_rel_name(read->stream)),
				errdetail("%s", why),
				errhint("Add a policy for the query's owner. dsqos_stats_queries.hidden counts the "
						"rows that it misses."));
		return;
	}
}
