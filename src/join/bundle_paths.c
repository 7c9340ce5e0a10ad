/*
 * bundle_paths.c
 *		Makes the planner read a bundled window with the node of bundle_scan.h.
 *
 * The planner matches conditions to indexes as for any table.  The node takes over those on a key's
 * hash and on the window's order, and tests the rest on each member.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "nodes/extensible.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/paths.h"
#include "optimizer/prep.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"

#include "join/bundle_paths.h"
#include "join/bundle_scan.h"

/* The strategy with which the node can answer an index's condition, or InvalidStrategy. */
static int
strategy_of(const IndexOptInfo *index, const IndexClause *clause, int order)
{
	if (clause->lossy || list_length(clause->indexquals) != 1)
		return InvalidStrategy;

	OpExpr *condition = (OpExpr *) linitial_node(RestrictInfo, clause->indexquals)->clause;
	int column = clause->indexcol;

	if (!IsA(condition, OpExpr) || exprType(lsecond(condition->args)) != index->opcintype[column])
		return InvalidStrategy;

	int strategy = get_op_opfamily_strategy(condition->opno, index->opfamily[column]);

	if (strategy == BTEqualStrategyNumber)
		return column == 0 && index->indexkeys[0] == 0 ? strategy : InvalidStrategy;
	return index->indexkeys[column] == order + 1 ? strategy : InvalidStrategy;
}

/* Whether the index is by the order, or by a hash that is sought and then by the order. */
static bool
index_serves(const IndexOptInfo *index, List *strategies, int order)
{
	bool keyed = list_member_int(strategies, BTEqualStrategyNumber);

	return index->nkeycolumns == 1 + keyed && index->indexkeys[keyed] == order + 1 &&
		   (!keyed || index->opcintype[0] == INT4OID);
}

static Plan *
plan_scan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *outputs, List *conditions,
		  List *inputs)
{
	BundleRules rules = bundle_rules_from_list(linitial(path->custom_private));
	IndexPath *original = lsecond(path->custom_private);
	BundleSearch search = {.rules = rules};
	List *answered = NIL;
	List *remaining = NIL;
	ListCell *cell;

	foreach (cell, IsA(original, IndexPath) ? original->indexclauses : NIL)
	{
		IndexClause *clause = lfirst(cell);
		int strategy = strategy_of(original->indexinfo, clause, rules.order);

		/* There is one hash to seek, so a second equality stays a condition. */
		if (strategy == InvalidStrategy ||
			(strategy == BTEqualStrategyNumber && list_member_int(search.strategies, strategy)))
			continue;
		search.strategies = lappend_int(search.strategies, strategy);
		search.operands = lappend(
			search.operands, get_rightop(linitial_node(RestrictInfo, clause->indexquals)->clause));
		answered = lappend(answered, clause);
	}
	if (answered != NIL && index_serves(original->indexinfo, search.strategies, rules.order))
		search.index = original->indexinfo->indexoid;
	else
	{
		search = (BundleSearch){.rules = rules};
		answered = NIL;
	}
	foreach (cell, conditions)
		if (!is_redundant_with_indexclauses(lfirst(cell), answered))
			remaining = lappend(remaining, lfirst(cell));
	return bundle_scan_plan(rel->relid, &search, outputs, extract_actual_clauses(remaining, false));
}

static const CustomPathMethods path_methods = {.CustomName = BUNDLE_SCAN_NAME,
											   .PlanCustomPath = plan_scan};

void
bundle_paths_hide_indexes(RelOptInfo *rel, const Window *window)
{
	List *own = list_concat(window_key_indexes(window),
							list_make2_oid(window->position_index, window->time_index));
	ListCell *cell;

	foreach (cell, rel->indexlist)
		if (!list_member_oid(own, lfirst_node(IndexOptInfo, cell)->indexoid))
			rel->indexlist = foreach_delete_current(rel->indexlist, cell);
}

void
bundle_paths_replace(PlannerInfo *root, RelOptInfo *rel, const Window *window)
{
	ListCell *cell;

	if (get_plan_rowmark(root->rowMarks, rel->relid) != NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the window on stream \"%s\" no longer fits its statement",
					   get_rel_name(window->stream)),
				errdetail("A view that the query reads now locks rows."),
				errhint("Give the query its SQL again with dsqos.alter_query()."));
	foreach (cell, IS_DUMMY_REL(rel) ? NIL : rel->pathlist)
	{
		Path *original = lfirst(cell);
		CustomPath *path = makeNode(CustomPath);

		path->path = *original;
		path->path.type = T_CustomPath;
		path->path.pathtype = T_CustomScan;
		path->path.pathkeys = NIL;
		path->path.parallel_safe = false;
		path->custom_private = list_make2(bundle_rules_to_list(window->bundle_rules), original);
		path->methods = &path_methods;
		lfirst(cell) = path;
	}
	rel->partial_pathlist = NIL;
}

static bool
refetches_rows(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, refetches_rows, context);

	Query *query = (Query *) node;

	return (query->commandType != CMD_SELECT && query->commandType != CMD_INSERT) ||
		   query->rowMarks != NIL || query_tree_walker(query, refetches_rows, context, 0);
}

bool
bundle_paths_suit(const Query *statement)
{
	return !refetches_rows((Node *) unconstify(Query *, statement), NULL);
}
